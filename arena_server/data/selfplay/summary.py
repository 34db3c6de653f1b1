"""Counts a run's matches as they go by, in constant memory."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from arena_dataset import COMPLETE_ENDINGS
from arena_server.data.ratings.means import Sample
from arena_server.data.selfplay.batch import Batch


@dataclass
class Mean:
    """Welford's running mean."""

    count: int = 0
    value: float = 0.0
    _squares: float = 0.0

    def add(self, sample: float, times: int = 1) -> None:
        self.count += times
        distance = sample - self.value
        self.value += distance * (times / self.count)
        self._squares += times * distance * (sample - self.value)

    def described(self) -> dict[str, float | None]:
        """`margin` is half of a 95% interval, where there is a spread to go by."""
        sample = Sample(self.count, self.value, self._squares)
        interval = sample.interval(sample.variance)
        margin = interval and interval[1] - self.value
        return {"mean_return": self.value if self.count else None, "margin": margin}


@dataclass
class Summary:
    players: int
    steps: int = 0
    endings: Counter[str] = field(default_factory=Counter)
    fallbacks: Counter[str] = field(default_factory=Counter)
    forfeits: dict[str, str] = field(default_factory=dict)
    first_fault: dict[str, str] | None = None

    def __post_init__(self) -> None:
        self.returns = [Mean() for _ in range(self.players)]
        self.fallback_matches = [{"failures": 0, "outages": 0} for _ in range(self.players)]

    def add(self, batch: Batch) -> None:
        for (_seats, returns, length, end_reason), times in Counter(batch.outcomes).items():
            self.steps += times * length
            self.endings[end_reason] += times
            if end_reason in COMPLETE_ENDINGS:
                for mean, total in zip(self.returns, returns, strict=True):
                    mean.add(total, times)
        for causes in batch.causes.values():
            for seat, cause in causes.items():
                self.fallback_matches[seat]["failures" if cause == "failure" else "outages"] += 1
        self.fallbacks += batch.fallbacks
        self.forfeits = batch.forfeits | self.forfeits
        self.first_fault = self.first_fault or batch.first_fault

    def described(self) -> dict[str, Any]:
        return {
            "episodes": self.endings.total(),
            "steps": self.steps,
            "by_end_reason": dict(self.endings),
            "fallbacks": dict(self.fallbacks),
            "forfeits": self.forfeits,
            "fault": self.first_fault,
        }
