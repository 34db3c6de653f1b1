"""Finding and reading games."""

import asyncio
from typing import Annotated
from urllib.parse import quote

import orjson
from pydantic import Field

from arena_server.data.callers import Caller
from arena_server.data.catalog.editions import Edition
from arena_server.engine.games.foreign import offers
from arena_server.engine.games.foreign.descriptions import no_source
from arena_server.server.arena import Arena
from arena_server.server.tools.arguments import Arguments, FunctionName, InEnvironment, RevisionNumber
from arena_server.server.tools.definition import Reply, ToolList
from arena_server.server.tools.source_pages import COMMON_REPLY_CHARS, CURSOR_PATTERN, page_of

TOOLS = ToolList()

_PAGE_SIZE = 50


def game_url(caller: Caller, edition: Edition) -> str:
    return f"{caller.base_url}/games/{quote(edition.id, safe=':(),=')}"


def proof_url(arena: Arena, caller: Caller, environment_id: str, published_revision: int | None) -> str | None:
    if published_revision is None or not arena.store.game_proofs.has(environment_id, published_revision):
        return None
    return f"{caller.base_url}/api/proofs/games/{environment_id}?revision={published_revision}"


def review_of(caller: Caller, edition: Edition) -> Reply | None:
    """For its owner alone: the revision that is before the operator, which need not be the newest."""
    game = edition.environment
    if game.owner_table != caller.table.id or game.submitted_revision is None:
        return None
    status = "awaiting_review" if game.waiting_revision else "refused"
    return {"status": status, "revision": game.submitted_revision, "reason": game.refusal}


def show_game(arena: Arena, caller: Caller, edition: Edition) -> None:
    if edition.environment.owner_table == caller.table.id:
        arena.tables.remember_draft(caller, edition.id)
    arena.tables.show(caller, "environment", edition.revision.name, environment_id=edition.id)


def _find_to_read(arena: Arena, caller: Caller, environment_id: str | None, revision: int | None) -> Edition:
    table = caller.table
    edition = arena.library.find(table, environment_id, revision)
    # While the agent's own draft is the current game, any other that it reads is for reference.
    at_work = table.agent_draft_id is not None and table.agent_draft_id == table.environment_id
    if edition.environment.owner_table == table.id and not at_work:
        arena.tables.remember_draft(caller, edition.id)
    return edition


class ListEnvironments(Arguments):
    query: str = Field("", max_length=200, description="Words that the game's name or id must contain.")
    cursor: Annotated[str, Field(pattern=r"^[0-9]{0,9}$")] | None = Field(
        None, description="The next_cursor of the previous page."
    )


@TOOLS.tool("List games", read_only=True)
def list_environments(arena: Arena, caller: Caller, arguments: ListEnvironments) -> Reply:
    """Lists the games that this table can play: its own drafts, the shipped games and all that are published. Each has
    an id to pass as `environment`, a name, its number of players and a status. A fork has forked_from, and its rules
    may differ from that game's. A query also finds over 170 games of OpenSpiel, PettingZoo and TextArena, after the
    others."""
    offset = int(arguments.cursor or 0)
    listed, more = arena.library.summaries(caller.table, arguments.query, offset, _PAGE_SIZE)
    reply = {"environments": listed, "next_cursor": str(offset + _PAGE_SIZE) if more else None}
    if arguments.query.strip():
        return reply
    others = f"{len(offers.search(''))} more games come from other libraries."
    return {**reply, "message": f'{others} Query for a name, or for "openspiel", "pettingzoo" or "textarena".'}


class GetEnvironment(InEnvironment):
    revision: RevisionNumber | None = Field(None, description="An earlier revision's number. Default: the newest.")
    function: FunctionName | None = Field(
        None, description="Returns only this top-level declaration, as `code`: a function, a constant or meta."
    )
    cursor: Annotated[str, Field(pattern=CURSOR_PATTERN)] | None = Field(
        None, description='Returns only a page of the source, as `part`. Pass "0", and then each next_cursor.'
    )


# Read-only although it notes which draft was read, since that only guards a later write.
@TOOLS.tool("Read a game", read_only=True)
async def get_environment(arena: Arena, caller: Caller, arguments: GetEnvironment) -> Reply:
    """Returns a game's whole JavaScript source, its meta (name, rules, players, visibility), the last report of its
    checks and its revisions. That can be more than your client shows, so to read code, pass function or cursor. For
    your own game, review says whether a revision waits for the server's operator, or why they refused it. A game of
    OpenSpiel, PettingZoo or TextArena has no source or report, and its rules list its parameters."""
    edition = await asyncio.to_thread(_find_to_read, arena, caller, arguments.environment, arguments.revision)
    if arguments.function is None and arguments.cursor is None:
        return await asyncio.to_thread(_whole_game, arena, caller, edition)
    if edition.is_foreign:
        raise no_source(edition.id, "read")
    line, text, code_hash = 1, edition.revision.source, edition.revision.code_hash
    if arguments.function:
        line, text = await arena.editor.read_function(text, arguments.function)
    page = page_of(text, line, code_hash, arguments.cursor or "0")
    # `source` and `code` are what update_environment takes, so neither ever holds less than the whole.
    if arguments.function and page["part"] == text:
        page["code"] = page.pop("part")
    return {"environment": edition.id, "revision": edition.number, "code_hash": code_hash, **page}


def _whole_game(arena: Arena, caller: Caller, edition: Edition) -> Reply:
    reply = {
        "environment": edition.id,
        "revision": edition.number,
        "status": edition.status,
        **arena.library.lineage(caller.table, edition.id),
        "awaiting_confirmation": edition.environment.pending_revision == edition.number,
        "review": review_of(caller, edition),
        "code_hash": edition.revision.code_hash,
        "url": game_url(caller, edition),
        "proof_url": proof_url(arena, caller, edition.id, edition.number if edition.revision.is_public else None),
        "meta": edition.meta.model_dump() if edition.meta else None,
        "report": edition.report,
        "revisions": arena.library.history(caller.table, edition),
        "source": None if edition.is_foreign else edition.revision.source,
    }
    if len(orjson.dumps({"ok": True, **reply})) <= COMMON_REPLY_CHARS:
        return reply
    # It comes first, so that a client which cuts the reply still shows it.
    message = 'Some clients cut a reply this long. If yours has, read the source with cursor "0", or by function.'
    return {"message": message, **reply}


@TOOLS.tool("Show a game on the page", idempotent=True)
def open_environment(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    """Puts a game on the person's page and makes it the table's current game. It starts no match and ends none."""
    edition = arena.library.find(caller.table, arguments.environment)
    show_game(arena, caller, edition)
    summary = edition.summary() | arena.library.lineage(caller.table, edition.id)
    return {"environment": edition.id, **summary, "rules": edition.meta and edition.meta.rules_for_agents}
