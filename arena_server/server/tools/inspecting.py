"""Seeing how a game paints and how it runs."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from arena_server import limits
from arena_server.checks.paint.markup import describe_markup, picked_after
from arena_server.checks.paint.painter import paint_request
from arena_server.checks.trace import foreign_trace, trace
from arena_server.data.callers import Caller
from arena_server.data.catalog.editions import Edition
from arena_server.engine.match_views import seat_view, sees_all_moves
from arena_server.engine.move_validation import check_draws, seat_count
from arena_server.engine.preview import position_after
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Board, Position
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.matches.moves import own_seat
from arena_server.server.tools.arguments import INPUT_SCHEMA, Count, InEnvironment, InMatch, Seed
from arena_server.server.tools.definition import Reply, ToolList
from arena_server.server.tools.folding import fold_paint

TOOLS = ToolList()

_MOST_PICKS = 8
_WITH_INPUT = {"type": "object", "properties": {"action": {"type": "string"}, "input": INPUT_SCHEMA}}
_CHOICE_OR_NONE = {"anyOf": [{"type": "string"}, _WITH_INPUT, {"type": "null"}]}  # Gemini rejects a list as `type`.
WithInput = Annotated[dict[str, Any], WithJsonSchema(_WITH_INPUT)]
JointMove = Annotated[list[str | WithInput | None], WithJsonSchema({"type": "array", "items": _CHOICE_OR_NONE})]
Compact = Annotated[bool, Field(description="Gives colours and controls as tables: the same facts in fewer tokens.")]


class Playout(InEnvironment):
    seed: Seed = Field(0, description="Any integer or text, or a seed from a report or an export. It fixes the deal.")
    actions: list[str | JointMove | WithInput] = Field(
        [],
        max_length=limits.MAX_STEPS,
        description="The moves to play first: ids, or {action, input}. In a simultaneous game each is a list by "
        "seat, with null for no move.",
    )
    players: Annotated[int, Field(ge=1, le=limits.SEATS)] | None = Field(
        None, description="How many seats, for a game that allows a range."
    )


class SeatAfterPlayout(Playout):
    seat: Annotated[int, Field(ge=0, lt=limits.SEATS)] | None = Field(
        None, description="Whose board to paint. Default: the seat to move."
    )


class PreviewView(SeatAfterPlayout):
    picks: list[str] = Field(
        [], max_length=_MOST_PICKS, description="The data-pick values to click, in order, before painting."
    )
    compact: Compact = False


class InspectView(InMatch):
    compact: Compact = False


def render_board(arena: Arena, edition: Edition, observation: Any) -> Board:
    board = arena.boards.render(edition.load(arena.workshop_workers), edition.revision.code_hash, observation)
    if isinstance(board, GameError):
        raise GameError(*board.args)
    return board


def preview(arena: Arena, caller: Caller, arguments: SeatAfterPlayout) -> tuple[Board, Position, Reply]:
    edition = arena.library.find(caller.table, arguments.environment)
    game = edition.load(arena.workshop_workers)
    players = seat_count(game.meta, arguments.players)
    position = position_after(game, arguments.seed, players, arguments.actions)
    seat = next(iter(position.movers), 0) if arguments.seat is None else arguments.seat
    if seat >= players:
        raise ArenaError("invalid_arguments", f"seat must be from 0 to {players - 1}.")
    view = {
        "environment": edition.id,
        "revision": edition.number,
        "seat": seat,
        "observation": position.observations[seat],
        "legal_actions": position.legal_actions[seat],
        "inputs": position.inputs_of(seat),
        "done": position.terminal,
    }
    return render_board(arena, edition, view["observation"]), position, view


async def _paint(
    arena: Arena,
    caller: Caller,
    board: Board,
    legal: Sequence[str],
    picked: Sequence[str] = (),
    *,
    secret: bool,
    compact: bool,
) -> Reply:
    if caller.interface == "webmcp":
        # The page that carries the call paints this out of sight, and puts its own description in our place.
        paint = await asyncio.to_thread(describe_markup, board, legal, picked)
        paint["to_paint"] = {**paint_request(board, legal, picked), "compact": compact}
    else:
        paint = await arena.painter.paint(board, legal, picked, page_of=None if secret else caller.table.id)
    return fold_paint(paint) if compact else paint


@TOOLS.tool("See how a game paints", read_only=True)
async def preview_view(arena: Arena, caller: Caller, arguments: PreviewView) -> Reply:
    """Paints one seat's board after a seed and some actions, and describes it: a character grid, the real colours,
    every control with its box, and warnings such as unreadable text or a covered control. painted is false if no
    browser was at hand. Nothing is recorded. Pass compact: true to save tokens."""
    board, _position, view = await asyncio.to_thread(preview, arena, caller, arguments)
    legal = view["legal_actions"]
    picked = await asyncio.to_thread(picked_after, board, legal, arguments.picks)
    return {**view, **await _paint(arena, caller, board, legal, picked, secret=False, compact=arguments.compact)}


@TOOLS.tool("See your board", read_only=True)
async def inspect_view(arena: Arena, caller: Caller, arguments: InspectView) -> Reply:
    """Describes the board of your own seat in a match, as preview_view does: a character grid, colours and controls. It
    is never the person's board, and they are not shown yours. Pass compact: true to save tokens."""
    match = await asyncio.to_thread(arena.match_service.find, caller, arguments.match_id)
    view = seat_view(match, own_seat(match, caller))
    edition = await asyncio.to_thread(arena.library.pinned, match.environment.id, match.environment.revision)
    board = await asyncio.to_thread(render_board, arena, edition, view["observation"])
    secret = not sees_all_moves(match)
    paint = await _paint(arena, caller, board, view["legal_actions"], secret=secret, compact=arguments.compact)
    return {**view, **paint}


class TraceEpisode(Playout):
    draws: list[list[int]] = Field(
        [],
        max_length=limits.GIVEN_DRAWS,
        description="From a report: each [turn, place, value] replaces one of the seed's draws of random.",
    )
    cursor: Count = Field(0, description="The turn to start from: the next_cursor of the previous page.")


@TOOLS.tool("Trace a playout", read_only=True)
def trace_episode(arena: Arena, caller: Caller, arguments: TraceEpisode) -> Reply:
    """Plays a game from a seed through the given actions, then on at random, to the end or the first fault. Returns
    each step's state, every seat's view, the rewards, what was revealed to whom, and console.log output. Pass a failed
    check's seed, actions, draws and players to see it happen. For a leak, also trace the second of its views.plays."""
    edition = arena.library.find(caller.table, arguments.environment)
    playout = (arguments.seed, arguments.actions, arguments.players, arguments.cursor)
    check_draws(arguments.draws, foreign=edition.is_foreign)
    if edition.is_foreign:
        found = foreign_trace(edition.id, *playout)
    else:
        found = trace(arena.workshop_workers, edition.revision.source, *playout, draws=arguments.draws)
    return {"environment": edition.id, "revision": edition.number, **found}
