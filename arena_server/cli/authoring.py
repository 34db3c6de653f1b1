"""`arena new`, `validate`, `trace`, `publish` and `withdraw`."""

import json
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from arena_server import assets
from arena_server.cli.common import (
    FINDING,
    UNDECIDED,
    DatabaseOption,
    DataOption,
    GameArgument,
    JsonOption,
    clear_errors,
    data_folder,
    database_url,
    print_json,
)
from arena_server.errors import ArenaError

app = typer.Typer()

SourceArgument = Annotated[str, typer.Argument(metavar="GAME", help="A .js file, or a game's id such as kuhn_poker.")]


@app.command()
def new(file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("my_game.js")) -> None:
    """Write a starter game: a small hidden-information game that passes every check."""
    path = file if file.suffix else file.with_suffix(".js")
    with clear_errors():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as created:
                created.write(assets.STARTER.read_text("utf-8"))
        except OSError as error:
            raise ArenaError("invalid_arguments", f"Cannot create {path}: {error.strerror}.") from None
    print(f"Wrote {path}.\nCheck it:  arena validate {path}\nPlay it:   arena serve --watch {path.parent}")


@app.command()
def validate(
    game: SourceArgument,
    quick: Annotated[bool, typer.Option("--quick", help="A smaller sample than publishing needs.")] = False,
    as_json: JsonOption = False,
    data: DataOption = None,
    database: DatabaseOption = None,
) -> None:
    """Run checks V0 to V8. Exits with 1 if one fails, and with 2 if one could not finish."""
    from arena_server.cli import publish_running, validate_running

    with clear_errors(as_json=as_json):
        source = publish_running.find_source(game, database_url(data, database))
        report = validate_running.run_checks(source, "quick" if quick else "full", show_progress=not as_json)
    if as_json:
        print_json(report)
    else:
        validate_running.print_report(report, game)
    failed = any(check["status"] == "fail" for check in report["checks"])
    raise typer.Exit(0 if report["ok"] else FINDING if failed else UNDECIDED)


@app.command()
def trace(
    game: GameArgument,
    seed: Annotated[str, typer.Option(help="Any text, or a seed from a report or an export.")] = "0",
    actions: Annotated[
        str,
        typer.Option(help="The moves to play first, as a JSON list or with commas between. Play goes on at random."),
    ] = "",
    draws: Annotated[
        str, typer.Option(help="From a report: a JSON list of \\[turn, place, value], in place of the seed's draws.")
    ] = "[]",
    players: Annotated[int | None, typer.Option(help="How many seats, for a game that allows a range.")] = None,
    as_json: JsonOption = False,
    data: DataOption = None,
    database: DatabaseOption = None,
) -> None:
    """Show each step's state, views, reveals and log, to the end or the first fault. Exits with 1 on a fault."""
    from arena_server.cli import trace_running
    from arena_server.data.catalog.resolver import find_game

    with clear_errors(as_json=as_json):
        spec = find_game(game, database_url(data, database)).spec
        found = trace_running.whole_trace(spec, seed, _parse_actions(actions), players, _parse_json("--draws", draws))
    if as_json:
        print_json(found)
    else:
        trace_running.print_trace(found)
    raise typer.Exit(FINDING if found["fault"] else 0)


def _parse_actions(text: str) -> list[Any]:
    if not text.lstrip().startswith("["):
        # A comma inside brackets is part of an action, as in x(0,1).
        return [action.strip() for action in re.split(r",(?![^(]*\))", text) if action.strip()]
    return list(_parse_json("--actions", text))


def _parse_json(option: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ArenaError("invalid_arguments", f"{option} is not a JSON list: {error}") from None


@app.command()
def publish(
    game: Annotated[str, typer.Argument(metavar="GAME", help="A .js file, or the id of a draft or a withdrawn game.")],
    yes: Annotated[bool, typer.Option("--yes", help="Confirm without being asked.")] = False,
    data: DataOption = None,
    database: DatabaseOption = None,
) -> None:
    """Check a game, show its reveals and who sees what, and on your confirmation put it in the gallery."""
    from arena_server.cli import publish_running, validate_running
    from arena_server.server.authoring.publishing import require_passed

    with clear_errors():
        url = database_url(data, database)
        source = publish_running.find_source(game, url)
        report = validate_running.run_checks(source, "full", show_progress=True)
        validate_running.print_report(report, game)
        require_passed(report)
        if not (yes or confirmed(f"Publish this code ({report['code_hash'][:12]})?")):
            raise ArenaError("forbidden", "Not confirmed, so nothing was published. --yes confirms without asking.")
        edition = publish_running.publish(game, source, report, url, data_folder(data))
    print(f"Published {edition.id}, revision {edition.number}. Its page is /games/{edition.id} on your server.")


def confirmed(question: str) -> bool:
    print(f"{question} [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@app.command()
def withdraw(
    environment: Annotated[str, typer.Argument(metavar="ID", help="A published game's id.")],
    data: DataOption = None,
    database: DatabaseOption = None,
) -> None:
    """Take a game out of the gallery. Its matches go on and still replay."""
    from arena_server.cli import publish_running

    with clear_errors():
        publish_running.withdraw(environment, database_url(data, database))
    print(f"Withdrew {environment}. `arena publish {environment}` brings it back.")
