"""The one loop that plays a game. Whoever needs more than the last position reads the turns as they come."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from arena_server.engine.inputs import random_move
from arena_server.engine.move_validation import check_not_past_the_end, checked_move
from arena_server.engine.state import Game, Move, Position, Steppable, Turn, move_in

# Gives the next move, or None to stop before the end.
Choose = Callable[[Position], Move | None]


def play(game: Steppable, seed: str, position: Position, choose: Choose) -> Iterator[Turn]:
    """Yields `position` with no move, and then each turn. A move is chosen only when the next turn is asked for."""
    yield Turn(None, position)
    while not position.over and (move := choose(position)) is not None:
        position = game.advance(position, move, seed)
        yield Turn(move, position)


def replay(game: Steppable, seed: str, position: Position, moves: Iterable[Move]) -> Iterator[Turn]:
    """For moves that are known to be legal."""
    remaining = iter(moves)
    return play(game, seed, position, lambda _position: next(remaining, None))


def replay_rows(game: Steppable, seed: str, position: Position, rows: Iterable[dict[str, Any]]) -> Iterator[Turn]:
    """From a match's step rows, where those of a joint move share a turn."""
    turns = groupby(rows, key=lambda row: row["turn"])
    return replay(game, seed, position, (move_in(game.meta, len(position.rewards), rows) for _, rows in turns))


def play_given(game: Game, seed: str, players: int, actions: Sequence[Any]) -> Iterator[Turn]:
    """Plays a caller's actions, refusing any that is illegal or past the end."""

    def choose(position: Position) -> Move | None:
        return checked_move(game, position, actions) if position.turn < len(actions) else None

    for turn in play(game, seed, game.start(seed, players), choose):
        check_not_past_the_end(turn.position, actions)
        yield turn


def at_random(game: Game, chooser: random.Random) -> Choose:
    return lambda position: random_move(game, position, chooser)


def play_at_random(game: Game, seed: str, players: int, chooser: random.Random) -> Iterator[Turn]:
    return play(game, seed, game.start(seed, players), at_random(game, chooser))
