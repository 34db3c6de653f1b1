"""Exact returns and best responses, from each terminal's chance and each seat's last sequence on the way to it."""

from typing import NamedTuple

import numpy as np

from arena_server.agents.solving.budget import unsolvable
from arena_server.agents.solving.tree import Floats, Indices, Tree, group_by


class Evaluation(NamedTuple):
    returns: list[float]
    # The sum over the seats of what each would gain by a best response to the others.
    nash_conv: float


class SequenceForm:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        reach = tree.probabilities.copy()
        last = np.tile(np.arange(tree.players, dtype=np.int32), (len(tree.kinds), 1))
        for nodes in tree.levels[1:]:
            reach[nodes] *= reach[tree.parents[nodes]]
            last[nodes] = last[tree.parents[nodes]]
            chosen = nodes[tree.edges[nodes] >= 0]
            last[chosen, tree.seat_of[tree.edges[chosen]]] = tree.edges[chosen]
        self.chance: Floats = reach[tree.terminals]
        self.last = last[tree.terminals]

        decisions = np.flatnonzero(tree.kinds >= 0)
        numbers = tree.kinds[decisions]
        leading = last[decisions, tree.seats[numbers]]
        # By information state: the seat's own sequence that leads to it.
        self.leading: Indices = np.zeros(len(tree.infostates), dtype=np.int64)
        self.leading[numbers] = leading
        if (self.leading[numbers] != leading).any():
            raise unsolvable("its information states forget what a seat did earlier")

        depths = [0] * tree.players
        for before, width in zip(self.leading.tolist(), tree.widths.tolist(), strict=True):
            depths += [depths[before] + 1] * width
        # Sequences, by how many moves the seat has then made.
        self._levels = group_by(np.array(depths))[1:]

    def realisation(self, strategy: Floats) -> Floats:
        """For each sequence, the product of its seat's own probabilities along it."""
        plan = strategy.copy()
        for sequences in self._levels:
            plan[sequences] *= plan[self.leading[self.tree.infostate_of[sequences]]]
        return plan

    def evaluate(self, strategy: Floats) -> Evaluation:
        reach = self.realisation(strategy)[self.last]
        returns = (self.chance * reach.prod(axis=1)) @ self.tree.returns
        gains = self.best_values(strategy)[: self.tree.players] - returns
        return Evaluation(returns.tolist(), float(gains.clip(min=0).sum()))

    def best_values(self, strategy: Floats) -> Floats:
        """What each sequence is worth to its seat if it then plays its best, weighted by the others' reach."""
        return self.best_totals(self.others_reach(strategy) * self.tree.returns)

    def others_reach(self, strategy: Floats) -> Floats:
        """By terminal and seat: how likely chance and the other seats are to play towards it."""
        reach = self.realisation(strategy)[self.last]
        by_seat = [self.chance * np.delete(reach, seat, axis=1).prod(axis=1) for seat in range(self.tree.players)]
        return np.stack(by_seat, axis=1)

    def best_totals(self, stakes: Floats) -> Floats:
        """For each sequence, the largest sum of its seat's `stakes`, by terminal, that the seat can go on to."""
        tree = self.tree
        values = np.zeros(tree.sequences)
        for seat in range(tree.players):
            values += np.bincount(self.last[:, seat], stakes[:, seat], tree.sequences)
        for sequences in reversed(self._levels):
            numbers, starts = np.unique(tree.infostate_of[sequences], return_index=True)
            np.add.at(values, self.leading[numbers], np.maximum.reduceat(values[sequences], starts))
        return values
