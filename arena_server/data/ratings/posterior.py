"""The mean and the width of the Bradley-Terry posterior, from its shape at the peak. Strengths are log-odds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import cg

from arena_server.data.ratings.variances import selected_inverse

Vector = NDArray[np.float64]

_MOST_STEPS = 100
_CLOSE_ENOUGH = 1e-7


def strengths(wins: Mapping[tuple[str, str], float], prior_deviation: float) -> dict[str, tuple[float, float]]:
    """Each player's strength and its standard deviation, both measured from the average of these players."""
    players = sorted({player for pair in wins for player in pair})
    if not players:
        return {}
    number = {player: place for place, player in enumerate(players)}
    columns = [number[player] for pair in wins for player in pair]
    entries = (np.tile([1.0, -1.0], len(wins)), (np.repeat(np.arange(len(wins)), 2), columns))
    posterior = _Posterior(sparse.csr_array(entries), np.array(list(wins.values())), prior_deviation**-2)
    means, variances = posterior.moments()
    # Matches say nothing of the players' common level, so every variance includes the prior's variance of it.
    deviations = np.sqrt(np.maximum(variances - prior_deviation**2 / len(players), 0))
    return {player: (float(means[place]), float(deviations[place])) for player, place in number.items()}


@dataclass(frozen=True)
class _Posterior:
    contrasts: sparse.csr_array  # A row for each pair: +1 for its winner and -1 for its loser.
    weights: Vector
    prior_precision: float

    def moments(self) -> tuple[Vector, Vector]:
        """Laplace's approximation with its first correction for skew. The peak alone understates lopsided records."""
        peak = self._peak()
        curvature = self._curvature(peak)
        covariance = selected_inverse(curvature)
        variances = covariance.diagonal()
        one, other = self.contrasts.indices.reshape(-1, 2).T
        gap_variances = variances[one] + variances[other] - 2 * covariance[one, other]
        upsets = self._upset_chances(peak)
        skew = self.weights * upsets * (1 - upsets) * (1 - 2 * upsets)
        return peak + _solve(curvature, self.contrasts.T @ (skew * gap_variances)) / 2, variances

    def _peak(self) -> Vector:
        """Newton's method. The cost is strictly convex, so there is one peak, even for a player who never lost."""
        at = np.zeros(self.contrasts.shape[1])
        for _ in range(_MOST_STEPS):
            slope = self.prior_precision * at - self.contrasts.T @ (self.weights * self._upset_chances(at))
            step = _solve(self._curvature(at), -slope)
            if np.abs(step).max() < _CLOSE_ENOUGH:
                break
            # Near the maximum, an improvement is smaller than the rounding error.
            ceiling = self._cost(at) * (1 + 1e-12)
            while self._cost(at + step) > ceiling:
                step /= 2
            at += step
        return at

    def _curvature(self, at: Vector) -> sparse.csr_array:
        upsets = self._upset_chances(at)
        evidence = self.contrasts.T @ sparse.diags_array(self.weights * upsets * (1 - upsets)) @ self.contrasts
        return sparse.csr_array(evidence + self.prior_precision * sparse.eye_array(len(at)))

    def _upset_chances(self, at: Vector) -> Vector:
        chances: Vector = np.exp(-np.logaddexp(0, self.contrasts @ at))
        return chances

    def _cost(self, at: Vector) -> float:
        return float(self.weights @ np.logaddexp(0, -(self.contrasts @ at)) + self.prior_precision * (at @ at) / 2)


def _solve(matrix: sparse.csr_array, target: Vector) -> Vector:
    solution: Vector = cg(matrix, target, rtol=1e-10, M=sparse.diags_array(1 / matrix.diagonal()))[0]
    return solution
