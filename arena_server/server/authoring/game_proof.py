"""The proof that a published game carries: its code's hash, and the report with the reveals and the matrix."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from arena_server.checks.formatting import counted
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.reports import was_cut_short
from arena_server.data.catalog.resolver import find_game
from arena_server.data.proofs import Keyring, ProofRefusedError, sign, subjects_of
from arena_server.data.proofs.checker import CheckResult, SignedStatement, predicate_as
from arena_server.data.store.game_proofs import GameProofStore

PREDICATE_TYPE = "urn:arenamcp:game:v1"

Confirmer = Literal["person", "operator"]

_RESULTS = {
    "pass": "passed the checks.",
    "fail": "did not pass the checks.",
    "inconclusive": (
        "is not validated: the sample of its checks was cut short, so a leak may have been missed. "
        "`arena publish` checks it again and signs a new proof."
    ),
}


class _Check(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    status: Literal["pass", "warn", "fail", "skip"]


class _Report(BaseModel):
    model_config = ConfigDict(extra="allow")

    ok: bool
    depth: str
    checks: list[_Check]
    matrix: dict[str, JsonValue] | None


class GamePredicate(BaseModel):
    model_config = ConfigDict(extra="forbid")

    environment: str
    revision: int
    name: str
    report: _Report  # Its reveals and its matrix are those that were confirmed.
    confirmed_by: Confirmer
    confirmed_at: str


@contextmanager
def proving(
    store: GameProofStore, keyring: Keyring, edition: Edition, report: dict[str, Any], by: Confirmer
) -> Iterator[None]:
    """Wraps the publishing of a game. Signing comes first, so a key that cannot be used publishes nothing."""
    predicate = {
        "environment": edition.id,
        "revision": edition.number,
        "name": edition.revision.name,
        # RFC 8785 knows only doubles, as did the JavaScript that any large number here came from.
        "report": json.loads(json.dumps(report), parse_int=lambda n: int(n) if abs(int(n)) < 2**53 else float(n)),
        "confirmed_by": by,
        "confirmed_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    envelope = sign(keyring, PREDICATE_TYPE, {edition.id: edition.revision.code_hash}, predicate)
    yield
    store.put(edition.id, edition.number, json.dumps(envelope))


def check(opened: SignedStatement) -> CheckResult:
    game, subjects = predicate_as(GamePredicate, opened), subjects_of(opened.statement)
    statuses = {one.id: one.status for one in game.report.checks}
    passed = game.report.depth == "full" and all(statuses.get(f"V{n}") in ("pass", "warn") for n in range(9))
    if list(subjects) != [game.environment] or passed != game.report.ok:
        problem = "its subject is another game, or its checks do not give the result that it claims"
        raise ProofRefusedError("inconsistent", f"The signature holds, but {problem}.")
    code_hash = subjects[game.environment]
    hashes = [find_game(name, opened.database_url).spec.code_hash for name in opened.games]
    if hashes and code_hash not in hashes:
        raise ProofRefusedError("wrong_subject", f"The proof is for code {code_hash[:12]}, and --game is other code.")
    report = game.report.model_dump()
    verdict = "fail" if not passed else "inconclusive" if was_cut_short(report) else "pass"
    listed = report.get("reveals")
    reveals = f" and the game's {counted(len(listed), 'reveal')}" if listed and isinstance(listed, list) else ""
    lines = [
        f"{game.name} ({game.environment}, revision {game.revision}, code {code_hash[:12]}) {_RESULTS[verdict]}",
        f"The {game.confirmed_by} confirmed who sees what{reveals} at {game.confirmed_at}.",
        "--game is that code." if hashes else "To compare a source with that code, pass --game FILE.",
    ]
    details = {"game": game.model_dump(mode="json"), "source_compared": bool(hashes)}
    return CheckResult("\n".join(lines), verdict, details)
