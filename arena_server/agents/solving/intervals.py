"""95% intervals for what is measured by playing."""

import math
import statistics
from collections.abc import Sequence
from typing import TypedDict

_Z = 1.959964


class Interval(TypedDict):
    mean: float
    low: float
    high: float


def _interval(mean: float, low: float, high: float) -> Interval:
    """To two figures of the interval's width."""
    places = 1 - math.floor(math.log10(high - low)) if high - low > 1e-12 else 12
    return Interval(mean=round(mean, places) + 0.0, low=round(low, places) + 0.0, high=round(high, places) + 0.0)


def _about(mean: float, variance: float, count: int, comparisons: int = 1) -> Interval:
    from scipy.special import stdtrit

    margin = float(stdtrit(count - 1, 1 - 0.025 / comparisons)) * math.sqrt(variance)
    return _interval(mean, mean - margin, mean + margin)


def of_mean(values: Sequence[float]) -> Interval:
    """Student's, for at least two values."""
    return _about(statistics.fmean(values), statistics.variance(values) / len(values), len(values))


def of_means(samples: Sequence[Sequence[float]], comparisons: int) -> list[Interval]:
    """Wide enough that all hold together. Each has at least the usual spread, or never winning would look certain."""
    spreads = list(map(statistics.variance, samples))
    return [
        _about(statistics.fmean(values), max(spread, statistics.fmean(spreads)) / len(values), len(values), comparisons)
        for values, spread in zip(samples, spreads, strict=True)
    ]


def of_gain(values: Sequence[float], baseline: Sequence[float]) -> Interval:
    """The baseline's extremes count towards the spread, or a few wins in a row would look like certainty."""
    spread = statistics.variance([*values, min(baseline), max(baseline)])
    variance = spread / len(values) + statistics.variance(baseline) / len(baseline)
    return _about(statistics.fmean(values) - statistics.fmean(baseline), variance, min(len(values), len(baseline)))


def of_share(hits: int, count: int) -> Interval:
    """Wilson's."""
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    margin = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return _interval(hits / count, max(0.0, centre - margin), min(1.0, centre + margin))
