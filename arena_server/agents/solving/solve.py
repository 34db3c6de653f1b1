"""From a game to its solution: is it small enough, what is its tree, and which method suits that."""

from dataclasses import dataclass
from typing import Any

from arena_server.agents.solving import exact, seed_use
from arena_server.agents.solving.budget import TARGET, Budget, TooLargeError, unsolvable
from arena_server.agents.solving.cfr import cfr_plus
from arena_server.agents.solving.expansion import expand
from arena_server.agents.solving.graph import Graph
from arena_server.agents.solving.sequence_form import SequenceForm
from arena_server.agents.solving.size import Beam
from arena_server.agents.solving.tree import Floats, Tree
from arena_server.engine.games.javascript import JavaScriptGame

# Each beam's width, and how far past the budget it must come. The first is rough, and stops a huge game at once.
_BEAMS = ((2, 1000), (128, 1))


@dataclass(frozen=True)
class Solution:
    form: SequenceForm
    strategy: Floats
    report: dict[str, Any]


def expected_nodes(graph: Graph) -> float:
    """Refuses a game that cannot be solved, as soon as a sample of its tree shows that."""
    graph.budget.progress("Sampling the tree", 0.0)
    if seed_use.uses_seed_argument(graph.as_written, graph.players):
        raise unsolvable(seed_use.REASON)
    nodes = 1.0
    for width, allowance in _BEAMS:
        for nodes in Beam(graph, width, merge_draws=True).sizes():
            if nodes > allowance * graph.budget.nodes:
                raise TooLargeError(f"a sample puts its tree at more than {graph.budget.nodes:,} nodes")
    return nodes


def tree_of(game: JavaScriptGame, players: int, budget: Budget) -> Tree:
    graph = Graph(game, players, budget)
    return expand(graph, expected_nodes(graph))


def _exactly(form: SequenceForm, target: float, budget: Budget) -> tuple[str, Floats | None]:
    tree = form.tree
    if tree.has_perfect_information:
        return "backward_induction", exact.backward_induction(tree)[0]
    if tree.players == 1:
        return "best_response", exact.best_play(form)
    if tree.players == 2 and tree.is_constant_sum:
        return "linear_program", exact.linear_program(form, target, budget)
    return "", None


def solve(tree: Tree, budget: Budget, target: float = TARGET, *, only_cfr: bool = False) -> Solution:
    """Whatever the method, the figures reported are measured on the strategy that it gave."""
    form = SequenceForm(tree)
    method, strategy = ("", None) if only_cfr else _exactly(form, target, budget)
    iterations = None
    if strategy is None:
        method, (strategy, iterations) = "cfr_plus", cfr_plus(form, target, budget)
    found, uniform = form.evaluate(strategy), form.evaluate(tree.uniform())
    report = {
        **tree.counts(),
        "value": found.returns,
        "nash_conv": found.nash_conv,
        "target": target,
        "converged": found.nash_conv <= target,
        # Otherwise the game may have several equilibria, with different returns.
        "unique_value": tree.players == 1 or (tree.players == 2 and tree.is_constant_sum),
        "method": method,
        "iterations": iterations,
        "uniform": {"value": uniform.returns, "nash_conv": uniform.nash_conv},
    }
    return Solution(form, strategy, report)
