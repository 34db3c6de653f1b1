"""The secret with which the operator reads every table's matches over HTTP."""

import os
from pathlib import Path

from arena_server.errors import ArenaError
from arena_server.matches.tables import new_token

_SHORTEST = 16


def operator_token(data: Path) -> str:
    """ARENA_OPERATOR_TOKEN, or else the data folder's `operator-token` file, which the first start writes."""
    token = os.environ.get("ARENA_OPERATOR_TOKEN", "").strip() or _stored_token(data / "operator-token")
    if len(token) < _SHORTEST:
        raise ArenaError("invalid_arguments", f"The operator token must have at least {_SHORTEST} characters.")
    return token


def _stored_token(path: Path) -> str:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="utf-8-sig") as file:
            if token := file.read().strip():
                return token
        path.write_text((token := new_token("o")) + "\n")
    except OSError as error:
        raise ArenaError("unavailable", f"Cannot use {path}: {error.strerror}.") from None
    return token
