"""What each action is worth to a seat that knows only its information state, when all then play the solution."""

import numpy as np

from arena_server.agents.solving import exact
from arena_server.agents.solving.solve import Solution
from arena_server.agents.solving.tree import Floats, Tree

# As a share of the largest return. Closer values differ only by the solver's rounding.
_TIE = 1e-7
# CFR+ averages in its first iterations, so it keeps a trace of every action that it has given up.
_CFR_TRACE = 1e-3


def action_values(solution: Solution) -> Floats:
    """By sequence, the seat's expected return from the whole match. NaN where the solution never leads."""
    tree = solution.form.tree
    values = _with_perfect_information(tree) if tree.has_perfect_information else _with_beliefs(solution)
    scale = np.abs(tree.returns).max() or 1.0
    chosen = np.round(values[tree.players :] / scale, 12) * scale + 0.0
    best = np.repeat(np.maximum.reduceat(chosen, np.cumsum(tree.widths) - tree.widths), tree.widths)
    values[tree.players :] = np.where(best - chosen < _TIE * scale, best, chosen)
    return values


def _with_perfect_information(tree: Tree) -> Floats:
    """Backward induction solves every position, however it arose."""
    _, by_node = exact.backward_induction(tree)
    nodes, values = np.flatnonzero(tree.edges >= 0), np.zeros(tree.sequences)
    values[tree.edges[nodes]] = by_node[nodes, tree.seat_of[tree.edges[nodes]]]
    return values


def _with_beliefs(solution: Solution) -> Floats:
    """What a seat should believe follows from how the others play, so it is undefined where they would never lead.

    A solution leaves a seat's play open after a move that it would not make. There the seat is taken to play its best,
    or that move would be charged with later mistakes that nobody made.
    """
    form, strategy = solution.form, solution.strategy
    trace = _CFR_TRACE if solution.report["method"] == "cfr_plus" else 0.0
    intended = form.tree.normalised(np.where(strategy > trace, strategy, 0.0))
    is_reached = form.best_totals(form.others_reach(intended)) > 0
    reach = form.best_totals(form.others_reach(strategy))
    values: Floats = np.divide(form.best_values(strategy), reach, out=np.full(len(reach), np.nan), where=is_reached)
    return values
