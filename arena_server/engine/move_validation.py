"""Checks the seat count, the moves and the draws that a caller gives for a preview or a trace."""

from collections.abc import Sequence
from typing import Any

from arena_server import limits
from arena_server.engine.choices import Choice, listed
from arena_server.engine.inputs import checked_choice, own_view
from arena_server.engine.meta import Meta
from arena_server.engine.state import Game, Move, Position, choices_of, move_of
from arena_server.errors import ArenaError

_DRAW_BOUNDS = {"turn": limits.MAX_STEPS, "place": limits.DRAWS_PER_CALL - 1, "value": 2**32 - 1}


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


def allows(meta: Meta, choices: Sequence[Sequence[Choice]], move: Any) -> bool:
    """`choices` has, by seat, what it may play."""
    if not meta.simultaneous:
        return isinstance(move, str | dict) and any(move in own for own in choices)
    if not isinstance(move, list | tuple) or len(move) != len(choices):
        return False
    return all(choice in own if own else choice is None for choice, own in zip(move, choices, strict=True))


def without_inputs(move: Any) -> Any:
    """The ids of a move that may be malformed."""
    if isinstance(move, list | tuple):
        return list(map(without_inputs, move))
    return move.get("action", ()) if isinstance(move, dict) and move.keys() <= {"action", "input"} else move


def checked_move(game: Game, position: Position, actions: Sequence[Any]) -> Move:
    turn, meta = position.turn, game.meta
    move, by_seat = actions[turn], position.legal_actions
    if not allows(meta, by_seat, without_inputs(move)):
        legal = "; ".join(f"seat {seat}: {listed(own)}" for seat, own in enumerate(by_seat) if own)
        form = (
            "Give a list by seat, with null for a seat that has no move" if meta.simultaneous else "Choose from these"
        )
        raise ArenaError("illegal_action", f"actions[{turn}], {move!r:.80}, is not legal there. {form}: {legal}.")
    choices = choices_of(move, position)
    for seat, choice in enumerate(choices):
        try:
            choices[seat] = choice and checked_choice(game, own_view(position, seat), choice)
        except ArenaError as error:
            form = ' Write a move with an input as {"action": id, "input": value}.' * isinstance(choice, str)
            raise ArenaError(error.code, f"actions[{turn}], of seat {seat}: {error.message}{form}") from None
    return move_of(meta, choices)


def check_not_past_the_end(position: Position, actions: Sequence[Any]) -> None:
    if position.over and (turn := position.turn) < len(actions):
        problem = f"The game is over after {turn} moves"
        raise ArenaError("illegal_action", f"{problem}. Leave out actions[{turn}] and the rest.")


def check_seat_count(meta: Meta, count: int) -> None:
    counts = meta.seat_counts
    if count not in counts:
        wanted = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        raise ArenaError("invalid_arguments", f"seats: this game takes {wanted} seats, not {count}.")
