"""Steps of many matches in one request, with less copying than a live match gets. For the user's own training."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from arena_server.games import seeds
from arena_server.games.javascript import JavaScriptGame
from arena_server.games.protocol import Move, Position
from arena_server.games.purity import views_are_pure
from arena_server.sandbox.calls import Call


class Stride(NamedTuple):
    """The deal for a seed, or with `state` the step that leaves `turn`."""

    seed: str
    turn: int = 0
    state: str | None = None
    move: Move = ""


class Walker:
    def __init__(self, game: JavaScriptGame, players: int) -> None:
        self._game = game
        self._players = players
        self._setup = {
            "players": players,
            "simultaneous": game.meta.simultaneous,
            "pure": views_are_pure(game.program.source),
        }

    def start(self, seed: str) -> Position:
        return self.take([Stride(seed)])[0]

    def advance(self, position: Position, move: Move, seed: str) -> Position:
        return self.take([Stride(seed, position.turn, position.state, move)])[0]

    def take(self, strides: Sequence[Stride]) -> list[Position]:
        """Exactly what the game's own `start` and `advance` give, or raise."""
        requests = [
            (seeds.chance_key(seed), seeds.init_argument(seed))
            if state is None
            else (seeds.chance_key(seed), turn, state, move)
            for seed, turn, state, move in strides
        ]
        call = Call("positions", orjson.dumps((self._setup, requests)).decode())
        result = self._game.sandbox.run(self._game.program, [call])[0]
        found = [None] * len(strides) if result.error else orjson.loads(result.value)
        return list(map(self._position, strides, found))

    def _position(self, stride: Stride, found: list[Any] | None) -> Position:
        turn = 0 if stride.state is None else stride.turn + 1
        if found is not None:
            state, observations, masks, rewards, terminal, by_chance = found
            return Position(state, turn, observations, masks, rewards or [0.0] * self._players, terminal, by_chance)
        if stride.state is None:
            return self._game.start(stride.seed, self._players)
        before = Position(stride.state, stride.turn, [], [], [0.0] * self._players, terminal=False)
        return self._game.advance(before, stride.move, stride.seed)
