"""From a tally to ranked rows."""

from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

from arena_server.ratings.bradley_terry import Seats, rate_counted
from arena_server.ratings.means import Sample
from arena_server.ratings.tally import Played, Results, Tally

PROVISIONAL_BELOW = 5


def standings(tally: Tally) -> dict[str, Any]:
    main, shared_table, unrated = tally.main, tally.shared_table, tally.unrated.copy()
    if tally.is_contest:
        main, shared_table = _contested(main), _contested(shared_table)
        unrated["no_opponent"] = tally.main.total() + tally.shared_table.total() - main.total() - shared_table.total()
    return {
        "ranked_by": "rating" if tally.is_contest else "mean_return",
        **_board(tally, main),
        "shared_table": _board(tally, shared_table),
        "unrated": dict(+unrated),
    }


def _contested(results: Results) -> Results:
    return Counter({seats: count for seats, count in results.items() if len({seat.player for seat in seats}) > 1})


def _board(tally: Tally, results: Results) -> dict[str, Any]:
    matches: Counter[str] = Counter()
    forfeits: Counter[str] = Counter()
    scored: Counter[Seats] = Counter()
    for seats, count in results.items():
        matches.update(dict.fromkeys((seat.player for seat in seats), count))
        forfeits.update({seat.player: count for seat in seats if seat.forfeited})
        scored[_scores(seats)] += count
    ratings = {one.player: one for one in rate_counted(scored)} if tally.is_contest else {}
    returns = _returns(results)
    everyones: Counter[float] = Counter()
    for own in returns.values():
        everyones.update(own)
    usual_variance = Sample.of(everyones).variance if everyones else 0.0

    rows = []
    for player in sorted(ratings or returns):
        rating = ratings.get(player)
        sample = Sample.of(returns[player]) if player in returns else None
        row = {
            "rank": None,
            **asdict(tally.player(player)),
            "rating": rating and round(rating.rating, 1),
            "uncertainty": rating and round(rating.uncertainty, 1),
            "mean_return": sample and sample.mean,
            "return_interval": sample and sample.interval(usual_variance),
            "matches": matches[player] if rating else returns[player].total(),
            "forfeits": forfeits[player],
        }
        rows.append(row)
    _rank(rows, "rating" if ratings else "mean_return")
    return {"matches": results.total(), "players": len(rows), "rows": rows}


def _scores(seats: tuple[Played, ...]) -> Seats:
    """A seat that forfeits loses to all the others, whatever the returns were by then."""
    if any(seat.forfeited for seat in seats):
        return tuple((seat.player, -float(seat.forfeited)) for seat in seats)
    return tuple((seat.player, seat.total_reward) for seat in seats)


def _returns(results: Results) -> dict[str, Counter[float]]:
    """One return for each player and match. A forfeit gets the lowest on record, or leaving a bad deal would pay."""
    lowest = min((seat.total_reward for seats in results for seat in seats), default=0.0)
    returns: defaultdict[str, Counter[float]] = defaultdict(Counter)
    for seats, count in results.items():
        leavers = {seat.player for seat in seats if seat.forfeited}
        for player in leavers or {seat.player for seat in seats}:
            own = [seat.total_reward for seat in seats if seat.player == player]
            returns[player][lowest if leavers else sum(value / len(own) for value in own)] += count
    return dict(returns)


def _rank(rows: list[dict[str, Any]], measure: str) -> None:
    """One lucky match must not top the ladder, so those with few come last and have no rank. Equals share theirs."""
    rows.sort(key=lambda row: (row["matches"] < PROVISIONAL_BELOW, -row[measure]))
    first_place_of: dict[float, int] = {}
    for place, row in enumerate(rows, 1):
        if row["matches"] >= PROVISIONAL_BELOW:
            row["rank"] = first_place_of.setdefault(row[measure], place)
