"""Steps of many matches in one request, with less copying than a live match gets. For the user's own training."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import orjson

from arena_server.games import seeds
from arena_server.games.javascript import JavaScriptGame
from arena_server.games.protocol import Move, Position
from arena_server.games.purity import views_are_pure
from arena_server.sandbox.calls import Call, Program, Result

T = TypeVar("T")
Stream = Callable[[Program, Sequence[Call]], Generator[Result]]

_STRIDES_PER_CALL = {"quickjs": 12, "v8": 36}  # Entering V8 costs as much as some twenty of its steps.
_key = lru_cache(maxsize=4096)(seeds.chance_key)


class Stride(NamedTuple):
    """The deal for a seed, or with `state` the step that leaves `turn`."""

    seed: str
    turn: int = 0
    state: str | None = None
    move: Move = ""


class Walker:
    def __init__(self, game: JavaScriptGame, players: int, stream: Stream) -> None:
        self._game = game
        self._players = players
        self._stream = stream
        pure = views_are_pure(game.program.source)
        self._setup = {"players": players, "simultaneous": game.meta.simultaneous, "pure": pure}

    def start(self, seed: str) -> Position:
        return self.take([Stride(seed)], _itself)[0]

    def advance(self, position: Position, move: Move, seed: str) -> Position:
        return self.take([Stride(seed, position.turn, position.state, move)], _itself)[0]

    def take(self, strides: Sequence[Stride], digest: Callable[[Position], T]) -> list[T]:
        """Exactly what the game's own `start` and `advance` give, or raise.

        `digest` runs on the first positions while the engine works out the rest, so it must not call the engine.
        """
        size = _STRIDES_PER_CALL[self._game.sandbox.engine]
        parts = [strides[start : start + size] for start in range(0, len(strides), size)]
        done: list[Any] = []
        with closing(self._stream(self._game.program, list(map(self._call, parts)))) as results:
            for part, result in zip(parts, results, strict=True):
                found = [None] * len(part) if result.error else orjson.loads(result.value)
                done += [one and digest(self._position(stride, *one)) for stride, one in zip(part, found, strict=True)]
        return [one or digest(self._call_by_call(stride)) for stride, one in zip(strides, done, strict=True)]

    def _call(self, strides: Sequence[Stride]) -> Call:
        requests = [
            (_key(seed), seeds.init_argument(seed)) if state is None else (_key(seed), turn, state, move)
            for seed, turn, state, move in strides
        ]
        return Call("positions", orjson.dumps((self._setup, requests)).decode())

    def _position(
        self,
        stride: Stride,
        state: str,
        observations: list[Any],
        masks: list[list[str]],
        rewards: list[float] | None,
        *flags: bool,
    ) -> Position:
        turn = 0 if stride.state is None else stride.turn + 1
        return Position(state, turn, observations, masks, rewards or [0.0] * self._players, *flags)

    def _call_by_call(self, stride: Stride) -> Position:
        if stride.state is None:
            return self._game.start(stride.seed, self._players)
        before = Position(stride.state, stride.turn, [], [], [0.0] * self._players, terminal=False)
        return self._game.advance(before, stride.move, stride.seed)


def _itself(position: Position) -> Position:
    return position
