"""The `arena` command.

The modules imported here declare commands and their options. Longer work is in a `*_running.py` and longer printing in
a `*_output.py`. Those and all heavy imports are loaded inside the commands, so that `arena --help` is instant.
"""

import gc
from importlib.metadata import version
from typing import Annotated

import typer

from arena_server.cli import (
    analysis,
    audit,
    authoring,
    bench,
    bouts,
    data,
    gallery,
    keys,
    ladder,
    operating,
    policies,
    selfplay,
    serving,
    solving,
    studies,
)
from arena_server.garbage_collection import collect_less_often

app = typer.Typer(
    help="A gym where people and agents design games, play each other and leave training data behind.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can print local variables, and those hold secrets.
)
# In the order of `arena --help`.
_FOR_GAMES = (serving, operating, gallery, authoring, solving, policies, selfplay, ladder, data, analysis, studies)
for module in (*_FOR_GAMES, bench, audit, keys, bouts):
    app.add_typer(module.app)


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
    collect_less_often()
    try:
        app(prog_name="arena")
    finally:
        gc.freeze()  # Python would free each imported module's objects one by one, in a third of a command's time.
