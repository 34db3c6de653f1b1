"""The figures behind the data page's plots."""

import math
import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate, islice
from typing import Any

import orjson

from arena_server.data.ratings import scoring
from arena_server.data.ratings.means import Sample
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.data.store.summaries import Rows, Summaries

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
    """As a ladder counts them. Seats of one match are not independent, so those that share a route count once."""
    results: Counter[scoring.Result] = Counter()
    for match in store.finished(ids, EpisodeFilter(environment=environment_id)):
        result = scoring.stored_result(match, [seat.interface or "" for seat in match.seats])
        if not scoring.why_no_result(result):
            results[result] += 1
    if not any(result[0].played_out for result in results):
        results.clear()  # With no final reward on record, a forfeit would pass for a draw.
    lowest, contest = scoring.lowest_return(results), scoring.is_contest(None, results)
    by_seat: defaultdict[int, Counter[float]] = defaultdict(Counter)
    by_interface: defaultdict[str, Counter[float]] = defaultdict(Counter)
    for result, count in results.items():
        numbered = tuple(seat._replace(player=str(number)) for number, seat in enumerate(result))
        for seat, value in scoring.counted_returns([numbered], lowest, contest=contest).items():
            by_seat[int(seat)][value] += count
        for interface, value in scoring.counted_returns([result], lowest, contest=contest).items():
            by_interface[interface][value] += count
    by_interface.pop("", None)
    usual_variance = Sample.of(sum(by_seat.values(), Counter())).variance if by_seat else 0.0
    return {"by_seat": _means(by_seat, usual_variance), "by_interface": _means(by_interface, usual_variance)}


def _means(returns: Mapping[Any, Counter[float]], usual_variance: float) -> Rows:
    return [
        {
            "key": key,
            "matches": sample.size,
            "mean": sample.mean,
            "interval": sample.interval(usual_variance) if sample.size >= INTERVAL_FROM else None,
        }
        for key, sample in ((key, Sample.of(returns[key])) for key in sorted(returns))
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
