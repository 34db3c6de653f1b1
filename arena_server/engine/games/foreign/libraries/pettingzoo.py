"""A PettingZoo environment in progress. A record is the actions and, where there is chance, the step's key."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import gymnasium
import numpy as np
import pettingzoo
from pettingzoo.env_registry.exceptions import FailedToImport, VersionNotFound

from arena_server.engine.games.foreign.libraries.chance import Chance
from arena_server.engine.games.foreign.names import GameName
from arena_server.errors import ArenaError, missing_extra


def _copy_of(env: Any, memo: dict[int, Any]) -> Any:
    """`deepcopy(env)` would give a new game, since these environments pickle only their constructor's arguments."""
    for name, value in vars(env).items():
        if isinstance(value, pettingzoo.AECEnv):
            memo[id(value)] = _copy_of(value, memo)
        elif name in ("screen", "_env") or name.endswith("_spaces") or isinstance(value, gymnasium.Space):
            memo[id(value)] = value  # Large, and never changed by play.
    copied = object.__new__(type(env))
    vars(copied).update(copy.deepcopy(vars(env), memo))
    return copied


class PettingZooState:
    """A subclass names one environment's actions and says what a seat sees."""

    is_open = True
    has_chance = False
    simultaneous = False
    max_steps = 1000

    def __init__(self, name: GameName) -> None:
        try:
            self.env = pettingzoo.make("aec", f"classic/{name.offer.game}", **name.values).unwrapped
        except (ImportError, FailedToImport):
            raise missing_extra(name.id, "classic") from None
        except VersionNotFound:
            problem = f"PettingZoo {pettingzoo.__version__} has no {name.offer.game}"
            raise ArenaError("unavailable", f"{problem}. Run: pip install --upgrade pettingzoo") from None
        self.env.reset(seed=0)
        self.chance = Chance("")
        self.drew = self.has_chance

    def action_names(self) -> list[str] | None:
        """By the library's number. None where that depends on the position."""
        raise NotImplementedError

    def view(self, seat: int) -> dict[str, Any]:
        raise NotImplementedError

    def first_view(self, seat: int) -> dict[str, Any]:
        return self.view(seat)

    def redeal(self) -> None:
        """Starts afresh, drawing from `self.chance`. A seed for `reset` would be small enough to search."""

    def prepare(self) -> None:
        """Comes before each action."""

    def facts(self) -> dict[str, Any]:
        return {
            "players": len(self.env.possible_agents),
            "max_steps": self.max_steps,
            "simultaneous": self.simultaneous,
            "visibility": {"*": "everyone" if self.is_open else "nobody"},
            "actions": self.action_names(),
        }

    def copy(self) -> Self:
        copied = copy.copy(self)
        copied.chance = Chance("")
        copied.env = _copy_of(self.env, {id(self.chance): copied.chance})
        return copied

    def deal(self, key: str) -> str:
        self.chance.restart(key)
        self.redeal()
        return self._record([], key)

    def step(self, choices: Sequence[int | None], key: str) -> tuple[str, list[float]]:
        actions = [choice for choice in choices if choice is not None]
        self.chance.restart(key)
        totals = [0.0] * len(self.env.possible_agents)
        for action in actions:
            self.prepare()
            self.env.step(action)
            for seat, agent in enumerate(self.env.possible_agents):
                totals[seat] += float(self.env.rewards[agent])
        return self._record(actions, key), totals

    def redo(self, record: str) -> None:
        actions, _, key = record.partition("@")
        if actions:
            self.step([int(action) for action in actions.split(",")], key)
        else:
            self.deal(key)

    @property
    def is_over(self) -> bool:
        return any(self.env.terminations.values()) or any(self.env.truncations.values())

    def legal(self) -> list[list[int]]:
        """Only the mover is asked: the poker games give its action mask to the waiting seats too."""
        mover = None if self.is_over else self.env.agent_selection
        return [self.legal_numbers(agent) if agent == mover else [] for agent in self.env.possible_agents]

    def legal_numbers(self, agent: str) -> list[int]:
        return [int(action) for action in np.flatnonzero(self.env.observe(agent)["action_mask"])]

    def labels(self, seat: int, actions: Sequence[int]) -> list[str]:
        names = self.action_names()
        assert names is not None
        return [names[action] for action in actions]

    def _record(self, actions: Sequence[int], key: str) -> str:
        return ",".join(map(str, actions)) + (f"@{key}" if self.has_chance else "")
