"""`arena backup` and `doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from arena_server.cli.common import (
    DatabaseOption,
    DataOption,
    JsonOption,
    ModelsOption,
    clear_errors,
    data_folder,
    database_url,
    models_file,
    print_json,
)

app = typer.Typer()


@app.command()
def backup(
    path: Annotated[Path, typer.Argument(help="A new folder.")],
    as_json: JsonOption = False,
    data: DataOption = None,
    database: DatabaseOption = None,
    models: ModelsOption = None,
) -> None:
    """Copy the store and its keys into a new data folder, while the server runs. Restore by serving that folder."""
    import shlex
    import signal

    from arena_server.operating.backup import back_up

    # A scheduler's time-out then removes the half-made copy, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with clear_errors(as_json=as_json):
        made = back_up(database_url(data, database), data_folder(data), models_file(data, models), path)
    if as_json:
        print_json({"ok": True, **asdict(made)})
        return
    counts = "{matches:,} matches, {steps:,} steps, {environments:,} games and {tables:,} tables".format(**made.rows)
    print(f"Backed up and verified {counts}.")
    print(f"{made.path} ({made.bytes / 1e6:,.1f} MB) has {', '.join(made.files)}. Keep it private.")
    if made.rows.get("game_proofs") and not any(name.startswith("keys/") for name in made.files):
        print(
            f"The store has signed proofs, but {data_folder(data)} has no keys. Name the server's folder with --data."
        )
    print(f"To restore it: arena serve --data {shlex.quote(made.path)}")
