"""`arena analyze`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from arena_server.cli.common import UNDECIDED, Commands, JsonOption, Storage, print_json
from arena_server.cli.data import Files, Games
from arena_server.data.analysis.settings import Settings
from arena_server.errors import ArenaError

app = Commands()


@app.command()
def analyze(
    storage: Storage,
    files: Files,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .parquet file with a row for each decision, a .svg plot, or a .json of it all. May repeat.",
        ),
    ] = None,
    environment: Annotated[str | None, typer.Option(metavar="ID", help="Only this game's matches.")] = None,
    blunder: Annotated[
        float | None,
        typer.Option(
            metavar="REGRET",
            help="The least regret of a blunder. Default: half the standard deviation of a return in random play.",
        ),
    ] = None,
    search: Annotated[bool, typer.Option("--search", help="Estimate even where the game can be solved.")] = False,
    simulations: Annotated[
        int, typer.Option(min=1, max=5000, help="How many each choice gets in one search.")
    ] = Settings.simulations,
    sample: Annotated[
        int, typer.Option(min=1, help="How many of each player's decisions to search, drawn at random.")
    ] = Settings.sample,
    game: Games = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files of those names.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Give each decision's regret, and each player's blunders and exploitability. Exits with 2 if none is judged."""
    from arena_server.cli import analysis_running

    if blunder is not None and not 0 < blunder < math.inf:
        raise ArenaError("invalid_arguments", "--blunder must be a number above 0.")
    targets = [path.expanduser() for path in outputs or ()]
    for path in targets:
        analysis_running.check_output(path, files, force=force)
    settings = Settings(blunder, search, simulations, sample)
    report = analysis_running.run(files, game or (), storage.url, environment, settings, shown=not as_json)
    for path in targets:
        analysis_running.write(path, report)
    if as_json:
        print_json(report)
    else:
        analysis_running.print_report(report)
    if not report["ok"]:
        raise typer.Exit(UNDECIDED)
