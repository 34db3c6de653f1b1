"""What only the person's page can ask for. These are not tools, and no agent's route reaches them."""

import asyncio
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Annotated

from pydantic import Field

from arena_server import limits
from arena_server.checks.paint.schema import Paint
from arena_server.data.callers import Caller
from arena_server.data.episodes import rows
from arena_server.engine.choices import with_input
from arena_server.engine.decision import Decision
from arena_server.engine.inputs import checked_choice, own_view
from arena_server.engine.match import Match
from arena_server.engine.move_validation import seat_count
from arena_server.engine.preview import showcase
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.authoring.drafts import require_owner
from arena_server.server.authoring.game_proof import proving
from arena_server.server.tools import playing
from arena_server.server.tools.arguments import Arguments, Count, Identifier, InEnvironment, Input
from arena_server.server.tools.definition import Reply, ToolList
from arena_server.server.tools.folding import fold_paint
from arena_server.server.tools.inspecting import SeatAfterPlayout, preview, render_board
from arena_server.server.tools.missed_boards import missed_boards
from arena_server.wakeups import environment_topic

# The page asks again at once while a run is under way, so this is how often its progress moves.
_RUN_WAIT_SECONDS = 0.5

COMMANDS = ToolList()

_SHOWCASE_TURNS = 11


class OneMatch(Arguments):
    match_id: Identifier


@COMMANDS.tool()
def open_gallery(arena: Arena, caller: Caller, arguments: Arguments) -> Reply:
    arena.tables.show(caller, "gallery")
    return {}


@COMMANDS.tool()
def renew_agent_key(arena: Arena, caller: Caller, arguments: Arguments) -> Reply:
    arena.tables.renew_key(caller.table)
    return {}


def match_to_show(arena: Arena, caller: Caller, match_id: str) -> Match:
    match = arena.match_service.load(match_id)
    if caller.table.id not in match.tables:
        rows.require_public(match)
    return match


@COMMANDS.tool()
def open_match(arena: Arena, caller: Caller, arguments: OneMatch) -> Reply:
    match = match_to_show(arena, caller, arguments.match_id)
    arena.tables.show(caller, "match", match_id=match.id, environment_id=match.environment.id)
    return {}


@COMMANDS.tool()
def decline_invite(arena: Arena, caller: Caller, arguments: playing.JoinMatch) -> Reply:
    if match_id := arena.store.matches.invited_to(arguments.code):
        arena.moves.cancel(caller, match_id)
    return {}


@COMMANDS.tool()
def rematch(arena: Arena, caller: Caller, arguments: OneMatch) -> Reply:
    return {"match_id": arena.rematches.offer_or_accept(caller, arguments.match_id)}


class TimedAction(playing.TakeAction):
    think_ms: Count | None = None

    def decision(self) -> Decision:
        return replace(super().decision(), think_ms=self.think_ms)


@COMMANDS.tool()
def take_action(arena: Arena, caller: Caller, arguments: TimedAction) -> Reply:
    """It stands in for the agents' tool, since only a page has a time from paint to click."""
    return playing.take_action(arena, caller, arguments)


COMMANDS.tool()(missed_boards)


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
async def review_match(arena: Arena, caller: Caller, arguments: OneMatch) -> Reply:
    match = await asyncio.to_thread(arena.match_service.load, arguments.match_id)
    return {"review": await arena.reviews.of(match, _RUN_WAIT_SECONDS)}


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
def try_board(arena: Arena, caller: Caller, arguments: SeatAfterPlayout) -> Reply:
    board, position, view = preview(arena, caller, arguments)
    return {**view, "board": asdict(board), "to_move": position.movers, "players": len(position.rewards)}


class TryInput(SeatAfterPlayout):
    action: Identifier
    input: Input = None


@COMMANDS.tool()
def try_input(arena: Arena, caller: Caller, arguments: TryInput) -> Reply:
    """Refuses as a match would. In a simultaneous game, `try_board` gets a choice only once all seats have made one."""
    _board, position, view = preview(arena, caller, arguments)
    game = arena.library.find(caller.table, arguments.environment).load(arena.workshop_workers)
    checked_choice(game, own_view(position, view["seat"]), with_input(arguments.action, arguments.input))
    return {}


class Painted(Arguments):
    paint: Paint


@COMMANDS.tool()
def compact_paint(arena: Arena, caller: Caller, arguments: Painted) -> Reply:
    """For a board that the page has painted in a WebMCP call."""
    return {"paint": fold_paint(arguments.paint.model_dump())}


class ShowBalance(InEnvironment):
    players: Annotated[int, Field(ge=1, le=limits.SEATS)] | None = None
    measure: bool = False


@COMMANDS.tool()
async def balance(arena: Arena, caller: Caller, arguments: ShowBalance) -> Reply:
    edition = await asyncio.to_thread(arena.library.find, caller.table, arguments.environment)
    if edition.meta is None or edition.why_unplayable:
        raise ArenaError("game_error", f"This game cannot be played yet. {edition.why_unplayable}")
    players = seat_count(edition.meta, arguments.players)
    if arguments.measure:
        return {
            "balance": await arena.balance_runs.measure(
                edition.spec, players, _RUN_WAIT_SECONDS, redo_if_cut_short=True
            )
        }
    return {"balance": await arena.balance_runs.look(edition.spec, players, _RUN_WAIT_SECONDS)}


class Confirmation(Arguments):
    environment: Identifier
    code_hash: Identifier


@COMMANDS.tool()
def confirm_publication(arena: Arena, caller: Caller, arguments: Confirmation) -> Reply:
    """The proof records the person's word, so it is signed now. It is served only while its revision is public."""
    edition = arena.library.find(caller.table, arguments.environment)
    with proving(arena.store.game_proofs, arena.keyring, edition, edition.report or {}, "person"):
        arena.publishing.confirm(caller, edition, arguments.code_hash, reviewed=arena.review_games)
    arena.wakeups.wake(environment_topic(edition.id))  # Again, now that there is a proof to link to.
    return {"status": "awaiting_review" if arena.review_games else "published"}


@COMMANDS.tool()
def decline_publication(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    arena.publishing.decline(caller, arena.library.find(caller.table, arguments.environment))
    return {}


@COMMANDS.tool()
def cancel_review(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    arena.publishing.cancel_review(caller, arena.library.find(caller.table, arguments.environment))
    return {}


@COMMANDS.tool()
def withdraw_environment(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    edition = arena.library.find(caller.table, arguments.environment)
    require_owner(caller.table, edition)
    arena.publishing.withdraw(edition, "owner")
    return {}
