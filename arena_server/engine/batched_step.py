"""Steps of many matches in one request, with less copying than a live match gets. For the user's own training."""

from collections.abc import Generator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple, Protocol, runtime_checkable

import orjson

from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import Call, Program, Result
from arena_server.engine.source.purity import init_ignores_its_seed, views_are_pure
from arena_server.engine.state import Game, HashableMove, Position

# The step that leaves a turn, as `(seed, turn, state, move)`. With no state it is the deal, and the turn is -1.
StepRequest = tuple[str, int, str | None, HashableMove]

# A step's result, all as text: the state; each seat's legal actions, with commas between; the rewards likewise, or
# nothing if all are 0; the draws; and each seat's observation. Only a terminal state has no legal action.
StepReply = list[str]
NO_DRAWS = ""  # Otherwise a JSON list of `[range, value]`.
UNKNOWN_DRAWS = "null"  # They have too many outcomes to cache, or were not reported.

_NEXT_RECORD, _NEXT_FIELD = "\x1e", "\x1f"
_STEPS_PER_CALL = {"quickjs": 24, "v8": 80}  # Entering V8 costs as much as some twenty of its steps.
_key = lru_cache(maxsize=8192)(seeds.chance_key)


class GameTraits(NamedTuple):
    """What the prelude's stepper.js is told of a game."""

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


class BatchStepper:
    """Gives exactly what the game's own `start` and `advance` give, or raise."""

    def __init__(self, game: Game, players: int) -> None:
        self.game = game
        self.players = players
        self.seedless = False
        self._stream = None
        if isinstance(game, JavaScriptGame) and isinstance(game.sandbox, _Streaming):
            traits = GameTraits.of(game, players)
            self.seedless, self._traits = traits.seedless, tuple(traits)
            self._stream, self._program = game.sandbox.stream, game.program
            self._at_once = _STEPS_PER_CALL[game.sandbox.engine]

    def step_all(self, requests: Sequence[StepRequest]) -> Generator[Sequence[StepReply | None]]:
        """Yields the first replies while the engine works out the rest. Where one is None, ask `step_one` later."""
        if self._stream is None:
            yield [None] * len(requests)
            return
        parts = [requests[start : start + self._at_once] for start in range(0, len(requests), self._at_once)]
        with closing(self._stream(self._program, list(map(self._call, parts)))) as results:
            for part, result in zip(parts, results, strict=True):
                if result.error:  # The steps share one call's limits.
                    self._at_once = max(1, min(self._at_once, len(part) // 2))
                    yield [None] * len(part)
                else:
                    yield [one.split(_NEXT_FIELD) if one else None for one in result.value.split(_NEXT_RECORD)]

    def step_one(self, request: StepRequest) -> StepReply:
        seed, turn, state, move = request
        if state is None:
            after = self.game.start(seed, self.players)
        else:
            after = self.game.advance(Position(state, turn, [], [], [0.0] * self.players, terminal=False), move, seed)
        legal, rewards, *observations = (
            orjson.dumps(one).decode() for one in (after.legal_actions, after.rewards, *after.observations)
        )
        return [after.state, legal[1:-1], rewards[1:-1], UNKNOWN_DRAWS if after.by_chance else NO_DRAWS, *observations]

    def _call(self, requests: Sequence[StepRequest]) -> Call:
        steps = [
            (_key(seed), seeds.init_argument(seed)) if state is None else (_key(seed), turn, state, move)
            for seed, turn, state, move in requests
        ]
        return Call("positions", orjson.dumps([self._traits, *steps]).decode())
