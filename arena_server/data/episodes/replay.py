"""Plays a finished match again through its pinned code."""

from collections.abc import Iterable, Iterator
from typing import Any

from arena_server.engine.games.foreign.game import as_logged
from arena_server.engine.state import Game, Position, moves_in


def positions(game: Game, seed: str, players: int, steps: Iterable[dict[str, Any]]) -> Iterator[Position]:
    """The opening position, and then the one after each turn."""
    steps = list(steps)
    game = as_logged(game, steps)
    position = game.start(seed, players)
    yield position
    for move in moves_in(game.meta, players, steps):
        position = game.advance(position, move, seed)
        yield position
