"""Expands a JavaScript game into its tree, one turn at a time, so that each turn's calls can be batched."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from arena_server.agents.solving.graph import Edge, Graph, Outcome
from arena_server.agents.solving.tree import Link, Tree, TreeBuilder
from arena_server.engine.information_state import InfoState
from arena_server.engine.state import Move, reached_max_steps

_VISITS_AT_ONCE = 2000


class _Visit(NamedTuple):
    """A history that has reached a state, with what the seats knew before the move that led there."""

    link: Link
    state: str
    outcome: Outcome
    returns: tuple[float, ...]
    info_states: list[InfoState]
    move: Move


class _Expansion:
    def __init__(self, graph: Graph) -> None:
        self.tree = TreeBuilder(graph.players)
        self.following: list[_Visit] = []
        self._graph = graph
        self._meta = graph.game.meta

    def open(self) -> None:
        self._graph.resolve([None])
        self._branch(Link(), None, (0.0,) * self._graph.players, [], turn=0)

    def visit(self, visits: list[_Visit], turn: int) -> None:
        graph = self._graph
        graph.add_views(visit.state for visit in visits)
        # Before the moves are listed, since a few seats that move at once can have billions.
        graph.budget.check_nodes(len(self.tree) + sum(graph.move_count(visit.state) for visit in visits))
        moves = {state: graph.moves(state) for state in dict.fromkeys(visit.state for visit in visits)}
        graph.resolve((state, move) for state, listed in moves.items() for move in listed)
        for visit in visits:
            info_states = self._info_states(visit, turn)
            links = [visit.link]
            for seat in graph.positions[visit.state].movers:
                key, view = info_states[seat].key, info_states[seat].view
                links = [
                    below
                    for link in links
                    for below in self.tree.decision(link, seat, key, view.observation, view.legal_actions)
                ]
            for link, move in zip(links, moves[visit.state], strict=True):
                self._branch(link, (visit.state, move), visit.returns, info_states, turn + 1)

    def _info_states(self, visit: _Visit, turn: int) -> list[InfoState]:
        position = self._graph.position(visit.outcome, turn)
        if not turn:
            return [InfoState.opening(self._meta, position, seat) for seat in range(self._graph.players)]
        return [info_state.after(self._meta, visit.move, position) for info_state in visit.info_states]

    def _branch(
        self, link: Link, edge: Edge, before: tuple[float, ...], info_states: list[InfoState], turn: int
    ) -> None:
        outcomes = self._graph.outcomes[edge]
        links = self.tree.chance(link, [outcome.probability for outcome in outcomes])
        for below, outcome in zip(links, outcomes, strict=True):
            returns = tuple(map(float.__add__, before, outcome.rewards)) if any(outcome.rewards) else before
            if outcome.state is None or reached_max_steps(self._meta, turn):
                self.tree.terminal(below, returns)
            else:
                move = edge[1] if edge else ""
                self.following.append(_Visit(below, outcome.state, outcome, returns, info_states, move))
        self._graph.budget.check_nodes(len(self.tree) + len(self.following))


@contextmanager
def collector_paused() -> Iterator[None]:
    """A tree is millions of objects and no cycles. Searching them for cycles again and again doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def expand(graph: Graph, expected_nodes: float) -> Tree:
    """`expected_nodes` is only for showing progress."""
    expansion = _Expansion(graph)
    expansion.open()
    turn = 0
    while visits := expansion.following:
        expansion.following = []
        for start in range(0, len(visits), _VISITS_AT_ONCE):
            graph.budget.check_time()
            graph.budget.progress("Walking the tree", min(1.0, len(expansion.tree) / expected_nodes))
            expansion.visit(visits[start : start + _VISITS_AT_ONCE], turn)
        turn += 1
    return Tree(expansion.tree)
