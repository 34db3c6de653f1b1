"""Bradley-Terry ratings: the strengths to expect given all the matches at once, and how sure they are."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

AVERAGE = 1500.0
PRIOR_DEVIATION = 350.0  # How far apart players are taken to be before they have played. Glicko starts from the same.
_ELO_PER_LOGIT = 400 / math.log(10)

# A match as its seats, each a player and their score. A higher score beats a lower one, by however much.
Seats = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Rating:
    player: str
    rating: float  # On the Elo scale, where 400 points are odds of ten to one.
    uncertainty: float  # One standard deviation of the distance from the average player.
    matches: int
    mean_return: float  # For each seat that the player held.


def rate(counts: Mapping[Seats, int]) -> list[Rating]:
    """From how often each result came about. The best comes first."""
    from arena_server.data.ratings.posterior import strengths

    wins: defaultdict[tuple[str, str], float] = defaultdict(float)
    matches: Counter[str] = Counter()
    seats_held: Counter[str] = Counter()
    totals: defaultdict[str, float] = defaultdict(float)
    for seats, count in sorted(counts.items()):  # Sorted, so that even the rounding is the same in any order.
        for winner, loser, weight in _wins(seats):
            wins[winner, loser] += count * weight
        for player in {player for player, _ in seats}:
            matches[player] += count
        for player, score in seats:
            seats_held[player] += count
            totals[player] += count * score

    prior = PRIOR_DEVIATION / _ELO_PER_LOGIT
    fitted = strengths(wins, prior)
    ratings = []
    for player, count in matches.items():
        strength, deviation = fitted.get(player, (0.0, prior))
        rating, uncertainty = AVERAGE + _ELO_PER_LOGIT * strength, _ELO_PER_LOGIT * deviation
        ratings.append(Rating(player, rating, uncertainty, count, totals[player] / seats_held[player]))
    return sorted(ratings, key=lambda one: (-round(one.rating, 6), one.player))


def _wins(seats: Seats) -> Iterator[tuple[str, str, float]]:
    """A match as weighted wins of one player over another. Nobody is compared with themselves."""
    ranked = sorted(seats, key=lambda seat: -seat[1])
    # Where somebody won, seats that tie were not told apart: they are partners, or all of them lost.
    pairs = [(high, low) for high, low in combinations(ranked, 2) if high[1] > low[1]]
    if pairs:
        # The pairs of one match are not independent. With this weight, the variance of the evidence between equal
        # players is what the likelihood takes it to be: 1 for two seats, 2/n for one winner, 3/(n+1) for a ranking.
        margins = (sum((score > other) - (score < other) for _, other in seats) for _, score in seats)
        weight = 2 * len(pairs) / sum(margin**2 for margin in margins)
    else:
        pairs = [(one, other) for one in seats for other in seats]
        weight = 1 / len(seats)  # A draw between two is half a win each way.
    return ((winner, loser, weight) for (winner, _), (loser, _) in pairs if winner != loser)
