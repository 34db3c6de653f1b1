"""Every entrant against every other, in every seat, over the same deals."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from arena_server.episodes.archive import COMPLETE_ENDINGS
from arena_server.errors import ArenaError
from arena_server.ratings import bradley_terry
from arena_server.selfplay.batch import Batch, Outcome
from arena_server.selfplay.summary import Mean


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
    """A deal counts only if every line-up played it out by itself, so a run that is cut short favours nobody."""

    def __init__(self, matches_per_deal: int) -> None:
        self._matches_per_deal = matches_per_deal
        self._outcomes: list[bradley_terry.Outcome] = []
        self._returns: defaultdict[str, Mean] = defaultdict(Mean)
        self.deals = 0
        self._deal: list[Outcome] = []
        self._spoilt = False

    def add(self, batch: Batch) -> None:
        for place, outcome in enumerate(batch.outcomes):
            self._deal.append(outcome)
            self._spoilt |= place in batch.with_fallbacks or outcome[-1] not in COMPLETE_ENDINGS
            if len(self._deal) == self._matches_per_deal:
                if not self._spoilt:
                    self._count(self._deal)
                self._deal, self._spoilt = [], False

    def described(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [
            {"player": one.player, "rating": one.rating, "uncertainty": one.uncertainty, "matches": one.matches}
            | self._returns[one.player].described()
            for one in bradley_terry.rate(self._outcomes)
        ]
        return sorted(rows, key=lambda row: (-round(row["rating"]), -row["mean_return"]))

    def _count(self, deal: list[Outcome]) -> None:
        self.deals += 1
        totals = defaultdict(list)
        for seats, returns, *_ in deal:
            self._outcomes.append(bradley_terry.Outcome(seats, returns))
            for name, total in zip(seats, returns, strict=True):
                totals[name].append(total)
        # One sample a deal: its luck cancels between the seats, and its matches are not independent.
        for name, earned in totals.items():
            self._returns[name].add(fmean(earned))
