"""Estimates a tree's size without walking it: Knuth's method, with a beam that is resampled at every turn."""

import random
from collections import defaultdict
from collections.abc import Iterator

from arena_server.agents.solving.graph import WAYS_PER_CALL, Edge, Graph, ways_of
from arena_server.engine import seeds
from arena_server.engine.inputs import random_move

# An estimate stops growing here, well before a float would overflow.
LARGEST_ESTIMATE = 1e250
# How many calls are spent on learning which draws give the same outcome.
_CALLS_FOR_MERGING = 10_000


class Beam:
    """Each state and move that is followed has a weight: the number of histories that it stands for."""

    def __init__(self, graph: Graph, width: int, *, merge_draws: bool) -> None:
        self._graph = graph
        self._width = width
        self._merge_draws = merge_draws
        self._chooser = random.Random(0)
        self._ways_followed = 0
        self._outcomes_found = 0

    def sizes(self) -> Iterator[float]:
        """The estimated number of nodes down to each turn. The last is the whole tree's."""
        edges: dict[Edge, float] = {None: 1.0}
        nodes = 0.0
        for _turn in range(self._graph.game.meta.max_steps + 1):
            states: defaultdict[str, float] = defaultdict(float)
            for weight, (outcomes, reached) in zip(edges.values(), self._follow(list(edges)), strict=True):
                nodes += weight * (outcomes + (outcomes > 1))
                for state in filter(None, reached):
                    states[state] += weight * outcomes / len(reached)
            yield min(nodes, LARGEST_ESTIMATE)
            if not states or nodes >= LARGEST_ESTIMATE:
                return
            kept = self._thinned(states)
            self._graph.add_views(kept)
            nodes += sum(weight * self._later_movers_nodes(state) for state, weight in kept.items())
            edges = self._moves(kept)

    def _follow(self, edges: list[Edge]) -> Iterator[tuple[float, list[str | None]]]:
        """For each edge, how many outcomes it has and the states of some."""
        graph = self._graph
        calls = [graph.call(edge, seeds.chosen_seed(self._chooser.getrandbits(64))) for edge in edges]
        for edge, result in zip(edges, graph.run(calls), strict=True):
            ways, reached = ways_of(result), [graph.outcome(1.0, result.state, result.value).state]
            if ways == 1 or not self._merge_draws:
                yield min(ways, LARGEST_ESTIMATE), reached
            elif edge is None or ways > WAYS_PER_CALL or self._ways_followed < _CALLS_FOR_MERGING:
                before = graph.calls
                graph.resolve([edge])
                outcomes = graph.outcomes[edge]
                if edge is not None:
                    self._ways_followed += graph.calls - before
                    self._outcomes_found += len(outcomes)
                yield len(outcomes), [outcome.state for outcome in outcomes]
            else:
                yield max(1.0, ways * self._outcomes_found / self._ways_followed), reached

    def _picks(self, weights: dict[str, float]) -> Iterator[tuple[str, float]]:
        """A beam's width of states, in proportion to their weights, each with an equal share of the whole."""
        share = sum(weights.values()) / self._width
        owed = self._chooser.random()
        for state, weight in weights.items():
            owed += weight / share
            while owed >= 1:
                owed -= 1
                yield state, share

    def _thinned(self, states: dict[str, float]) -> dict[str, float]:
        if len(states) <= self._width:
            return states
        kept: defaultdict[str, float] = defaultdict(float)
        for state, share in self._picks(states):
            kept[state] += share
        return kept

    def _moves(self, states: dict[str, float]) -> dict[Edge, float]:
        graph = self._graph
        counts = {state: graph.move_count(state) for state in states}
        if sum(counts.values()) <= self._width:
            return {(state, move): weight for state, weight in states.items() for move in graph.moves(state)}
        edges: defaultdict[Edge, float] = defaultdict(float)
        for state, share in self._picks({state: weight * counts[state] for state, weight in states.items()}):
            move = random_move(graph.game, graph.positions[state], self._chooser)
            edges[state, move] += share
        return edges

    def _later_movers_nodes(self, state: str) -> int:
        position, nodes, width = self._graph.positions[state], 0, 1
        for seat in position.movers[:-1]:
            width *= len(position.legal_actions[seat])
            nodes += width
        return nodes
