"""`arena selfplay` and `tournament`."""

import typer

app = typer.Typer()
