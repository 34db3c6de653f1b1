"""A step with less copying than a live match gets, for the user's own training."""

from functools import lru_cache
from typing import NamedTuple

import orjson

from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import Call
from arena_server.engine.source.purity import are_pure, init_ignores_its_seed, views_are_pure
from arena_server.engine.state import Game, HashableMove, Position

# The step that leaves a turn, as `(seed, turn, state, move)`. With no state it is the deal, and the turn is -1.
StepRequest = tuple[str, int, str | None, HashableMove]

# A step's result, all as text: the state; each seat's legal actions, with commas between; the rewards likewise, or
# nothing if all are 0; the draws; and each seat's observation. Only a terminal state has no legal action.
StepReply = list[str]
NO_DRAWS = ""  # Otherwise a JSON list of `[range, value]`.
UNKNOWN_DRAWS = "null"  # They have too many outcomes to cache, or were not reported.

_NEXT_FIELD = "\x1f"
_key = lru_cache(maxsize=64)(seeds.chance_key)


class GameTraits(NamedTuple):
    """What the prelude's stepper.js is told of a game."""

    players: int
    simultaneous: bool
    pure_views: bool
    pure_step: bool
    seedless: bool

    @classmethod
    def of(cls, game: JavaScriptGame, players: int) -> "GameTraits":
        source = game.program.source
        pure = views_are_pure(source), are_pure(source, "step")
        return cls(players, game.meta.simultaneous, *pure, init_ignores_its_seed(source))


class QuickStepper:
    """Gives exactly what the game's own `start` and `advance` give, or raise."""

    def __init__(self, game: Game, players: int) -> None:
        self.game = game
        self.players = players
        self.seedless = False
        self._traits = None
        if isinstance(game, JavaScriptGame):
            traits = GameTraits.of(game, players)
            self.seedless, self._traits = traits.seedless, tuple(traits)

    def step(self, request: StepRequest) -> StepReply:
        if isinstance(game := self.game, JavaScriptGame):
            seed, turn, state, move = request
            given = (seeds.init_argument(seed),) if state is None else (turn, state, move)
            call = Call("position", orjson.dumps([self._traits, _key(seed), *given]).decode())
            if reply := game.sandbox.run(game.program, [call])[0].value:
                return reply.split(_NEXT_FIELD)
        return self._step_as_a_match_does(request)

    def _step_as_a_match_does(self, request: StepRequest) -> StepReply:
        seed, turn, state, move = request
        if state is None:
            after = self.game.start(seed, self.players)
        else:
            after = self.game.advance(Position(state, turn, [], [], [0.0] * self.players, terminal=False), move, seed)
        legal, rewards, *observations = (
            orjson.dumps(one).decode() for one in (after.legal_actions, after.rewards, *after.observations)
        )
        return [after.state, legal[1:-1], rewards[1:-1], UNKNOWN_DRAWS if after.by_chance else NO_DRAWS, *observations]
