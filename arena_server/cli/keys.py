"""`arena keys`."""

from pathlib import Path
from typing import TYPE_CHECKING

from arena_server.cli.common import Commands, DataOption, JsonOption, data_folder, print_json
from arena_server.errors import ArenaError

if TYPE_CHECKING:
    from arena_server.data.proofs import Keyring

app = Commands(name="keys", help="Make, list and rotate the keys that sign proofs.", no_args_is_help=True)


def _keyring(data: Path | None) -> "Keyring":
    from arena_server.data.proofs import Keyring

    return Keyring(data_folder(data))


def _show(keyring: "Keyring", *, as_json: bool) -> None:
    if as_json:
        return print_json(keyring.jwks())
    for key in keyring.jwks()["keys"]:
        retired = f", retired {key['retired_at']}" if "retired_at" in key else ""
        print(f"{key['kid']}  {key['status']:<7}  made {key['created_at']}{retired}")
    return None


@app.command()
def make(data: DataOption = None, as_json: JsonOption = False) -> None:
    """Make the first key, unless there is one. Whatever signs first would make it too."""
    _show(_keyring(data), as_json=as_json)


@app.command("list")
def list_keys(data: DataOption = None, as_json: JsonOption = False) -> None:
    """List the public keys. With --json they are a trust set, for `arena verify --trust`."""
    if not (keyring := _keyring(data)).exists():
        raise ArenaError("not_found", f"There are no keys in {keyring.path.parent}. `arena keys make` makes one.")
    _show(keyring, as_json=as_json)


@app.command()
def rotate(data: DataOption = None, as_json: JsonOption = False) -> None:
    """Sign with a new key from now on. The old one stays in the set, so that its proofs still verify."""
    (keyring := _keyring(data)).rotate()
    _show(keyring, as_json=as_json)
