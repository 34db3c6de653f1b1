"""`arena backup` and `doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from arena_server.cli.common import (
    FINDING,
    DatabaseOption,
    DataOption,
    JsonOption,
    ModelsOption,
    clear_errors,
    data_folder,
    database_url,
    models_file,
    print_json,
    printable,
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

    from arena_server.server.operating.backup import back_up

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


@app.command()
def doctor(
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Also visit the running server, at the address that visitors use.")
    ] = None,
    ask_models: Annotated[
        bool, typer.Option("--ask-models", help="Send each language model one short request.")
    ] = False,
    as_json: JsonOption = False,
    data: DataOption = None,
    database: DatabaseOption = None,
    models: ModelsOption = None,
) -> None:
    """Check the installation, the data and a running server, and say what to fix. Exits with 1 on a fault."""
    from arena_server.server.operating.doctor import installation
    from arena_server.server.routes.addresses import checked_origin

    lines = []
    with clear_errors(as_json=as_json):
        origin = None if server is None else checked_origin(server, "--server")
        try:
            from arena_server.data.store.urls import shown
            from arena_server.server.operating.doctor.examination import examine
        except ImportError as error:
            found = installation.check_broken(error)
        else:
            shown(url := database_url(data, database))  # It refuses a malformed address.
            found = examine(data_folder(data), url, models_file(data, models), ask_models=ask_models, server=origin)
        for line in found:
            lines.append(line)
            if not as_json:
                advice = f"\n{'':20}{line.advice}" if line.advice else ""
                print(printable(f"{line.status:<6}{line.check:<14}{line.found}{advice}"), flush=True)
    healthy = all(line.status != "fail" for line in lines)
    if as_json:
        print_json({"ok": healthy, "checks": list(map(asdict, lines))})
    raise typer.Exit(0 if healthy else FINDING)
