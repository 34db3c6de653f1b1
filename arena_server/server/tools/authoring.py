"""Writing, checking and publishing a game."""

import asyncio
import time
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from arena_server import assets
from arena_server.data.callers import Caller
from arena_server.data.catalog.editions import Edition
from arena_server.data.store.usage import Usage
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.authoring.check_runs import Depth
from arena_server.server.authoring.drafts import require_head, require_owner
from arena_server.server.tools.arguments import Arguments, FunctionName, InEnvironment, RevisionNumber
from arena_server.server.tools.browsing import game_url, show_game
from arena_server.server.tools.definition import Reply, ToolList
from arena_server.server.tools.folding import fold_report

TOOLS = ToolList()

# Clients give up on a call at 60 s.
_LONGEST_WAIT_SECONDS = 45
_NEXT_STEPS = {
    "awaiting_confirmation": "Ask the person to review the reveals and the matrix on this game's page and confirm.",
    "declined": "The person said no to this revision. Ask what to change. They can still publish it on the page.",
    "awaiting_review": (
        "The person has confirmed, and it now waits for the server's operator, which can take days: do not poll. "
        "Until then only this table and the guests that it invites can play this revision."
    ),
    "refused": "The server's operator refused this revision: read `reason`. Mend it, and then ask again.",
    "published": "It is in the gallery, and the url can be shared.",
}


@TOOLS.tool("How to write a game", read_only=True, authored_text=False)
def get_authoring_guide(arena: Arena, caller: Caller, arguments: Arguments) -> Reply:
    """Returns all that you need to write a game: the five functions, chance, secrets and `reveal`, the board's
    styles, the checks, and a whole example. Read it before create_environment."""
    return {"guide": assets.GUIDE.read_text("utf-8"), "example": assets.STARTER.read_text("utf-8")}


def _with_report(edition: Edition, report: dict[str, Any] | None, tool: str = "validate_environment") -> Reply:
    reply = {"environment": edition.id, "revision": edition.number, "code_hash": edition.revision.code_hash}
    waiting = {"status": "checking", "message": f"The checks are still running. Call {tool} to wait for them."}
    return {**reply, "report": fold_report(report), **({} if report else waiting)}


async def _show_and_check(arena: Arena, caller: Caller, edition: Edition) -> Reply:
    await asyncio.to_thread(show_game, arena, caller, edition)
    try:
        return _with_report(edition, await arena.check_runs.report(edition, "quick"))
    except ArenaError as error:  # The revision is saved, so the caller must learn its number whatever else failed.
        return {**_with_report(edition, None), "status": "unchecked", "message": error.message}


def _in_place(caller: Caller) -> Caller:
    """The person saves and publishes on the game's own page. If they have left it since, this must not fetch them."""
    return replace(caller, tab=None) if caller.role == "human" else caller


def _to_write(arena: Arena, caller: Caller, environment_id: str | None, *, edits: bool = False) -> Edition:
    """The person's browsing changes the current game, and a write must not land on another than the agent meant."""
    shown, known = caller.table.environment_id, caller.table.agent_draft_id
    if not environment_id and caller.role == "agent":
        advice = "Pass `environment` to say which you mean."
        if known not in (None, shown):
            problem = f'You last read or wrote "{known}", but the current game is "{shown}".'
            raise ArenaError("invalid_arguments", f"{problem} {advice}")
        if known is None and edits and Usage(arena.store.database).drafts(caller.table.id) > 1:
            raise ArenaError("invalid_arguments", f"This table has several games, and you have read none. {advice}")
    return arena.library.find(caller.table, environment_id)


class CreateEnvironment(Arguments):
    source: str = Field(min_length=1, description="The whole JavaScript file: meta and the five functions.")


@TOOLS.tool("Create a game")
async def create_environment(arena: Arena, caller: Caller, arguments: CreateEnvironment) -> Reply:
    """Saves a new game as this table's private draft, shows it on the person's page and runs the quick checks. The
    draft is saved even if checks fail: read report.checks, then mend it with update_environment."""
    source = await arena.editor.tidy(arguments.source)
    return await _show_and_check(arena, caller, await asyncio.to_thread(arena.drafts.create, caller.table, source))


