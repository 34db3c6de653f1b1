"""What a person's page needs to show a match and to move in it."""

from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any

from arena_server import limits
from arena_server.engine import match_views
from arena_server.engine.match import Match
from arena_server.engine.meta import Utility
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.talk import heard
from arena_server.engine.utility import STEPS_MEASURED, measure_by_playing
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena

_MESSAGES_SHOWN = 200
_STEPS_TO_SHOW_A_TEAM = 300  # A team of random players fails soon.
_TALK_LIMITS = f"Up to {limits.MESSAGE_CHARS} characters, and {limits.MESSAGES_PER_MINUTE} messages a minute."


def board_state(arena: Arena, match: Match, seat: int | None) -> tuple[Match, dict[str, Any]]:
    """A board that cannot be drawn for a seated person ends the match, so the match comes back too."""
    pin = match.environment
    game = arena.library.game(pin.id, pin.revision)
    board = None
    if match_views.has_board(match, seat):
        board = arena.boards.render(game, pin.code_hash, match.position.observations[seat or 0])
    if isinstance(board, GameError) and seat is not None and not match.ending:
        match = arena.match_service.fail(match.id, board)
    view = match_views.seat_view(match, seat)
    held = match.seats[seat].held if seat is not None and not match.ending else None
    return match, {
        "view": view,
        "talk": _talk(arena, match, seat),
        **verdict(arena, match),
        "environment": {"id": pin.id, "name": pin.name, "revision": pin.revision, "rules": game.meta.rules},
        "board": None if board is None or isinstance(board, GameError) else asdict(board),
        "board_error": str(board) if isinstance(board, GameError) else None,
        "held_action": held and held.action,
        # Another seat's deadline restarts with each of its moves, which would count them.
        "deadline": arena.match_service.clock.move_deadline(match) if view["your_turn"] or pin.is_open else None,
    }


def _talk(arena: Arena, match: Match, seat: int | None) -> dict[str, Any] | None:
    """While the match is live, only its seats hear."""
    if match.imported_row and (imported := match.imported_row.get("messages")) is not None:
        messages = imported[-_MESSAGES_SHOWN:]
    elif match.talk and (seat is not None or match.ending):
        messages = heard(arena.store.matches.messages(match.id, after=match.last_message - _MESSAGES_SHOWN))
    else:
        return None
    return {"messages": messages, "limits": _TALK_LIMITS}


def verdict(arena: Arena, match: Match) -> dict[str, bool]:
    """What the returns alone do not say about the result."""
    pin, players = match.environment, len(match.seats)
    drawn = others_win = False
    if match.ending and players > 1:
        utility = partial(_utility, arena, pin.id, pin.revision, players)
        with suppress(ArenaError):  # The game's library may be missing, and the match must still be listed.
            # If every return is zero, that is a draw in a contest and a failure in a cooperative game.
            if match.ending.reason == "terminal" and not any(seat.total_reward for seat in match.seats):
                drawn = utility(STEPS_MEASURED) in ("zero_sum", "general")
            # A seat that resigns, runs out of time or fails to move loses to its rivals, as on the ladder.
            if match.ending.by is not None and all(seat.kind != "open" for seat in match.seats):
                others_win = utility(_STEPS_TO_SHOW_A_TEAM) != "cooperative"
    return {"drawn": drawn, "others_win": others_win}


@lru_cache(maxsize=256)
def _utility(arena: Arena, environment_id: str, revision: int, players: int, steps: int) -> Utility | None:
    edition = arena.library.pinned(environment_id, revision)
    return edition.utility or measure_by_playing(edition.load(arena.workshop_workers), players, steps)
