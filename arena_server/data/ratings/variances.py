"""The inverse of a sparse, symmetric, positive definite matrix, exactly, but only where the matrix has entries.

Most players have met only a few others. They are eliminated one by one, the well-connected rest is inverted as a dense
matrix, and Takahashi's recurrence works back through those that were eliminated. SciPy has no selected inversion.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

_FEW_NEIGHBOURS = 12

Row = dict[int, float]


def selected_inverse(matrix: sparse.csr_array) -> sparse.csr_array:
    columns, values = matrix.indices.tolist(), matrix.data.tolist()
    spans = enumerate(pairwise(matrix.indptr.tolist()))
    rows = {node: dict(zip(columns[start:end], values[start:end], strict=True)) for node, (start, end) in spans}
    eliminated = _eliminate(rows)
    place = {node: number for number, node in enumerate(rows)}
    core = _dense_inverse(rows, place)
    known: dict[tuple[int, int], float] = {}

    def entry(one: int, other: int) -> float:
        low, high = min(one, other), max(one, other)
        return float(core[place[low], place[high]]) if low in place and high in place else known[low, high]

    for node, pivot, factors in reversed(eliminated):
        for other in factors:
            value = -sum(factor * entry(neighbour, other) for neighbour, factor in factors.items())
            known[min(node, other), max(node, other)] = value
        known[node, node] = 1 / pivot - sum(factor * entry(neighbour, node) for neighbour, factor in factors.items())
    entries = list(map(entry, matrix.tocoo().row.tolist(), columns))
    return sparse.csr_array((entries, matrix.indices, matrix.indptr), matrix.shape)


def _eliminate(rows: dict[int, Row]) -> list[tuple[int, float, Row]]:
    """Leaves the Schur complement in `rows`. Returns each node that went, its pivot, and its row over the pivot."""
    eliminated = []
    # Nodes of the lowest degree are eliminated first, which adds the fewest links.
    for most in range(1, _FEW_NEIGHBOURS + 1):
        for node in list(rows):
            if len(rows[node]) - 1 > most:
                continue
            row = rows.pop(node)
            pivot = row.pop(node)
            factors = {neighbour: value / pivot for neighbour, value in row.items()}
            for neighbour, value in row.items():
                theirs = rows[neighbour]
                del theirs[node]
                for other, factor in factors.items():
                    theirs[other] = theirs.get(other, 0.0) - value * factor
            eliminated.append((node, pivot, factors))
    return eliminated


def _dense_inverse(rows: dict[int, Row], place: dict[int, int]) -> NDArray[np.float64]:
    """Only the upper triangle is filled in."""
    dense = np.zeros((len(rows), len(rows)), order="F")
    for node, row in rows.items():
        dense[[place[other] for other in row], place[node]] = list(row.values())
    if rows:
        factor, _ = lapack.dpotrf(dense, overwrite_a=True)
        dense, _ = lapack.dpotri(factor, overwrite_c=True)
    return dense
