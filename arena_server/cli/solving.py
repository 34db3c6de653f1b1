"""`arena solve`."""

from pathlib import Path
from typing import Annotated

import typer

from arena_server.agents.solving.budget import NODES, SECONDS, TARGET, Budget
from arena_server.cli.common import UNDECIDED, Commands, GameArgument, JsonOption, Storage, print_json
from arena_server.errors import ArenaError

app = Commands()


@app.command()
def solve(
    storage: Storage,
    game: GameArgument,
    players: Annotated[int | None, typer.Option(help="How many seats, for a game that allows a range.")] = None,
    target: Annotated[float, typer.Option(help="The NashConv to reach.")] = TARGET,
    seconds: Annotated[
        float | None, typer.Option(help=f"The limit on CPU time. Default: {SECONDS:g}, or 180 with --balance.")
    ] = None,
    max_nodes: Annotated[int, typer.Option(min=1, help="The largest tree to walk.")] = NODES,
    cfr: Annotated[
        bool, typer.Option("--cfr", help="Use OpenSpiel's CFR+ even where an exact method applies.")
    ] = False,
    policy: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the strategy here, as JSONL.")] = None,
    balance: Annotated[
        bool, typer.Option("--balance", help="Report on fairness, length and skill instead, for a game of any size.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Find a small game's value and an equilibrium. Exits with 2 if it is too large or the target is missed."""
    from arena_server.cli import solve_running
    from arena_server.cli.progress_bars import fraction_bar
    from arena_server.data.catalog.resolver import find_game
    from arena_server.data.exports.destination import require_other_than

    for name, value in (("--target", target), ("--seconds", seconds)):
        if value is not None and not 0 < value < float("inf"):
            raise ArenaError("invalid_arguments", f"{name} must be a number above 0.")
    if balance and (policy or cfr or (target, max_nodes) != (TARGET, NODES)):
        raise ArenaError("invalid_arguments", "--balance does not take --policy, --cfr, --target or --max-nodes.")
    if policy:
        require_other_than(policy, [Path(game)])
    spec = find_game(game, storage.url).spec
    with (
        fraction_bar(shown=not as_json) as progress,
        solve_running.loaded(spec, players) as (loaded, seats),
    ):
        if balance:
            report = solve_running.run_balance(loaded, seats, seconds, progress)
        else:
            budget = Budget(max_nodes, seconds or SECONDS, progress)
            report = solve_running.run_solver(spec, loaded, seats, budget, target, only_cfr=cfr, policy=policy)
    if as_json:
        print_json(report)
    else:
        solve_running.print_report(report)
    if not report["ok"]:
        raise typer.Exit(UNDECIDED)
