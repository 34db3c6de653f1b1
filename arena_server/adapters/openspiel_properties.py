"""What OpenSpiel must be told of a game in advance, and an Arena game does not declare."""

import math
from contextlib import suppress
from dataclasses import dataclass

from arena_server.adapters.errors import UsageError
from arena_server.agents.solving.budget import Budget
from arena_server.agents.solving.sampled_games import random_games
from arena_server.agents.solving.solve import tree_of
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.errors import ArenaError

_EFFORT = 0.1
_SMALL_TREE = 20_000


@dataclass(frozen=True)
class Properties:
    """The defaults hold for every game. Anything stronger is checked at each step of play."""

    lowest: float = -math.inf
    highest: float = math.inf
    zero_sum: bool = False
    pays_at_end: bool = False
    deterministic: bool = False

    def check_draw(self) -> None:
        if self.deterministic:
            raise _untrue("has no chance", "it has drawn from random")

    def check_returns(self, returns: tuple[float, ...], *, over: bool) -> None:
        if not over:
            if self.pays_at_end and any(returns):
                raise _untrue("pays only at its end", "it has paid earlier")
        elif self.zero_sum and not _sums_to_zero(returns):
            raise _untrue("is zero-sum", f"it has returned {list(returns)}")
        elif not self.lowest <= min(returns) <= max(returns) <= self.highest:
            raise _untrue(f"returns from {self.lowest:g} to {self.highest:g}", f"it has returned {list(returns)}")


def _untrue(claim: str, fact: str) -> UsageError:
    problem = f"From a sample of play, OpenSpiel was told that this game {claim}, but {fact}."
    return UsageError(f"{problem} Pass guess=False to openspiel_game.")


def _sums_to_zero(returns: tuple[float, ...] | list[float]) -> bool:
    return abs(math.fsum(returns)) <= 1e-9 * max(map(abs, returns))


def guess_properties(game: JavaScriptGame, players: int, *, draws_seed: bool) -> Properties:
    """Counted and seeded, so that a game is described alike in every process."""
    games = list(random_games(game, players, Budget(seconds=math.inf), _EFFORT))
    endings = [played.returns for played in games]
    met = {value for returns in endings for value in returns}
    # Skill reaches scores that a sample does not, so only a game of win, draw and loss is bounded by one.
    bounds = (-1.0, 1.0) if met - {0.0} == {-1.0, 1.0} else (-math.inf, math.inf)
    with suppress(ArenaError):
        endings = tree_of(game, players, Budget(_SMALL_TREE, math.inf)).returns.tolist()
        bounds = (min(map(min, endings)), max(map(max, endings)))
    pays = any(map(any, endings))
    return Properties(
        *bounds,
        zero_sum=pays and all(map(_sums_to_zero, endings)),
        pays_at_end=pays and not any(played.pays_midway for played in games),
        deterministic=not draws_seed and not any(played.by_chance for played in games),
    )
