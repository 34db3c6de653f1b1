"""Every entrant against every other, in every seat, over the same deals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from arena_server.data.ratings import scoring
from arena_server.data.ratings.scoring import Result
from arena_server.data.ratings.standings import ranked_by, ratings_of
from arena_server.data.selfplay.batch import Batch
from arena_server.data.selfplay.summary import Mean
from arena_server.engine.meta import Utility
from arena_server.errors import ArenaError


def lineups(entrants: Sequence[str], players: int) -> list[tuple[str, ...]]:
    """Each entrant has each seat equally often. With more seats than entrants, some take several."""
    if twice := [name for name, count in Counter(entrants).items() if count > 1]:
        raise ArenaError("invalid_arguments", f"--entrants names {twice[0]} twice.")
    if len(entrants) < 2:
        raise ArenaError("invalid_arguments", "--entrants needs two or more, with commas between: random,mcts")
    found = []
    for group in combinations(entrants, min(players, len(entrants))):
        for first in range(len(group)):
            seats = [group[(first + seat) % len(group)] for seat in range(players)]
            found += [(*seats[turn:], *seats[:turn]) for turn in range(players)]
    return list(dict.fromkeys(found))


class Standings:
    """A deal counts only if every line-up has a result in it, so a run that is cut short favours nobody.

    Of a deal that an outage or a broken game spoils, only the matches that a seat lost by its own failure count.
    """

    def __init__(self, matches_per_deal: int, utility: Utility | None) -> None:
        self._matches_per_deal = matches_per_deal
        self._utility = utility
        self.deals = 0
        self._deal: list[Result] = []
        self._counted: Counter[tuple[Result, ...]] = Counter()
        self._entrants: set[str] = set()
        self._failures: Counter[str] = Counter()
        self._outages: Counter[str] = Counter()

    def add(self, batch: Batch) -> None:
        for place, (seats, returns, _length, end_reason) in enumerate(batch.outcomes):
            self._deal.append(scoring.result_of(seats, returns, end_reason, batch.causes.get(place, {})))
            if len(self._deal) == self._matches_per_deal:
                self._count(self._deal)
                self._deal = []

    def described(self) -> dict[str, Any]:
        results: Counter[Result] = Counter()
        for deal, count in self._counted.items():
            results.update(deal * count)
        contest, lowest = scoring.is_contest(self._utility, results), scoring.lowest_return(results)
        returns: defaultdict[str, Mean] = defaultdict(Mean)
        # One sample a deal: its luck cancels between the seats, and its matches are not independent.
        for deal, count in self._counted.items():
            for name, value in scoring.counted_returns(deal, lowest, contest=contest).items():
                returns[name].add(value, count)
        ratings = ratings_of(results)
        rows: list[dict[str, Any]] = [
            {
                "player": name,
                "rating": ratings[name].rating if contest else None,
                "uncertainty": ratings[name].uncertainty if contest else None,
                "matches": ratings[name].matches,
                **returns[name].described(),
                "failures": self._failures[name],
                "outages": self._outages[name],
            }
            for name in sorted(self._entrants)
        ]
        rows.sort(
            key=lambda row: (row["matches"] > 0, round(row["rating"] or 0), row["mean_return"] or 0), reverse=True
        )
        return {"deals": self.deals, "ranked_by": ranked_by(contest=contest), "standings": rows}

    def _count(self, deal: list[Result]) -> None:
        for result in deal:
            self._entrants.update(seat.player for seat in result)
            self._failures.update({seat.player for seat in result if seat.failed})
            self._outages.update({seat.player for seat in result if seat.had_outage})
        if any(map(scoring.why_no_result, deal)):
            deal = [result for result in deal if any(seat.failed for seat in result)]
        else:
            self.deals += 1
        self._counted[tuple(deal)] += 1
