"""Methods that give an exact equilibrium, each for one kind of game."""

from functools import partial
from typing import Any

import numpy as np

from arena_server.agents.solving.budget import Budget
from arena_server.agents.solving.sequence_form import SequenceForm
from arena_server.agents.solving.tree import Floats, Indices, Tree
from arena_server.engine.processes.cpu_budget import CpuBudget

_TIE = 1e-12
# The weight of a plan's return against random play. It is small enough only to choose between equilibria.
_RANDOM_PLAY_WEIGHT = 1e-5
_LP_NOISE = 1e-10


def _are_best(values: Floats, groups: Indices) -> Floats:
    _, places = np.unique(groups, return_inverse=True)
    best = np.full(len(values), -np.inf)
    np.maximum.at(best, places, values)
    tied = values >= best[places] - _TIE * np.abs(best[places])
    shares: Floats = tied / np.bincount(places, tied)[places]
    return shares


def backward_induction(tree: Tree) -> tuple[Floats, Floats]:
    """For perfect information: the strategy, and each node's returns. Equally good moves are equally likely."""
    values = np.zeros((len(tree.kinds), tree.players))
    values[tree.terminals] = tree.returns
    strategy = np.ones(tree.sequences)
    weights = tree.probabilities.copy()
    for nodes in reversed(tree.levels[1:]):
        chosen = nodes[tree.edges[nodes] >= 0]
        sequences = tree.edges[chosen]
        strategy[sequences] = weights[chosen] = _are_best(values[chosen, tree.seat_of[sequences]], tree.parents[chosen])
        np.add.at(values, tree.parents[nodes], values[nodes] * weights[nodes, None])
    return strategy, values


def best_play(form: SequenceForm) -> Floats:
    """For a game of one seat."""
    values = form.best_values(form.tree.uniform())
    return np.concatenate([[1.0], _are_best(values[1:], form.tree.infostate_of[1:])])


def linear_program(form: SequenceForm, target: float, budget: Budget) -> Floats | None:
    """For two seats whose returns have a constant sum. None if HiGHS does not finish."""
    strategy = _both_plans(form, _RANDOM_PLAY_WEIGHT, budget)
    if strategy is None or form.evaluate(strategy).nash_conv <= target:
        return strategy
    # Where stakes differ by orders of magnitude, even that weight can buy a plan out of equilibrium.
    plain = _both_plans(form, 0.0, budget)
    return strategy if plain is None else plain


def _both_plans(form: SequenceForm, weight: float, budget: Budget) -> Floats | None:
    plans = np.zeros(form.tree.sequences)
    for seat in (0, 1):
        budget.progress("Solving the linear program", seat / 2)
        # The rest of the time is for the other seat, and for CFR+ if this fails.
        plan = _safest_plan(form, seat, weight, budget.seconds_left / (3 - seat))
        if plan is None:
            return None
        plans[form.tree.seat_of == seat] = plan
    return form.tree.normalised(np.where(plans > _LP_NOISE, plans, 0.0))


def _flow(form: SequenceForm, seat: int) -> Any:
    """Row 0 is the empty sequence. Each other row is an information state's sequences less the one that leads there."""
    from scipy import sparse

    tree = form.tree
    numbers, sequences = np.flatnonzero(tree.seats == seat), np.flatnonzero(tree.seat_of == seat)
    rows = np.searchsorted(numbers, tree.infostate_of[sequences], side="right")
    shape = (len(numbers) + 1, len(sequences))
    leaving = sparse.coo_array((np.ones(len(sequences)), (rows, np.arange(len(sequences)))), shape)
    entries = (np.arange(1, shape[0]), np.searchsorted(sequences, form.leading[numbers]))
    return leaving - sparse.coo_array((np.ones(len(numbers)), entries), shape)


def _safest_plan(form: SequenceForm, seat: int, weight: float, seconds: float) -> Floats | None:
    """The variables are the seat's realisation plan, and a bound on its return at each of the other's decisions."""
    from scipy import optimize, sparse

    tree, other = form.tree, 1 - seat
    own, theirs = (np.flatnonzero(tree.seat_of == each) for each in (seat, other))
    stakes = form.chance * tree.returns[:, seat]
    entries = (np.searchsorted(theirs, form.last[:, other]), np.searchsorted(own, form.last[:, seat]))
    payoffs = sparse.csr_array((stakes / (np.abs(stakes).max() or 1.0), entries), (len(theirs), len(own)))
    own_flow, their_flow = _flow(form, seat), _flow(form, other)
    bounds = their_flow.shape[0]
    # An equilibrium alone may hand back what the other seat's mistake gave away.
    against_random = form.realisation(tree.uniform())[theirs] @ payoffs
    solve = partial(
        optimize.linprog,
        -np.concatenate([weight * against_random, np.eye(1, bounds)[0]]),
        A_ub=sparse.hstack([-payoffs, their_flow.T]),
        b_ub=np.zeros(len(theirs)),
        A_eq=sparse.hstack([own_flow, sparse.coo_array((own_flow.shape[0], bounds))]),
        b_eq=np.eye(1, own_flow.shape[0])[0],
        bounds=[(0, None)] * len(own) + [(None, None)] * bounds,
    )
    cpu, wall_seconds = CpuBudget(seconds), max(seconds, 0.0)
    # HiGHS counts wall time, so on a busy machine it can stop with most of the CPU time unused.
    while (found := solve(options={"time_limit": wall_seconds})).status == 1 and cpu.seconds_left > seconds / 2 > 0:
        wall_seconds *= 4
    return np.asarray(found.x[: len(own)]) if found.success else None
