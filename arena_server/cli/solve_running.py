"""Runs the solver or the balance report for `arena solve`, and prints the result."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arena_server.agents.solving import balance, solve
from arena_server.agents.solving.balance_summary import signed, with_interval
from arena_server.agents.solving.budget import Budget, OutOfTimeError, Progress, TooLargeError
from arena_server.agents.solving.estimate import estimate
from arena_server.agents.solving.policy_file import write_policy
from arena_server.cli.common import printable
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.move_validation import seat_count
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.state import Game
from arena_server.errors import ArenaError, os_errors_as

_METHODS = {
    "backward_induction": "backward induction",
    "best_response": "a best response to chance",
    "linear_program": "the sequence-form linear program",
    "cfr_plus": "{iterations:,} iterations of OpenSpiel's CFR+",
}

Report = dict[str, Any]


@contextmanager
def loaded(spec: GameSpec, players: int | None) -> Iterator[tuple[Game, int]]:
    with Worker() as worker:
        try:
            game = spec.load(worker)
            yield game, seat_count(game.meta, players)
        except GameError as error:
            advice = "" if spec.foreign else " `arena validate` shows how to repair it."
            raise ArenaError("game_error", f"The game is at fault: {error}.{advice}") from None


def run_balance(game: Game, players: int, seconds: float | None, progress: Progress) -> Report:
    return {"ok": True, **balance.balance(game, players, seconds or balance.SECONDS, progress)}


def run_solver(
    spec: GameSpec, game: Game, players: int, budget: Budget, target: float, *, only_cfr: bool, policy: Path | None
) -> Report:
    if policy and (policy.is_dir() or not policy.parent.is_dir()):
        raise ArenaError("invalid_arguments", f"Cannot write {policy}: give a file in a folder that exists.")
    nodes = 1.0
    try:
        if isinstance(game, JavaScriptGame):
            tree = solve.tree_of(game, players, budget)
        else:
            from arena_server.agents.solving import openspiel_tree

            openspiel_game = openspiel_tree.load(spec.source)
            nodes = openspiel_tree.estimated_nodes(openspiel_game)
            tree = openspiel_tree.tree_of(openspiel_game, nodes, budget)
        solution = solve.solve(tree, budget, target, only_cfr=only_cfr)
    except (TooLargeError, OutOfTimeError) as error:
        budget.progress("Sampling play", 0.0)
        return {**error.reply(), "players": players, "estimate": estimate(game, players, nodes)}
    if policy:
        with os_errors_as("invalid_arguments", f"Cannot write {policy}"), policy.open("wb") as file:
            write_policy(solution, file)
    return {"ok": solution.report["converged"], "players": players, **solution.report}


def print_report(report: Report) -> None:
    if "summary" in report:
        lines = list(report["summary"].values())
    else:
        lines = _estimate_lines(report) if "estimate" in report else _solution_lines(report)
    print(printable("\n".join(lines)))


def _by_seat(values: list[float]) -> str:
    return "  ".join(f"seat {seat}: {signed(value, 6)}" for seat, value in enumerate(values))


def _solution_lines(report: Report) -> list[str]:
    uniform = report["uniform"]
    lines = [
        f"Tree                {report['nodes']:,} nodes, {report['terminal_histories']:,} terminal histories",
        "Information states  " + "  ".join(f"seat {seat}: {n:,}" for seat, n in enumerate(report["infostates"])),
        f"Value               {_by_seat(report['value'])}",
        f"NashConv            {report['nash_conv']:.6f}, by {_METHODS[report['method']].format(**report)}",
        f"Uniform play        {_by_seat(uniform['value'])}, with NashConv {uniform['nash_conv']:.6f}",
    ]
    if not report["converged"]:
        advice = " A larger --seconds may get there." if report["method"] == "cfr_plus" else ""
        lines.append(f"Did not reach NashConv {report['target']:g}, so these are not an equilibrium's values.{advice}")
    if not report["unique_value"]:
        lines.append("This is not a zero-sum game of two seats, so other equilibria may pay differently.")
        if not report["converged"]:
            lines.append("CFR+ need not converge in such a game.")
    return lines


def _estimate_lines(report: Report) -> list[str]:
    sample = report["estimate"]
    size = "at least" if sample["nodes_is_lower_bound"] else "about"
    lines = [report["error"]["message"], f"Its tree has {size} {sample['nodes']:.2g} nodes, by sampling."]
    if played := sample["random"]:
        lines.append(f"Returns over {played['games']:,} random games:")
        lines += (f"  seat {seat}: {with_interval(each)}" for seat, each in enumerate(played["returns"]))
    return [*lines, "--balance measures more, for a game of any size."]
