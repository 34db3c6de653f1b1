"""`arena solve`."""

import typer

app = typer.Typer()
