"""`arena backup` and `doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from arena_server.cli.common import FINDING, Commands, JsonOption, ModelsOption, Storage, print_json, printable

app = Commands()


@app.command()
def backup(
    storage: Storage,
    path: Annotated[Path, typer.Argument(help="A new folder.")],
    as_json: JsonOption = False,
    models: ModelsOption = None,
) -> None:
    """Copy the store and its keys into a new data folder, while the server runs. Restore by serving that folder."""
    import shlex
    import signal

    from arena_server.server.operating.backup import back_up

    # A scheduler's time-out then removes the half-made copy, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    made = back_up(storage.url, storage.folder, storage.models_file(models), path)
    if as_json:
        print_json({"ok": True, **asdict(made)})
        return
    counts = "{matches:,} matches, {steps:,} steps, {environments:,} games and {tables:,} tables".format(**made.rows)
    print(f"Backed up and verified {counts}.")
    print(f"{made.path} ({made.bytes / 1e6:,.1f} MB) has {', '.join(made.files)}. Keep it private.")
    if made.rows.get("game_proofs") and not any(name.startswith("keys/") for name in made.files):
        print(f"The store has signed proofs, but {storage.folder} has no keys. Name the server's folder with --data.")
    print(f"To restore it: arena serve --data {shlex.quote(made.path)}")


@app.command()
def doctor(
    storage: Storage,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Also visit the running server, at the address that visitors use.")
    ] = None,
    ask_models: Annotated[
        bool, typer.Option("--ask-models", help="Send each language model one short request.")
    ] = False,
    as_json: JsonOption = False,
    models: ModelsOption = None,
) -> None:
    """Check the installation, the data and a running server, and say what to fix. Exits with 1 on a fault."""
    from arena_server.server.operating.doctor import installation
    from arena_server.server.routes.addresses import checked_origin

    lines = []
    origin = None if server is None else checked_origin(server, "--server")
    try:
        from arena_server.data.store.urls import shown
        from arena_server.server.operating.doctor.examination import examine
    except ImportError as error:
        found = installation.check_broken(error)
    else:
        shown(url := storage.url)  # It refuses a malformed address.
        found = examine(storage.folder, url, storage.models_file(models), ask_models=ask_models, server=origin)
    for line in found:
        lines.append(line)
        if not as_json:
            advice = f"\n{'':20}{line.advice}" if line.advice else ""
            print(printable(f"{line.status:<6}{line.check:<14}{line.found}{advice}"), flush=True)
    healthy = all(line.status != "fail" for line in lines)
    if as_json:
        print_json({"ok": healthy, "checks": list(map(asdict, lines))})
    raise typer.Exit(0 if healthy else FINDING)
