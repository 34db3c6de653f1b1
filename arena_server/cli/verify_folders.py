"""Finds and checks the proofs in the files, folders and zips that `arena verify` is given."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena_server.cli.common import data_folder
from arena_server.cli.verify_proofs import check_proof, read_envelope, trust_set
from arena_server.data.exports.inputs import Inputs
from arena_server.data.proofs import Keyring, ProofRefusedError, TrustSet
from arena_server.data.proofs.exports import PREDICATE_TYPE, PROOF_NAME
from arena_server.errors import ArenaError, ErrorCode

Outcome = dict[str, Any]

_ENVELOPE_START = re.compile(rb"\W*(payload|payloadType|signatures)\b")
_EPISODE_KEY = b'"schema_version"'


def envelope_in(path: Path) -> Any:
    """None if the file is no proof. One that is named or begins like a proof, and is broken, is an error."""
    if (envelope := read_envelope(path)) or not path.is_file():
        return envelope
    try:
        with path.open("rb") as file:
            start = file.read(4096)
        if not _ENVELOPE_START.match(start) and (not path.name.endswith(PROOF_NAME) or _EPISODE_KEY in start):
            return None
        envelope = _parsed(path)
    except OSError as error:
        raise ArenaError("not_found", f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise ArenaError("invalid_arguments", f"{path} is not valid JSON: {error}.") from None
    if not isinstance(envelope, dict) or "payloadType" not in envelope:
        raise ArenaError("invalid_arguments", f"{path} is JSON, but is no signed proof: it has no payloadType.")
    return envelope


def _parsed(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


class FolderProofs:
    """With `trust`, everything must be signed, or else deleting the proof would make a changed export pass."""

    def __init__(self, inputs: Inputs, trust: list[str] | None, data: Path | None) -> None:
        # For a folder of only transitions or conversations, the proof is all that can be checked.
        archives = [one for one in inputs.sources if not _proof_in(one) or Path(one, "episodes.jsonl").exists()]
        self.replayable = replace(inputs, sources=archives)
        self.outcomes: list[Outcome] = []
        self._problems: dict[ErrorCode, str] = {}
        signed = [source for source in inputs.sources if trust or _proof_in(source)]
        has_keys = trust or (signed and Keyring(data_folder(data)).exists())
        keys = trust_set(trust, data) if has_keys else TrustSet({})
        for source in signed:
            name = inputs.as_given(str(source))
            try:
                self.outcomes.append({"path": name, "status": "verified", **_check(source, keys)})
            except ProofRefusedError as error:
                status = "unchecked" if error.reason == "unknown_key" and not trust else "refused"
                self.outcomes.append({"path": name, "status": status, "reason": error.reason, "summary": error.message})
                if status == "refused" or source not in archives:
                    code: ErrorCode = "checks_failed" if status == "refused" else "invalid_arguments"
                    self._problems.setdefault(code, f"{name} is not verified. {error.message}")

    def lines(self) -> list[str]:
        return [f"{one['path']}: proof {one['status']}. {one['summary']}" for one in self.outcomes]

    def require_verified(self) -> None:
        if self._problems:
            code: ErrorCode = "checks_failed" if "checks_failed" in self._problems else "invalid_arguments"
            raise ArenaError(code, self._problems[code], proofs=self.outcomes)


def _proof_in(source: Path | str) -> Path | None:
    return source / PROOF_NAME if isinstance(source, Path) and (source / PROOF_NAME).is_file() else None


def _check(source: Path | str, keys: TrustSet) -> Outcome:
    if (path := _proof_in(source)) is None:
        raise ProofRefusedError("unsigned", f"It has no {PROOF_NAME}. Only a whole folder or zip export is signed.")
    try:
        envelope = _parsed(path)
    except OSError as error:
        raise ProofRefusedError("malformed", f"Its {PROOF_NAME} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise ProofRefusedError("malformed", f"Its {PROOF_NAME} is not valid JSON: {error}.") from None
    result = check_proof(path, envelope, keys)
    if result["predicate_type"] != PREDICATE_TYPE:
        raise ProofRefusedError("wrong_subject", f"Its {PROOF_NAME} is the proof of something other than an export.")
    return {name: result[name] for name in ("key_id", "summary", "export")}
