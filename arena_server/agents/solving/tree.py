"""A whole game tree in flat arrays. Seats that move at once choose here one after another, unseen.

A *sequence* is one action at one information state. Sequences 0 to players - 1 stand for a seat's not having moved
yet. A *strategy* is an array of every sequence's probability, for all seats at once.
"""

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena_server.agents.solving.budget import unsolvable

CHANCE = -1
TERMINAL = -2

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


class Link(NamedTuple):
    """How a node hangs from its parent: by a seat's sequence, or by chance."""

    parent: int = -1
    sequence: int = -1
    probability: float = 1.0


class Infostate(NamedTuple):
    seat: int
    key: str
    observation: Any
    actions: Sequence[str]
    first_sequence: int


class TreeBuilder:
    """A parent is added before its children, and they in the order of its actions."""

    def __init__(self, players: int) -> None:
        self.players = players
        self.infostates: list[Infostate] = []
        self.sequences = players
        self.parents = array("q")
        self.edges = array("q")
        self.probabilities = array("d")
        self.kinds = array("q")
        self.depths = array("q")
        self.returns = array("d")
        self._numbers: dict[tuple[int, str], int] = {}

    def __len__(self) -> int:
        return len(self.kinds)

    def decision(self, link: Link, seat: int, key: str, observation: Any, actions: Sequence[str]) -> list[Link]:
        number = self._numbers.setdefault((seat, key), len(self.infostates))
        if number == len(self.infostates):
            self.infostates.append(Infostate(seat, key, observation, actions, self.sequences))
            self.sequences += len(actions)
        elif actions != self.infostates[number].actions:
            raise unsolvable("one of its information states has different actions in different histories")
        node, first = self._add(link, number), self.infostates[number].first_sequence
        return [Link(node, sequence) for sequence in range(first, first + len(actions))]

    def chance(self, link: Link, probabilities: Sequence[float]) -> list[Link]:
        if len(probabilities) == 1:
            return [link]
        node = self._add(link, CHANCE)
        return [Link(node, -1, probability) for probability in probabilities]

    def terminal(self, link: Link, returns: Sequence[float]) -> None:
        self._add(link, TERMINAL)
        self.returns.extend(returns)

    def _add(self, link: Link, kind: int) -> int:
        parent, sequence, probability = link
        self.parents.append(parent)
        self.edges.append(sequence)
        self.probabilities.append(probability)
        self.kinds.append(kind)
        self.depths.append(self.depths[parent] + 1 if parent >= 0 else 0)
        return len(self.kinds) - 1


def group_by(values: Indices) -> list[Indices]:
    """The places that hold 0, those that hold 1, and so on, each in order."""
    return np.split(np.argsort(values, kind="stable"), np.cumsum(np.bincount(values))[:-1])


class Tree:
    def __init__(self, built: TreeBuilder) -> None:
        self.players = built.players
        self.infostates = built.infostates
        self.sequences = built.sequences
        # By node. A kind is CHANCE, TERMINAL or the number of an information state.
        self.parents: Indices = np.array(built.parents)
        self.edges: Indices = np.array(built.edges)
        self.probabilities: Floats = np.array(built.probabilities)
        self.kinds: Indices = np.array(built.kinds)
        self.levels = group_by(np.array(built.depths))
        # By terminal.
        self.terminals = np.flatnonzero(self.kinds == TERMINAL)
        self.returns: Floats = np.array(built.returns).reshape(-1, self.players)
        # By information state.
        self.seats = np.array([infostate.seat for infostate in self.infostates], dtype=np.int64)
        self.widths = np.array([len(infostate.actions) for infostate in self.infostates], dtype=np.int64)
        # By sequence, with -1 for the empty ones.
        numbers = np.repeat(np.arange(len(self.infostates)), self.widths)
        self.infostate_of: Indices = np.concatenate([np.full(self.players, -1), numbers])
        self.seat_of: Indices = np.concatenate([np.arange(self.players), self.seats[numbers]])

    @property
    def has_perfect_information(self) -> bool:
        return int(np.count_nonzero(self.kinds >= 0)) == len(self.infostates)

    @property
    def is_constant_sum(self) -> bool:
        return bool(np.ptp(self.returns.sum(axis=1)) <= 1e-9 * np.abs(self.returns).max())

    def normalised(self, weights: Floats) -> Floats:
        """The strategy in proportion to these weights, and uniform at an information state that has none."""
        numbers, given = self.infostate_of[self.players :], weights[self.players :]
        totals = np.bincount(numbers, given, len(self.infostates))[numbers]
        shares = np.divide(given, totals, out=1.0 / self.widths[numbers], where=totals > 0)
        return np.concatenate([np.ones(self.players), shares])

    def uniform(self) -> Floats:
        return self.normalised(np.zeros(self.sequences))

    def counts(self) -> dict[str, Any]:
        return {
            "terminal_histories": len(self.terminals),
            "infostates": np.bincount(self.seats, minlength=self.players).tolist(),
            "nodes": len(self.kinds),
            "decision_nodes": int(np.count_nonzero(self.kinds >= 0)),
            "chance_nodes": int(np.count_nonzero(self.kinds == CHANCE)),
        }
