"""Policies that run in the sandbox."""

import random
from dataclasses import dataclass
from typing import Any

import orjson

from arena_server.agents.fallback_causes import HOUSE_BOT_FAILED
from arena_server.agents.policies.turns import ForfeitError, PolicyBot, Turn
from arena_server.engine import seeds
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState
from arena_server.engine.sandbox.calls import Call, Chance, Program, Sandbox


@dataclass(frozen=True)
class JavaScriptPolicy:
    sandbox: Sandbox
    program: Program
    function: str = "act"
    game_source: str | None = None  # Another library's game has none.

    def __call__(self, turn: Turn) -> Any:
        chance = Chance(seeds.chance_key(str(turn["seed"])), 0)
        call = Call(self.function, orjson.dumps([turn, self.game_source]).decode(), chance)
        (result,) = self.sandbox.run(self.program, [call])
        if error := result.error:
            raise ForfeitError(error.problem, error.line)
        return result.parsed()


def house_policy(game: JavaScriptGame, players: int) -> PolicyBot:
    return PolicyBot(game, players, JavaScriptPolicy(game.sandbox, game.program, "bot_action"))


@dataclass(frozen=True)
class HouseBot:
    """It is there to give a person a match, so where it fails it moves at random and does not forfeit."""

    game: JavaScriptGame
    players: int

    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision:
        try:
            return house_policy(self.game, self.players).decide(info_state, chooser)
        except ForfeitError as error:
            return fall_back(self.game, info_state, chooser, f"{HOUSE_BOT_FAILED}: it {error}.")
