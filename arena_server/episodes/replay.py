"""Plays a finished match again through its pinned code."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from arena_server.games.protocol import Game, Position, move_of


def positions(game: Game, seed: str, players: int, steps: Iterable[dict[str, Any]]) -> Iterator[Position]:
    """The opening position, and then the one after each turn."""
    position = game.start(seed, players)
    yield position
    for _turn, rows in groupby(steps, key=lambda row: row["turn"]):
        chosen = {row["seat"]: row["action"] for row in rows}
        move = move_of(game.meta, [chosen.get(seat) for seat in range(players)])
        position = game.advance(position, move, seed)
        yield position
