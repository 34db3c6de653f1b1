"""`arena study`."""

import typer

app = typer.Typer(name="study", help="Collect matches from participants through one link.", no_args_is_help=True)
