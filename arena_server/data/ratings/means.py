"""A mean, and the 95% interval around it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

# A short run of equal results has no spread, yet proves little. So this many results of the usual spread are assumed.
_ASSUMED_RESULTS = 2


@dataclass(frozen=True)
class Sample:
    size: int
    mean: float
    squares: float  # The sum of squared distances from the mean.

    @classmethod
    def of(cls, counts: Mapping[float, int]) -> "Sample":
        """From how often each value came up. There must be at least one."""
        size = sum(counts.values())
        mean = math.fsum(value * (count / size) for value, count in counts.items())
        return cls(size, mean, sum((value - mean) * (value - mean) * count for value, count in counts.items()))

    @property
    def variance(self) -> float:
        return self.squares / max(1, self.size - 1)

    def interval(self, usual_variance: float) -> tuple[float, float] | None:
        """Student's t. None where there is nothing to tell the spread from."""
        freedom = self.size - 1 + _ASSUMED_RESULTS
        variance = (self.squares + _ASSUMED_RESULTS * usual_variance) / freedom
        if self.size < 2 or not 0 < variance < math.inf:
            return None
        reach = _t_quantile(min(freedom, 1000)) * math.sqrt(variance / self.size)
        return self.mean - reach, self.mean + reach


@cache
def _t_quantile(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))
