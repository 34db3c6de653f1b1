"""Checks the seat count, the moves and the draws that a caller gives for a preview or a trace."""

from collections.abc import Sequence
from typing import Any

import orjson

from arena_server import limits
from arena_server.engine.meta import Meta
from arena_server.engine.state import Move
from arena_server.errors import ArenaError

_ACTIONS_LISTED = 30
_DRAW_BOUNDS = {"turn": limits.MAX_STEPS, "place": limits.DRAWS_PER_CALL - 1, "value": 2**32 - 1}


def listed(actions: Sequence[str]) -> str:
    more = f" and {len(actions) - _ACTIONS_LISTED} more" if len(actions) > _ACTIONS_LISTED else ""
    return ", ".join(orjson.dumps(action).decode() for action in actions[:_ACTIONS_LISTED]) + more


def seat_count(meta: Meta, players: int | None) -> int:
    if players is not None and players not in meta.seat_counts:
        counts = " or ".join(map(str, meta.seat_counts))
        raise ArenaError("invalid_arguments", f"This game takes {counts} players, not {players}.")
    return players or meta.usual_seat_count


def check_draws(draws: Any, *, foreign: bool) -> None:
    advice = "Copy draws from the report: a list of [turn, place, value]."
    if not isinstance(draws, list) or len(draws) > limits.GIVEN_DRAWS:
        raise ArenaError("invalid_arguments", f"draws must be a list of at most {limits.GIVEN_DRAWS:,}. {advice}")
    if draws and foreign:
        raise ArenaError("invalid_arguments", "Another library's game takes no draws. Leave them out.")
    for number, draw in enumerate(draws):
        if not isinstance(draw, list) or [type(part) for part in draw] != [int] * len(_DRAW_BOUNDS):
            raise ArenaError("invalid_arguments", f"draws[{number}] is not three whole numbers. {advice}")
        for part, (name, most) in zip(draw, _DRAW_BOUNDS.items(), strict=True):
            if not 0 <= part <= most:
                raise ArenaError("invalid_arguments", f"The {name} of draws[{number}] must be from 0 to {most:,}.")


def allows(meta: Meta, legal_actions: Sequence[Sequence[str]], move: Any) -> bool:
    if not meta.simultaneous:
        return isinstance(move, str) and any(move in legal for legal in legal_actions)
    if not isinstance(move, list | tuple) or len(move) != len(legal_actions):
        return False
    return all(choice in legal if legal else choice is None for choice, legal in zip(move, legal_actions, strict=True))


def checked_move(meta: Meta, legal_actions: Sequence[Sequence[str]], actions: Sequence[Any], turn: int) -> Move:
    move: Move = actions[turn]
    if allows(meta, legal_actions, move):
        return move
    choices = "; ".join(f"seat {seat}: {listed(legal)}" for seat, legal in enumerate(legal_actions) if legal)
    form = "Give a list by seat, with null for a seat that has no move" if meta.simultaneous else "Choose from these"
    raise ArenaError("illegal_action", f"actions[{turn}], {move!r:.80}, is not legal there. {form}: {choices}.")


def past_the_end(turn: int) -> ArenaError:
    return ArenaError("illegal_action", f"The game is over after {turn} moves. Leave out actions[{turn}] and the rest.")


def check_seat_count(meta: Meta, count: int) -> None:
    counts = meta.seat_counts
    if count not in counts:
        wanted = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        raise ArenaError("invalid_arguments", f"seats: this game takes {wanted} seats, not {count}.")
