"""The figures behind the data page's plots."""

import math
import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate, islice
from typing import Any

import orjson

from arena_server.ratings.means import Sample
from arena_server.ratings.tally import PLAYED_OUT
from arena_server.store.episodes import EpisodeFilter
from arena_server.store.summaries import Rows, Summaries

MOST_MATCHES = 10_000
INTERVAL_FROM = 5
LATENCY_MATCHES = 200
LATENCY_MOVES = 4000
_MOST_BINS = 20
_PERCENTILES = (10, 25, 50, 75, 90)


def figures(store: Summaries, wanted: EpisodeFilter, returns_in: str) -> dict[str, Any]:
    """Returns come from one game, since its rewards mean nothing beside another's."""
    lengths = store.latest_lengths(wanted, MOST_MATCHES + 1)
    more = len(lengths) > MOST_MATCHES
    if more:
        lengths.popitem()
    return {
        "only_latest": MOST_MATCHES if more else None,
        "returns": _returns(store, list(lengths), returns_in),
        "lengths": _bins(Counter(lengths.values())),
        "latency": _latency(store, dict(islice(lengths.items(), LATENCY_MATCHES))),
    }


def _returns(store: Summaries, ids: list[str], environment_id: str) -> dict[str, Any]:
    """Of the matches that were played out. One that was cut short has no final reward, and would pass for a draw."""
    played_out = EpisodeFilter(environment=environment_id, end_reason=PLAYED_OUT)
    by_seat = store.returns_by_seat(ids, played_out)
    size = sum(row["matches"] for row in by_seat)
    mean, mean_square = (sum(row[name] * row["matches"] / size for row in by_seat) for name in ("mean", "mean_square"))
    usual_variance = _sample(size, mean, mean_square).variance
    return {
        "by_seat": _means(by_seat, usual_variance),
        "by_interface": _means(store.returns_by_interface(ids, played_out), usual_variance),
    }


def _sample(size: int, mean: float, mean_square: float) -> Sample:
    return Sample(size, mean, max(0.0, size * (mean_square - mean * mean)))


def _means(rows: Rows, usual_variance: float) -> Rows:
    return [
        {
            **{name: row[name] for name in ("key", "matches", "mean")},
            "interval": _sample(row["matches"], row["mean"], row["mean_square"]).interval(usual_variance)
            if row["matches"] >= INTERVAL_FROM
            else None,
        }
        for row in rows
    ]


def _bins(counts: Mapping[int, int]) -> Rows:
    """Bins of one round width, the empty ones included."""
    if not counts:
        return []
    widths = (digit * 10**power for power in range(10) for digit in (1, 2, 5))
    width = next(width for width in widths if max(counts) // width - min(counts) // width < _MOST_BINS)
    bins = dict.fromkeys(range(min(counts) // width, max(counts) // width + 1), 0)
    for length, count in counts.items():
        bins[length // width] += count
    return [{"from": n * width, "to": (n + 1) * width - 1, "matches": count} for n, count in bins.items()]


def _latency(store: Summaries, latest: Mapping[str, int]) -> dict[str, Any]:
    """From a sample, because each move's latency has to be read out of its document."""
    by_interface = defaultdict(list)
    for step in map(orjson.loads, store.step_documents(_drawn_steps(latest))):
        if step["latency_ms"] is not None:
            by_interface[step["interface"]].append(step["latency_ms"])
    rows = [
        {"key": interface, "moves": len(times), "percentiles": _percentiles(sorted(times))}
        for interface, times in sorted(by_interface.items())
    ]
    return {"matches": len(latest), "of_moves": sum(latest.values()), "by_interface": rows}


def _drawn_steps(lengths_by_match: Mapping[str, int]) -> dict[str, list[int]]:
    """Each step is as likely as any other, and the same matches give the same plot."""
    ids, starts = list(lengths_by_match), [0, *accumulate(lengths_by_match.values())]
    drawn = defaultdict(list)
    for place in random.Random(0).sample(range(starts[-1]), min(starts[-1], LATENCY_MOVES)):
        match = bisect_right(starts, place) - 1
        drawn[ids[match]].append(place - starts[match])
    return drawn


def _percentiles(ordered: list[int]) -> list[int]:
    return [ordered[math.ceil(len(ordered) * percent / 100) - 1] for percent in _PERCENTILES]
