"""The `arena` command.

The modules imported here declare commands and their options. Longer work is in a `*_running.py` and longer printing in
a `*_output.py`. Those and all heavy imports are loaded inside the commands, so that `arena --help` is instant.
"""

from importlib.metadata import version
from typing import Annotated

import typer

from arena_server.cli import (
    audit,
    authoring,
    bench,
    bouts,
    data,
    drills,
    gallery,
    keys,
    ladder,
    operating,
    selfplay,
    serving,
    solving,
    studies,
)

app = typer.Typer(
    help="A gym where people and agents design games, play each other and leave training data behind.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can print local variables, and those hold secrets.
)
app.add_typer(serving.app)
app.add_typer(operating.app)
app.add_typer(gallery.app)
app.add_typer(authoring.app)
app.add_typer(solving.app)
app.add_typer(selfplay.app)
app.add_typer(ladder.app)
app.add_typer(data.app)
app.add_typer(studies.app)
app.add_typer(bench.app)
app.add_typer(drills.app)
app.add_typer(audit.app)
app.add_typer(keys.app)
app.add_typer(bouts.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"arena-server {version('arena-server')}")
        raise typer.Exit


@app.callback()
def options(
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    app(prog_name="arena")
