"""Measures whether a game is zero-sum, cooperative or general-sum, from the rewards of sampled play."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from arena_server.engine import seeds
from arena_server.engine.meta import Utility
from arena_server.engine.play import play_at_random
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game

_PLAYOUTS = 20
STEPS_MEASURED = 5000
_TOLERANCE = 1e-9

# These shipped games declare no utility and have no stored report, and editing one would make it a new revision.
# A test holds this to what the checks measure.
SHIPPED_UTILITY: dict[str, Utility] = {
    "connect_four": "zero_sum",
    "othello": "zero_sum",
    "rock_paper_scissors": "zero_sum",
    "tic_tac_toe": "zero_sum",
}

# One number for each seat.
Rewards = Sequence[float]


def returns_of(steps: Sequence[Rewards]) -> list[float]:
    return [sum(seat) for seat in zip(*steps, strict=True)]


def fits(utility: Utility, returns: Rewards) -> bool:
    slack = _TOLERANCE * max(1.0, *map(abs, returns))
    if utility == "cooperative":
        return max(returns) - min(returns) <= slack
    return utility == "general" or math.isclose(sum(returns), 0, abs_tol=slack)


def measure(matches: Iterable[Sequence[Rewards]]) -> Utility | None:
    """From each step's rewards in finished matches. None if no match of several seats paid anything."""
    shared = [steps for steps in matches if steps and len(steps[0]) > 1]
    # Random play may always end on zeros, as when a team loses all its points. Then the steps are the evidence.
    paid: list[Rewards] = [*filter(any, map(returns_of, shared))]
    paid = paid or [step for steps in shared for step in steps if any(step)]
    kinds: tuple[Utility, ...] = ("cooperative", "zero_sum", "general")
    return next(kind for kind in kinds if all(fits(kind, returns) for returns in paid)) if paid else None


def measure_by_playing(game: Game, players: int, steps: int = STEPS_MEASURED) -> Utility | None:
    """For a game that neither declares its utility nor has a report that measured it."""
    return measure(_random_matches(game, players, steps))


def _random_matches(game: Game, players: int, steps_left: int) -> Iterator[list[Rewards]]:
    chooser = random.Random(0)
    with suppress(GameError):
        for seed in map(seeds.chosen_seed, range(_PLAYOUTS)):
            _opening, *turns = islice(play_at_random(game, seed, players, chooser), steps_left + 1)
            if not (turns and turns[-1].position.over):
                return
            steps_left -= len(turns)
            yield [turn.position.rewards for turn in turns]
