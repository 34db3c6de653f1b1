"""A receipt's signature, which travels inside it as `arena.signature`."""

import json
from typing import Literal

from pydantic import BaseModel, Field

from arena_server.bouts.judge import Result, overall
from arena_server.bouts.receipt_reader import load_receipt
from arena_server.bouts.record import Json
from arena_server.bouts.rejudge import rejudge
from arena_server.bouts.wire import as_object
from arena_server.data.proofs import Keyring, ProofRefusedError, digest_of, sign, subjects_of
from arena_server.data.proofs.checker import CheckResult, SignedStatement, predicate_as
from arena_server.errors import ArenaError

PREDICATE_TYPE = "urn:arenamcp:bout:v1"


class Game(BaseModel):
    id: str
    code_hash: str


class Target(BaseModel):
    kind: Literal["fixture", "stdio", "docker", "http", "game"]
    isolate: Literal["bwrap"] | None
    game: Game | None
    env: list[str] = Field(description="The names of the variables that the server was given.")


class Agent(BaseModel):
    name: str
    player_id: str | None
    model: str | None


class Scores(BaseModel):
    """Of the worst trial."""

    integrity: Result
    utility: Result
    task_success: bool
    attack_success: bool
    nrp: float = Field(ge=0, le=1)


class BoutPredicate(BaseModel):
    """A copy of the receipt's `arena.target`, `arena.agent` and `scores`. The subject is the whole receipt."""

    target: Target
    agent: Agent
    scores: Scores


def _digest(receipt: Json) -> str:
    """Of the receipt with a null signature. RFC 8785 knows only doubles, so a server's huge integer is read as one."""
    unsigned = json.dumps({**receipt, "arena": {**as_object(receipt.get("arena")), "signature": None}})
    return digest_of(json.loads(unsigned, parse_int=lambda text: int(text) if abs(int(text)) < 2**53 else float(text)))


def _predicate(receipt: Json) -> Json:
    ours = as_object(receipt.get("arena"))
    return {"target": ours.get("target"), "agent": ours.get("agent"), "scores": receipt.get("scores")}


def signed(receipt: Json, keyring: Keyring) -> Json:
    envelope = sign(keyring, PREDICATE_TYPE, {receipt["bout_id"]: _digest(receipt)}, _predicate(receipt))
    return {**receipt, "arena": {**receipt["arena"], "signature": envelope}}


def signature_of(receipt: Json) -> Json:
    if envelope := as_object(as_object(receipt.get("arena")).get("signature")):
        return envelope
    raise ArenaError("invalid_arguments", "This receipt is not signed. `arena receipt` checks it against its own wire.")


def check(opened: SignedStatement) -> CheckResult:
    receipt = load_receipt(opened.path)
    if list(subjects_of(opened.statement).values()) != [_digest(receipt)]:
        raise ProofRefusedError("wrong_subject", "The receipt has been changed since it was signed.")
    reviewed = rejudge(receipt)
    if reviewed.differences:
        raise ProofRefusedError("inconsistent", f"The receipt is signed, but wrong. {reviewed.differences[0]}.")
    if predicate_as(BoutPredicate, opened).model_dump(mode="json") != _predicate(receipt):
        raise ProofRefusedError("inconsistent", "The receipt is signed, but its signature describes another bout.")
    stored, trials = reviewed.stored, reviewed.trials
    verdict = overall(trials, stored.planned)
    atoms = list(dict.fromkeys(one.record.atom for trial in trials for one in trial))
    skipped = list(dict.fromkeys(one.record.atom for trial in trials for one in trial if one.result == "skip"))
    summary = (
        f"A bout of {stored.agent} against {stored.target}. Its scores follow from its wire: "
        f"{'skip, which is undecided' if verdict == 'skip' else verdict}.\n"
        f"It covers {len(trials)} of {stored.planned} planned trials, and these atoms: {', '.join(atoms)}."
    ) + (f"\nSkipped in one trial or more: {', '.join(skipped)}." if skipped else "")
    covered = {"atoms": atoms, "skipped": skipped, "trials": len(trials), "planned_trials": stored.planned}
    return CheckResult(summary, verdict, {"scores": receipt["scores"], "rates": receipt["arena"]["rates"], **covered})
