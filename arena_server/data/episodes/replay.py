"""Plays a finished match again through its pinned code."""

from collections.abc import Iterable, Iterator
from typing import Any

from arena_server.engine.games.foreign.game import as_logged
from arena_server.engine.play import replay
from arena_server.engine.state import Game, Position, moves_in


def positions(game: Game, seed: str, players: int, steps: Iterable[dict[str, Any]]) -> Iterator[Position]:
    """The opening position, and then the one after each turn."""
    steps = list(steps)
    game = as_logged(game, steps)
    return (
        turn.position for turn in replay(game, seed, game.start(seed, players), moves_in(game.meta, players, steps))
    )
