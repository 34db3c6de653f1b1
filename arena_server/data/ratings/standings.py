"""From a tally to ranked rows."""

import math
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from itertools import permutations
from typing import Any

from arena_server.data.ratings import scoring
from arena_server.data.ratings.bradley_terry import AVERAGE, PRIOR_DEVIATION, Rating, Seats, rate
from arena_server.data.ratings.means import Sample
from arena_server.data.ratings.scoring import Result
from arena_server.data.ratings.tally import Board, Tally
from arena_server.engine.meta import Utility

PROVISIONAL_BELOW = 5
# A model that thinks too long only when it is losing would be rated on its good matches alone.
_MATCHES_PER_SLOW_REPLY = 10


def standings(tally: Tally, utility: Utility | None) -> dict[str, Any]:
    boards, unrated = [tally.main, tally.shared_table], tally.unrated.copy()
    contest = scoring.is_contest(utility, tally.main.results + tally.shared_table.results)
    if contest:
        played = sum(board.results.total() for board in boards)
        boards = list(map(_contested, boards))
        unrated["no_opponent"] = played - sum(board.results.total() for board in boards)
    main, shared_table = (_ranked(tally, board, contest=contest) for board in boards)
    return {"ranked_by": ranked_by(contest=contest), **main, "shared_table": shared_table, "unrated": dict(+unrated)}


def ranked_by(*, contest: bool) -> str:
    return "rating" if contest else "mean_return"


def ratings_of(results: Counter[Result]) -> defaultdict[str, Rating]:
    """A player with no match has the prior."""
    scored: Counter[Seats] = Counter()
    for result, count in results.items():
        scored[scoring.scores(result)] += count
    fitted = {one.player: one for one in rate(scored)}
    return defaultdict(lambda: Rating("", AVERAGE, PRIOR_DEVIATION, 0, 0.0), fitted)


def _contested(board: Board) -> Board:
    kept = {result: count for result, count in board.results.items() if len({seat.player for seat in result}) > 1}
    return replace(board, results=Counter(kept))


def _ranked(tally: Tally, board: Board, *, contest: bool) -> dict[str, Any]:
    matches: Counter[str] = Counter()
    forfeits: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    returns: defaultdict[str, Counter[float]] = defaultdict(Counter)
    everyones: Counter[float] = Counter()
    lowest = scoring.lowest_return(board.results)
    for result, count in board.results.items():
        matches.update({seat.player: count for seat in result})
        forfeits.update({seat.player: count for seat in result if seat.forfeited})
        failures.update({seat.player: count for seat in result if seat.failed})
        for player, value in scoring.counted_returns([result], lowest, contest=contest).items():
            returns[player][value] += count
            everyones[value] += count
    ratings = ratings_of(board.results) if contest else None
    usual_variance = Sample.of(everyones).variance if everyones else 0.0

    meetings = _meetings(board.results)
    rankable: list[dict[str, Any]] = []
    provisional: list[dict[str, Any]] = []
    for player in sorted(matches | board.outages):
        rating = None if ratings is None else ratings[player]
        sample = Sample.of(returns[player]) if player in returns else None
        row = {
            "rank": None,
            **asdict(tally.player(player)),
            "rating": rating and round(rating.rating, 1),
            "uncertainty": rating and round(rating.uncertainty, 1),
            "mean_return": sample and sample.mean,
            "return_interval": sample and sample.interval(usual_variance),
            "matches": matches[player] if contest else returns[player].total(),
            "forfeits": forfeits[player],
            "failures": failures[player],
            "outages": board.outages[player],
            "head_to_head": _head_to_head(tally, meetings[player]),
        }
        needed = max(PROVISIONAL_BELOW, _MATCHES_PER_SLOW_REPLY * board.slow_replies[player])
        (rankable if row["matches"] >= needed else provisional).append(row)
    rows = _in_order(rankable, provisional, ranked_by(contest=contest))
    return {"matches": board.results.total(), "players": len(rows), "rows": rows}


def _meetings(results: Counter[Result]) -> defaultdict[str, defaultdict[str, list[int]]]:
    """For each player and each other: in how many matches it did better, the same and worse, by its mean score."""
    found: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0, 0]))
    for result, count in results.items():
        by_player = defaultdict(list)
        for player, score in scoring.scores(result):
            by_player[player].append(score)
        means = [(player, sum(score / len(own) for score in own)) for player, own in by_player.items()]
        for (player, score), (other, theirs) in permutations(means, 2):
            found[player][other][1 if math.isclose(score, theirs) else 0 if score > theirs else 2] += count
    return found


def _head_to_head(tally: Tally, meetings: dict[str, list[int]]) -> list[dict[str, Any]]:
    most_played = sorted(meetings.items(), key=lambda item: (-sum(item[1]), item[0]))
    return [
        {"player_id": other.player_id, "kind": other.kind, "name": other.name, "matches": wins + draws + losses}
        | {"wins": wins, "draws": draws, "losses": losses}
        for other, (wins, draws, losses) in ((tally.player(key), counts) for key, counts in most_played)
    ]


def _in_order(rankable: list[dict[str, Any]], provisional: list[dict[str, Any]], measure: str) -> list[dict[str, Any]]:
    """One lucky match must not top the ladder, so those with few come last and have no rank. Equals share theirs."""
    for rows in (rankable, provisional):
        rows.sort(key=lambda row: (row["matches"] > 0, row[measure] or 0), reverse=True)
    first_place_of: dict[float, int] = {}
    for place, row in enumerate(rankable, 1):
        row["rank"] = first_place_of.setdefault(row[measure], place)
    return rankable + provisional