@TOOLS.tool("Fork a game")
async def fork_environment(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    """Copies a published game, or one of this table's own, into a new private draft that you can edit. Shows it on the
    person's page and runs the quick checks. To read the copy, call get_environment with cursor 0 or a function."""
    parent = (await asyncio.to_thread(arena.library.find, caller.table, arguments.environment)).revision
    edition = await asyncio.to_thread(arena.drafts.create, caller.table, parent.source, parent)
    lineage = await asyncio.to_thread(arena.library.lineage, caller.table, edition.id)
    return await _show_and_check(arena, caller, edition) | lineage


class UpdateEnvironment(InEnvironment):
    expected_revision: RevisionNumber = Field(
        description="The revision that you are editing, which must be the newest."
    )
    source: Annotated[str, Field(min_length=1)] | None = Field(
        None, description="The whole new file. Or leave this out, and pass function and code."
    )
    function: FunctionName | None = Field(
        None, description="The top-level name to replace or add: one of the five functions, a helper, or meta."
    )
    code: str | None = Field(None, description="Its whole new declaration, such as `function step(state, action) {…}`.")

    @model_validator(mode="after")
    def _is_one_kind_of_edit(self) -> Self:
        if [part is not None for part in (self.function, self.code)] != [self.source is None] * 2:
            raise ValueError("Pass either source, or both function and code")
        return self


@TOOLS.tool("Edit a game")
async def update_environment(arena: Arena, caller: Caller, arguments: UpdateEnvironment) -> Reply:
    """Saves a new revision of one of this table's games, from a whole source or by replacing one function. Repaints the
    person's page and runs the quick checks. Earlier revisions, live matches and what is published stay as they are."""
    head = await asyncio.to_thread(_to_write, arena, caller, arguments.environment, edits=True)
    require_owner(caller.table, head)
    require_head(head, arguments.expected_revision)
    if arguments.source is None:
        source = await arena.editor.replace_function(head.revision.source, str(arguments.function), str(arguments.code))
    else:
        source = await arena.editor.tidy(arguments.source)
    return await _show_and_check(arena, _in_place(caller), await asyncio.to_thread(arena.drafts.revise, head, source))


class ValidateEnvironment(InEnvironment):
    depth: Depth = Field(
        "full", description="full is what publishing needs. A long run goes on, and a later call finds it."
    )


# Read-only although it stores the report, which is a cache: the same code always gives the same one.
@TOOLS.tool("Check a game", read_only=True)
async def validate_environment(arena: Arena, caller: Caller, arguments: ValidateEnvironment) -> Reply:
    """Runs checks V0 to V8 on a game: loading, determinism, masks, endings, leaks of secrets and the board. A failure
    says how to repair it, and gives a seed, actions and draws for trace_episode. The report lists who is told by each
    `reveal`, and which seat sees which field. If the full checks pass, balance says whether a seat has an advantage,
    how long games last, which actions were never legal and how much search beats chance."""
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    edition = await asyncio.to_thread(arena.library.find, caller.table, arguments.environment)
    report = await arena.check_runs.report(edition, arguments.depth)
    balance = None
    if arguments.depth == "full" and report and report["ok"] and edition.meta:
        balance = await arena.balance_runs.measure(
            edition.spec, edition.meta.usual_seat_count, deadline - time.monotonic()
        )
        if balance["status"] == "running":
            balance["message"] = "Balance is still being measured. Call validate_environment again to wait for it."
    return {**_with_report(edition, report), "balance": balance}


@TOOLS.tool("Ask to publish a game", idempotent=True)
async def publish_environment(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    """Runs the full checks on one of this table's games. If they pass, the person's page asks them to confirm; you
    cannot confirm for them, and an edit voids the request. If a check fails, this returns the failures. Call it again
    to learn whether the status has become published or declined. Where the server's operator reviews games, it is
    awaiting_review after the person confirms, and then published or refused."""
    edition = await asyncio.to_thread(_to_write, arena, caller, arguments.environment)
    arena.publishing.check_allowed(caller, edition)
    status = _answer_so_far(arena, caller, edition)
    if status is None:
        await asyncio.to_thread(show_game, arena, _in_place(caller), edition)
        report = await arena.check_runs.report(edition, "full")
        if report is None:
            return _with_report(edition, None, "publish_environment")
        await asyncio.to_thread(arena.publishing.request, edition, report)
        status = "awaiting_confirmation"
    reply = {"environment": edition.id, "revision": edition.number, "code_hash": edition.revision.code_hash}
    if status == "refused":
        reply["reason"] = edition.environment.refusal
    return {**reply, "status": status, "url": game_url(caller, edition), "message": _NEXT_STEPS[status]}


def _answer_so_far(arena: Arena, caller: Caller, edition: Edition) -> str | None:
    if edition.environment.public_revision == edition.number:
        return "published"
    if edition.environment.pending_revision == edition.number:
        return "awaiting_confirmation"
    # Once the operator has stopped reviewing, nothing need wait for them.
    if arena.review_games and edition.environment.submitted_revision == edition.number:
        return edition.status
    return "declined" if edition.environment.declined_revision == edition.number and caller.role == "agent" else None
