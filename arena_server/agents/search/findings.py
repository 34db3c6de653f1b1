"""What a search is asked, and what it finds."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from arena_server.engine.choices import Choice, choice_in


class Task(NamedTuple):
    simulations: int
    seconds: float = math.inf  # Of CPU time.
    evenly: bool = False  # Every choice at the root gets as many simulations, and at least one.
    also: Choice | None = None  # A choice that must be among them.


class Estimate(NamedTuple):
    choice: Choice
    visits: int
    mean: float  # The seat's return from here on.


class Findings(NamedTuple):
    estimates: list[Estimate]  # Empty if no world agrees with what the seat has seen.
    simulations: int = 0
    steps: int = 0  # Counted only in the engine.

    @classmethod
    def of(cls, edges: Iterable[Sequence[Any]], simulations: int, steps: int = 0) -> Self:
        """From `[choice, visits, total return]` for each choice at the root."""
        tried = [
            (one if isinstance(one, str) else choice_in(one), count, total) for one, count, total in edges if count
        ]
        return cls([Estimate(one, count, total / count) for one, count, total in tried], simulations, steps)

    @property
    def best(self) -> Choice:
        return max(self.estimates, key=lambda one: (one.visits, one.mean)).choice
