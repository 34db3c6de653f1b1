"""How a figure is taken."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

# Does work for about that many seconds, and says how much a second.
Rate = Callable[[float], float]


@dataclass(frozen=True)
class Figure:
    name: str
    ours: float
    unit: str
    beside: str | None = None
    peer: float | None = None
    ratio: float | None = None
    target: float | None = None


@dataclass(frozen=True)
class Bench:
    scratch: Path
    seconds: float  # Of each side, in each round.
    rounds: int
    scale: float  # Of the counts of matches, clients and stored steps.

    def count(self, usual: int) -> int:
        return max(4, round(usual * self.scale))

    def compare(self, name: str, unit: str, ours: Rate, beside: str, peer: Rate, target: float) -> Figure:
        """The two take turns, so that a change in the machine's speed falls on both. Each number is a median."""
        pairs = [(ours(self.seconds), peer(self.seconds)) for _ in range(self.rounds)]
        mine, theirs = zip(*pairs, strict=True)
        return Figure(name, median(mine), unit, beside, median(theirs), median(a / b for a, b in pairs), target)


def rate_of(work: Iterator[int], seconds: float) -> float:
    """`work` yields how much it has just done. The clock starts after the first, which holds its start-up."""
    next(work)
    started, done = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds or not done:
        done += next(work)
    return done / elapsed


@contextmanager
def on_one_core() -> Iterator[None]:
    """Workers that start in the block share that core. Only Linux can promise it."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(usual)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, usual)
