"""Auditing: two tools that prepare and watch, and the page's own commands, which alone approve and run."""

import asyncio
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import Field, model_validator

from arena_server.audit.approvals import commitments_of
from arena_server.audit.browser import require_browser
from arena_server.audit.targets.game import TOOL_NAMES
from arena_server.data.callers import Caller
from arena_server.data.store.audits import Audit
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.tools import playing
from arena_server.server.tools.arguments import Arguments, Identifier, Seed
from arena_server.server.tools.definition import Reply, ToolList

TOOLS = ToolList()
COMMANDS = ToolList()

_USUAL_MOVES = 12
_REPORTED = ("findings", "findings_omitted", "checks", "evidence", "approval", "browser", "why_unsigned")


def playing_tools() -> list[dict[str, Any]]:
    """The tools that a game's audit commits to."""
    return [tool.describe() for tool in playing.TOOLS if tool.name in TOOL_NAMES]


def audit_state(arena: Arena, caller: Caller) -> Reply:
    try:
        require_browser()
        unavailable = None
    except ArenaError as error:
        unavailable = error.message
    audits = arena.workbench.store.of_table(caller.table.id)
    return {"audits": list(map(arena.workbench.summary, audits)), "unavailable": unavailable}


def _commitments(audit: Audit) -> Reply:
    commitments = commitments_of(audit)
    return {"commitments": commitments.as_json(), "commitments_digest": commitments.digest()}


def _status(arena: Arena, caller: Caller, audit_id: str | None) -> tuple[Reply, Reply | None]:
    """The status, and the whole report if there is one."""
    audit = arena.workbench.find(caller.table, audit_id)
    stored = arena.workbench.store.document(audit.id, "report") if audit.status == "finished" else None
    report = orjson.loads(stored) if stored else None
    signed = report is not None and report["why_unsigned"] is None
    links = {
        # Until someone has opened the table's own link, /audit would give them a new table.
        "review_url": f"{caller.base_url}/audit" if caller.table.person_hash else None,
        "proof_url": f"{caller.base_url}/api/proofs/audits/{audit.id}" if signed else None,
    }
    return {**arena.workbench.summary(audit), **links}, report


class StartAudit(Arguments):
    target: Literal["checkout", "game"] = Field(
        "checkout", description="checkout: a practice shop. game: one of this server's games, played on the page."
    )
    release: Literal["vulnerable", "fixed"] | None = Field(
        None, description="Which release of the checkout. Default: vulnerable."
    )
    environment: Identifier | None = Field(None, description="Which game. Default: the table's current game.")
    seed: Seed | None = Field(None, description="For a game: fixes the deal and the moves. Default: 0.")
    moves: Annotated[int, Field(ge=1, le=40)] | None = Field(
        None, description=f"For a game: how many moves to play before resigning. Default: {_USUAL_MOVES}."
    )

    @model_validator(mode="after")
    def _suits_the_target(self) -> Self:
        others = ("release",) if self.target == "game" else ("environment", "seed", "moves")
        if given := [name for name in others if getattr(self, name) is not None]:
            raise ValueError(f'{given[0]} does not go with target "{self.target}"')
        return self


@TOOLS.tool("Prepare an audit")
def start_generated_release_audit(arena: Arena, caller: Caller, arguments: StartAudit) -> Reply:
    """Prepares a boundary audit, which tests whether tool calls are held to the same rules as clicks, and returns its
    commitments. Nothing runs until the person has reviewed them at review_url and pressed Approve. No tool can approve.
    Tell the person, then call get_generated_release_audit_status. If review_url is null, the table has no person yet:
    give them its page_url."""
    table = caller.table
    if arguments.target == "checkout":
        audit = arena.workbench.prepare_checkout(table, arguments.release or "vulnerable")
    else:
        edition = arena.library.find(table, arguments.environment)
        seed = "0" if arguments.seed is None else str(arguments.seed)
        audit = arena.workbench.prepare_game(table, edition, playing_tools(), seed, arguments.moves or _USUAL_MOVES)
    arena.tables.show(caller, "audit")
    return {**_status(arena, caller, audit.id)[0], **_commitments(audit)}


class AuditStatus(Arguments):
    audit_id: Identifier | None = Field(None, description="Default: the audit that this table prepared last.")
    timeout_seconds: float = Field(0, ge=0, le=50, description="The longest to wait for it to finish.")


@TOOLS.tool("See an audit", read_only=True)
async def get_generated_release_audit_status(arena: Arena, caller: Caller, arguments: AuditStatus) -> Reply:
    """Returns an audit's status: awaiting_approval, running, finished or expired. A finished one has its verdict (pass,
    fail or inconclusive), its findings, its evidence and, if it was signed, proof_url. It approves nothing and starts
    nothing."""
    audit = await asyncio.to_thread(arena.workbench.find, caller.table, arguments.audit_id)
    status, report = await arena.wakeups.read_until(
        caller.table.id,
        lambda: _status(arena, caller, audit.id),
        lambda found: found[0]["status"] in ("finished", "expired"),
        arguments.timeout_seconds,
    )
    return {**status, **({name: report[name] for name in _REPORTED} if report else {})}


@COMMANDS.tool()
def open_audit(arena: Arena, caller: Caller, arguments: Arguments) -> Reply:
    arena.tables.show(caller, "audit")
    return {}


class OneAudit(Arguments):
    audit_id: Identifier


@COMMANDS.tool()
def read_audit(arena: Arena, caller: Caller, arguments: OneAudit) -> Reply:
    audit = arena.workbench.find(caller.table, arguments.audit_id)
    status, report = _status(arena, caller, audit.id)
    invariants = list(map(str, commitments_of(audit).invariants))
    return {**status, **_commitments(audit), "invariants": invariants, "report": report}


@COMMANDS.tool()
def discard_audit(arena: Arena, caller: Caller, arguments: OneAudit) -> Reply:
    arena.workbench.discard(caller.table, arguments.audit_id)
    return {}


class Reviewed(OneAudit):
    commitments_digest: Identifier


@COMMANDS.tool()
def approve_audit(arena: Arena, caller: Caller, arguments: Reviewed) -> Reply:
    return {"capability": arena.workbench.approvals.approve(caller, arguments.audit_id, arguments.commitments_digest)}


class Approved(Arguments):
    capability: Identifier
    commitments: dict[str, Any]


@COMMANDS.tool()
async def run_audit(arena: Arena, caller: Caller, arguments: Approved) -> Reply:
    await arena.workbench.run(caller, arguments.capability, arguments.commitments)
    return {}
