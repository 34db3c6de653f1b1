"""Steps of many matches in one request, with less copying than a live match gets. For the user's own training."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple, Protocol, runtime_checkable

import orjson

from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import Call, Program, Result
from arena_server.engine.source.purity import init_ignores_its_seed, views_are_pure
from arena_server.engine.state import Game, Position

FrozenMove = str | tuple[str | None, ...]
# The step that leaves a turn, as `(seed, turn, state, move)`. With no state it is the deal, and the turn is -1.
StepRequest = tuple[str, int, str | None, FrozenMove]

# Where a stride leads, all as text: the state; each seat's mask, with commas between; the rewards likewise, or nothing
# if all are 0; the draws; and each seat's observation. Only a final state has no legal action.
Found = list[str]
NO_DRAWS = ""  # Otherwise a JSON list of `[range, value]`.
UNTOLD_DRAWS = "null"  # They have too many outcomes to remember, or were not reported.

_NEXT_RECORD, _NEXT_FIELD = "\x1e", "\x1f"
_STRIDES_PER_CALL = {"quickjs": 24, "v8": 80}  # Entering V8 costs as much as some twenty of its steps.
_key = lru_cache(maxsize=8192)(seeds.chance_key)


class GameTraits(NamedTuple):
    """What the prelude's walker.js is told of a game."""

    players: int
    simultaneous: bool
    pure: bool
    seedless: bool

    @classmethod
    def of(cls, game: JavaScriptGame, players: int) -> "GameTraits":
        source = game.program.source
        return cls(players, game.meta.simultaneous, views_are_pure(source), init_ignores_its_seed(source))


@runtime_checkable
class _Streaming(Protocol):
    def stream(self, program: Program, calls: Sequence[Call]) -> Generator[Result]: ...


class Walker:
    """Gives exactly what the game's own `start` and `advance` give, or raise."""

    def __init__(self, game: Game, players: int) -> None:
        self.players = players
        self.seedless = False
        self._game = game
        self._stream = None
        if isinstance(game, JavaScriptGame) and isinstance(game.sandbox, _Streaming):
            manner = GameTraits.of(game, players)
            self.seedless, self._manner = manner.seedless, tuple(manner)
            self._stream, self._program = game.sandbox.stream, game.program
            self._at_once = _STRIDES_PER_CALL[game.sandbox.engine]

    def take(self, strides: Sequence[StepRequest]) -> Generator[Sequence[Found | None]]:
        """Yields the first results while the engine works out the rest. Where one is None, ask `call_by_call` later."""
        if self._stream is None:
            yield [None] * len(strides)
            return
        parts = list(self._parts(strides))
        with closing(self._stream(self._program, list(map(self._call, parts)))) as results:
            for part, result in zip(parts, results, strict=True):
                if result.error:  # The steps share one call's limits.
                    self._at_once = max(1, min(self._at_once, len(part) // 2))
                    yield [None] * len(part)
                else:
                    yield [one.split(_NEXT_FIELD) if one else None for one in result.value.split(_NEXT_RECORD)]

    def call_by_call(self, stride: StepRequest) -> Found:
        seed, turn, state, move = stride
        if state is None:
            after = self._game.start(seed, self.players)
        else:
            before = Position(state, turn, [], [], [0.0] * self.players, terminal=False)
            after = self._game.advance(before, move if isinstance(move, str) else list(move), seed)
        masks, rewards, *observations = (
            orjson.dumps(one).decode() for one in (after.legal_actions, after.rewards, *after.observations)
        )
        return [after.state, masks[1:-1], rewards[1:-1], UNTOLD_DRAWS if after.by_chance else NO_DRAWS, *observations]

    def _parts(self, strides: Sequence[StepRequest]) -> Iterator[Sequence[StepRequest]]:
        for start in range(0, len(strides), self._at_once):
            yield strides[start : start + self._at_once]

    def _call(self, strides: Sequence[StepRequest]) -> Call:
        requests = [
            (_key(seed), seeds.init_argument(seed)) if state is None else (_key(seed), turn, state, move)
            for seed, turn, state, move in strides
        ]
        return Call("positions", orjson.dumps([self._manner, *requests]).decode())
