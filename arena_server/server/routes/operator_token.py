"""The secret with which the operator reads every table's matches, and the metrics, over HTTP."""

import os
from pathlib import Path

from arena_server.disk import flush_path
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError, os_errors_as

_SHORTEST = 16

HOW_TO_MAKE_ONE = (
    "Make one with `(umask 077; openssl rand -hex 32 > operator-token)` and add `--operator-token-file operator-token`"
    ", or set ARENA_OPERATOR_TOKEN."
)


def chosen_token(file: Path | None = None) -> str | None:
    """The token in the file, or else ARENA_OPERATOR_TOKEN."""
    if file is None:
        token = os.environ.get("ARENA_OPERATOR_TOKEN", "").strip()
        return _checked(token) if token else None
    with os_errors_as("invalid_arguments", f"Cannot read {file}", HOW_TO_MAKE_ONE):
        return _checked(file.read_text("utf-8-sig", errors="replace").strip())


def operator_token(data: Path) -> str:
    """ARENA_OPERATOR_TOKEN, or else the data folder's `operator-token` file, which the first start writes."""
    return chosen_token() or _checked(_stored_token(data / "operator-token"))


def _checked(token: str) -> str:
    if len(token) < _SHORTEST or not (token.isascii() and token.isprintable()):
        rule = f"The operator token must be one line of at least {_SHORTEST} characters, all ASCII."
        raise ArenaError("invalid_arguments", f"{rule} {HOW_TO_MAKE_ONE}")
    return token


def _stored_token(path: Path) -> str:
    with os_errors_as("unavailable", f"Cannot use {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="utf-8-sig") as file:
            if token := file.read().strip():
                return token
        path.write_text((token := new_token("o")) + "\n")
        flush_path(path)
    return token
