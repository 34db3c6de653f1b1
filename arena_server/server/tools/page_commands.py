"""What only the person's page can ask for. These are not tools, and no agent's route reaches them."""

from dataclasses import asdict
from functools import lru_cache
from typing import Annotated

from pydantic import Field

from arena_server import limits
from arena_server.checks.paint.schema import Paint
from arena_server.data.callers import Caller
from arena_server.data.episodes import rows
from arena_server.engine.preview import showcase
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.tools.arguments import Arguments, Count, Identifier, InEnvironment
from arena_server.server.tools.definition import Reply, ToolList
from arena_server.server.tools.folding import fold_paint
from arena_server.server.tools.inspecting import PreviewView, preview, render_board

COMMANDS = ToolList()

_SHOWCASE_TURNS = 11


class OneMatch(Arguments):
    match_id: Identifier


@COMMANDS.tool()
def open_gallery(arena: Arena, caller: Caller, arguments: Arguments) -> Reply:
    arena.tables.show(caller.table, "gallery")
    return {}


@COMMANDS.tool()
def renew_agent_key(arena: Arena, caller: Caller, arguments: Arguments) -> Reply:
    arena.tables.renew_key(caller.table)
    return {}


@COMMANDS.tool()
def open_match(arena: Arena, caller: Caller, arguments: OneMatch) -> Reply:
    match = arena.match_service.load(arguments.match_id)
    if caller.table.id not in match.tables:
        rows.require_public(match)
    arena.tables.show(caller.table, "match", match_id=match.id, environment_id=match.environment.id)
    return {}


@COMMANDS.tool()
def rematch(arena: Arena, caller: Caller, arguments: OneMatch) -> Reply:
    return {"match_id": arena.rematches.offer_or_accept(caller, arguments.match_id)}


class ReplayTurn(OneMatch):
    seat: Annotated[int, Field(ge=0, lt=limits.SEATS)]
    turn: Count


@COMMANDS.tool()
def replay_turn(arena: Arena, caller: Caller, arguments: ReplayTurn) -> Reply:
    match = arena.match_service.load(arguments.match_id)
    rows.require_public(match)
    if arguments.seat >= len(match.seats) or arguments.turn > match.position.turn:
        raise ArenaError("invalid_arguments", "The match has no such seat or turn.")
    edition = arena.library.pinned(match.environment.id, match.environment.revision)
    position = arena.replays.position_at(match, edition.load(arena.workshop_workers), arguments.turn)
    return {"board": asdict(render_board(arena, edition, position.observations[arguments.seat]))}


@COMMANDS.tool()
def thumbnail(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    edition = arena.library.find(caller.table, arguments.environment)
    return _thumbnail(arena, edition.id, edition.number)


@lru_cache(maxsize=128)  # Every visit to the gallery asks for the same ones.
def _thumbnail(arena: Arena, environment_id: str, revision: int) -> Reply:
    edition = arena.library.pinned(environment_id, revision)
    position = showcase(edition.load(arena.workshop_workers), _SHOWCASE_TURNS)
    seat = position.movers[0]
    board = render_board(arena, edition, position.observations[seat])
    return {"board": asdict(board), "legal_actions": position.legal_actions[seat]}


@COMMANDS.tool()
def try_board(arena: Arena, caller: Caller, arguments: PreviewView) -> Reply:
    board, position, view = preview(arena, caller, arguments)
    return {**view, "board": asdict(board), "to_move": position.movers, "players": len(position.rewards)}


class Painted(Arguments):
    paint: Paint


@COMMANDS.tool()
def compact_paint(arena: Arena, caller: Caller, arguments: Painted) -> Reply:
    """For a board that the page has painted in a WebMCP call."""
    return {"paint": fold_paint(arguments.paint.model_dump())}
