"""Which two entrants a league should pair next."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from arena_server.data.ratings.bradley_terry import AVERAGE, PRIOR_DEVIATION

MATCHES_PER_PAIR = 100
_SETTLED_DEVIATION = 25.0
_LOG_ODDS_PER_POINT = math.log(10) / 400


def best_pairing(
    policies: Sequence[str],
    anchors: Sequence[str],
    rows: Mapping[str, Mapping[str, Any]],
    played: Mapping[frozenset[str], int],
) -> tuple[float, str, str] | None:
    """With how much a match between them would tell. All are player ids, and `rows` are those on the ladder.

    A match tells most where its result is in doubt and the ratings are uncertain. Anchors do not play each other.
    """
    found = []
    for one, other in combinations([*policies, *anchors], 2):
        matches = played.get(frozenset((one, other)), 0)
        (rating, deviation), (other_rating, other_deviation) = _rating(rows.get(one)), _rating(rows.get(other))
        is_settled = matches and max(deviation, other_deviation) < _SETTLED_DEVIATION
        if one in policies and matches < MATCHES_PER_PAIR and not is_settled:
            variance = deviation**2 + other_deviation**2
            # As in Glicko, a gap between uncertain ratings predicts less.
            gap = (other_rating - rating) * _LOG_ODDS_PER_POINT
            chance = 1 / (1 + math.exp(gap / math.sqrt(1 + 3 * variance * (_LOG_ODDS_PER_POINT / math.pi) ** 2)))
            # Repeats of one pair say less and less about how either stands with the rest.
            found.append((chance * (1 - chance) * variance / (1 + matches), one, other))
    return max(found, default=None)


def _rating(row: Mapping[str, Any] | None) -> tuple[float, float]:
    """A cooperative game has none, so its pairs take turns."""
    return (row["rating"], row["uncertainty"]) if row and row["rating"] is not None else (AVERAGE, PRIOR_DEVIATION)
