"""`arena export`, `verify` and `import`."""

import typer

app = typer.Typer()
