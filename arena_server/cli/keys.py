"""`arena keys`."""

from typing import Any

import typer

from arena_server.cli.common import DataOption, JsonOption, clear_errors, data_folder, print_json
from arena_server.errors import ArenaError

app = typer.Typer(name="keys", help="Make, list and rotate the keys that sign proofs.", no_args_is_help=True)


def _show(jwks: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        return print_json(jwks)
    for key in jwks["keys"]:
        retired = f", retired {key['retired_at']}" if "retired_at" in key else ""
        print(f"{key['kid']}  {key['status']:<7}  made {key['created_at']}{retired}")
    return None


@app.command()
def make(data: DataOption = None, as_json: JsonOption = False) -> None:
    """Make the first key, unless there is one. Whatever signs first would make it too."""
    from arena_server.data.proofs import Keyring

    with clear_errors(as_json=as_json):
        _show(Keyring(data_folder(data)).jwks(), as_json=as_json)


@app.command("list")
def list_keys(data: DataOption = None, as_json: JsonOption = False) -> None:
    """List the public keys. With --json they are a trust set, for `arena verify --trust`."""
    from arena_server.data.proofs import Keyring

    with clear_errors(as_json=as_json):
        if not (keyring := Keyring(data_folder(data))).exists():
            raise ArenaError("not_found", f"There are no keys in {keyring.path.parent}. `arena keys make` makes one.")
        _show(keyring.jwks(), as_json=as_json)


@app.command()
def rotate(data: DataOption = None, as_json: JsonOption = False) -> None:
    """Sign with a new key from now on. The old one stays in the set, so that its proofs still verify."""
    from arena_server.data.proofs import Keyring

    with clear_errors(as_json=as_json):
        (keyring := Keyring(data_folder(data))).rotate()
        _show(keyring.jwks(), as_json=as_json)
