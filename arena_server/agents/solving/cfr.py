"""OpenSpiel's CFR+, run in C++ on the tree as a Gambit file. On a game wrapped in Python it is far slower."""

import itertools
import math
from typing import Any

import numpy as np

from arena_server.agents.solving.budget import Budget, TooLargeError
from arena_server.agents.solving.sequence_form import SequenceForm
from arena_server.agents.solving.tree import CHANCE, TERMINAL, Floats, Tree

# OpenSpiel recurses, and would overflow its stack.
_DEEPEST = 4000
_MOST_ITERATIONS = 100_000


def as_efg_game(tree: Tree) -> Any:
    import pyspiel

    if len(tree.levels) > _DEEPEST:
        raise TooLargeError(f"CFR+ cannot follow a history of more than {_DEEPEST:,} moves")
    children: list[list[int]] = [[] for _ in tree.kinds]
    for node, parent in enumerate(tree.parents.tolist()[1:], 1):
        children[parent].append(node)
    kinds, probabilities = tree.kinds.tolist(), tree.probabilities.tolist()
    returns = dict(zip(tree.terminals.tolist(), tree.returns.tolist(), strict=True))
    # Each seat's information states must count from 1. Their names hold our own numbers.
    counters = [itertools.count(1) for _ in range(tree.players)]
    numbers = [next(counters[infostate.seat]) for infostate in tree.infostates]
    seats = " ".join(f'"{seat}"' for seat in range(tree.players))
    lines, waiting = [f'EFG 2 R "Arena" {{ {seats} }}'], [0]
    while waiting:
        node = waiting.pop()
        kind, below = kinds[node], children[node]
        if kind == TERMINAL:
            lines.append(f't "" {node + 1} "" {{ {" ".join(map(repr, returns[node]))} }}')
        elif kind == CHANCE:
            outcomes = " ".join(f'"{place}" {probabilities[child]!r}' for place, child in enumerate(below))
            lines.append(f'c "" {node + 1} "" {{ {outcomes} }} 0')
        else:
            actions = " ".join(f'"{place}"' for place in range(len(below)))
            lines.append(f'p "" {tree.infostates[kind].seat + 1} {numbers[kind]} "{kind}" {{ {actions} }} 0')
        waiting += reversed(below)
    return pyspiel.load_efg_game("\n".join(lines) + "\n")


def _average_strategy(tree: Tree, solver: Any) -> Floats:
    weights = np.zeros(tree.sequences)
    # A Gambit game's information states read "<mover>-<observer>-<number>-<name>".
    for name, choices in solver.tabular_average_policy().policy_table().items():
        first = tree.infostates[int(name.rpartition("-")[2])].first_sequence
        for action, probability in choices:
            weights[first + action] = probability
    return tree.normalised(weights)


def cfr_plus(form: SequenceForm, target: float, budget: Budget) -> tuple[Floats, int]:
    """The best average strategy that was measured, and the number of iterations run."""
    import pyspiel

    best = form.tree.uniform()
    first = lowest = form.evaluate(best).nash_conv
    iterations = 0
    if lowest <= target or budget.seconds_left <= 0:
        return best, iterations
    game = as_efg_game(form.tree)
    solver = pyspiel.CFRPlusSolver(game)
    while lowest > target and budget.seconds_left > 0 and iterations < _MOST_ITERATIONS:
        budget.progress(f"CFR+, NashConv {lowest:.2g}", math.log(first / lowest) / math.log(first / target))
        measure_at = min(iterations + 4 + iterations // 16, _MOST_ITERATIONS)
        while iterations < measure_at and budget.seconds_left > 0:
            solver.evaluate_and_update_policy()
            iterations += 1
        strategy = _average_strategy(form.tree, solver)
        if (nash_conv := form.evaluate(strategy).nash_conv) < lowest:
            best, lowest = strategy, nash_conv
    return best, iterations
