"""The `arena` command. Heavy imports happen inside the commands, so that `arena --help` is instant."""

import typer

from arena_server.cli import authoring, serving

app = typer.Typer(
    help="A gym where people and agents design games, play each other and leave training data behind.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can print local variables, and those hold secrets.
)
app.add_typer(serving.app)
app.add_typer(authoring.app)


def main() -> None:
    app(prog_name="arena")
