"""The proof in a folder export: the digest of every other file there."""

import hashlib
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from arena_server.data.proofs.checker import CheckResult, SignedStatement, predicate_as
from arena_server.data.proofs.envelope import sign, subjects_of
from arena_server.data.proofs.errors import ProofRefusedError
from arena_server.data.proofs.keyring import Keyring
from arena_server.errors import os_errors_as

PREDICATE_TYPE = "urn:arenamcp:export:v1"
PROOF_NAME = "proof.json"

Origin = Literal["store", "files"]  # The second is a conversion of what may have come from anywhere.

_PROBLEMS_SHOWN = 5


class ExportPredicate(BaseModel):
    """It has no time in it, so that the same matches and the same key give the same bytes."""

    model_config = ConfigDict(extra="forbid")

    format: str
    origin: Origin
    matches: int
    decisions: int
    exporter: str


def sign_folder(keyring: Keyring, folder: Path, **fields: Any) -> None:
    predicate = ExportPredicate(**fields, exporter=f"arena-server {version('arena-server')}")
    digests = {name: _digest(path) for name, path in _files(folder, folder / PROOF_NAME).items()}
    envelope = sign(keyring, PREDICATE_TYPE, digests, predicate.model_dump())
    (folder / PROOF_NAME).write_text(json.dumps(envelope) + "\n")


def check(proof: SignedStatement) -> CheckResult:
    predicate, signed = predicate_as(ExportPredicate, proof), subjects_of(proof.statement)
    # The folder is listed and compared, so no name in a proof is ever opened as a path.
    present = _files(proof.path.parent, proof.path)
    problems = [f"{name} is missing" for name in signed if name not in present]
    problems += [f"{name} was added" for name in present if name not in signed]
    problems += [f"{name} was changed" for name in signed if name in present and _digest(present[name]) != signed[name]]
    if problems:
        more = f", and {len(problems) - _PROBLEMS_SHOWN} more" if len(problems) > _PROBLEMS_SHOWN else ""
        raise ProofRefusedError(
            "wrong_subject", f"These are not the signed files: {', '.join(problems[:_PROBLEMS_SHOWN])}{more}."
        )
    summary = f"The {len(signed)} files of this {predicate.format} export are as they were signed."
    return CheckResult(summary, details={"export": predicate.model_dump()})


def _files(folder: Path, proof: Path) -> Mapping[str, Path]:
    """Hidden files, such as git's, are no part of an export, and the loader skips them too."""
    found = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path != proof}
    shown = {name.as_posix(): path for name, path in found.items() if not any(p.startswith(".") for p in name.parts)}
    return {name: path for name, path in shown.items() if path.is_symlink() or not path.is_dir()}


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    with os_errors_as("unavailable", f"Cannot read {path}"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
