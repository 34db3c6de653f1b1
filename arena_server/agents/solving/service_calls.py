"""What `Solutions` has its processes run. Refusals are returned, so that they can be kept."""

from collections.abc import Callable
from typing import Any

from arena_server.agents.solving.budget import Budget, OutOfTimeError
from arena_server.agents.solving.expansion import expand
from arena_server.agents.solving.graph import Graph
from arena_server.agents.solving.policy import Policy
from arena_server.agents.solving.solve import expected_nodes, solve
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError

Document = dict[str, Any]


def _on_graph(source: str, players: int, seconds: float, work: Callable[[Graph], Document]) -> Document:
    with Worker() as worker:
        try:
            return work(Graph(JavaScriptGame.load(worker, source), players, Budget(seconds=seconds)))
        except OutOfTimeError as error:
            return {"out_of_time": error.message}
        except ArenaError as error:
            if error.code == "unavailable":
                raise
            return {"refusal": error.message}


def sample(source: str, players: int, seconds: float) -> Document:
    return _on_graph(source, players, seconds, lambda graph: {"expected_nodes": expected_nodes(graph)})


def find_policy(source: str, players: int, seconds: float, solving_seconds: float) -> Document:
    def work(graph: Graph) -> Document:
        tree = expand(graph, expected_nodes(graph))
        solution = solve(tree, Budget(seconds=solving_seconds))
        policy = Policy.of(tree.infostates, solution.strategy.tolist(), solution.report["nash_conv"])
        return {"report": solution.report, "policy": policy.document()}

    return _on_graph(source, players, seconds, work)
