"""Checks a signed proof for `arena verify`."""

import json
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import typer

from arena_server.cli.common import FINDING, data_folder, print_json, printable
from arena_server.data.proofs import Keyring, TrustSet, open_envelope, subjects_of
from arena_server.data.proofs.checker import SignedStatement
from arena_server.errors import ArenaError

# The function that checks each predicate type. data/proofs/checker.py has its argument and its result.
CHECKERS = {
    "urn:arenamcp:audit:v1": "arena_server.audit.proof:check",
    "urn:arenamcp:bout:v1": "arena_server.bouts.proof:check",
    "urn:arenamcp:export:v1": "arena_server.data.proofs.exports:check",
    "urn:arenamcp:game:v1": "arena_server.server.authoring.game_proof:check",
}


_MAX_BYTES = 64 * 1024 * 1024


def trust_set(trust: list[str] | None, data: Path | None) -> TrustSet:
    return TrustSet.load(*trust) if trust else TrustSet.from_keyring(Keyring(data_folder(data)))


def read_envelope(path: Path) -> dict[str, Any] | None:
    """None if the file is something else, such as episodes. A bout's receipt has its envelope inside."""
    try:
        if not path.is_file():  # What is read from a pipe here would be lost to the next reader.
            return None
        with path.open("rb") as file:
            start = file.read(4096)
            if start.startswith(b'{"type"'):  # An episode, whatever text its players put in it.
                return None
            if b'"mcp-arcade.bout/v1"' in start or b'"agent_policy"' in start[:40]:
                from arena_server.bouts.proof import signature_of
                from arena_server.bouts.receipt_reader import load_receipt

                return signature_of(load_receipt(path))
            if not any(b'"%s"' % key in start for key in (b"payloadType", b"payload", b"signatures")):
                return None
            value = json.loads(start + file.read(_MAX_BYTES))
    except (OSError, ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) and "payloadType" in value else None


def check_proof(
    path: Path, envelope: Any, trust: TrustSet, *, games: Sequence[str] = (), database_url: str | None = None
) -> dict[str, Any]:
    """Raises `ProofRefusedError`, which `clear_errors` turns into exit status 1."""
    statement, signer = open_envelope(envelope, trust)
    if (kind := statement["predicateType"]) not in CHECKERS:
        raise ArenaError("invalid_arguments", f'The signature holds, but this version cannot check a "{kind}".')
    if games and kind != "urn:arenamcp:game:v1":
        raise ArenaError("invalid_arguments", f'--game is not compared with a "{kind}". Leave it out.')
    checked = resolve_name(CHECKERS[kind])(SignedStatement(statement, path, games, database_url))
    return {
        "ok": True,
        "predicate_type": kind,
        "key_id": signer,
        "subjects": subjects_of(statement),
        "verdict": checked.verdict,
        "summary": checked.summary,
        **checked.details,
    }


def report_proof(result: dict[str, Any], require: str | None, *, as_json: bool) -> None:
    met = require is None or result["verdict"] == require
    unmet = f'"{require}" is required, and the verdict is "{result["verdict"] or "none"}".'
    if as_json:
        print_json(result if met else ArenaError("checks_failed", unmet, **result).reply())
    else:
        print(printable(f"Signed by the trusted key {result['key_id']}.\n{result['summary']}"))
        if not met:
            print(printable(unmet))
    if not met:
        raise typer.Exit(FINDING)
