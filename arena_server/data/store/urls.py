"""The two kinds of database address. This module is light, so that a command can ask before it loads SQL."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from arena_server.errors import ArenaError

if TYPE_CHECKING:
    from sqlalchemy import URL

_SQLITE = "sqlite:///"
_POSTGRES = ("postgresql://", "postgres://", "postgresql+psycopg://")


def is_postgres(url: str) -> bool:
    return url.startswith(_POSTGRES)


def sqlite_url(path: Path) -> str:
    return _SQLITE + quote(str(path), safe="/ ")


def sqlite_file(url: str) -> Path:
    name = unquote(url.removeprefix(_SQLITE).partition("?")[0]) if url.startswith(_SQLITE) else ""
    if name in ("", ":memory:"):
        forms = "sqlite:///arena.db or postgresql://user@host/arena"
        raise ArenaError("invalid_arguments", f"Give the database as {forms}")
    return Path(name)


def store_exists(url: str) -> bool:
    """For commands that only read, and so must not leave a new file behind."""
    return is_postgres(url) or sqlite_file(url).exists()


def shown(url: str) -> str:
    """For messages. A password can be in the user's part or in the query."""
    if not is_postgres(url):
        return str(sqlite_file(url))
    address = postgres_address(url)
    return f"postgresql://{address.host or ''}{f':{address.port}' if address.port else ''}/{address.database or ''}"


def postgres_address(url: str) -> "URL":
    from sqlalchemy import exc, make_url

    with suppress(exc.ArgumentError, ValueError):
        address = make_url(url)
        if "@" not in f"{address.host}{address.database}":  # Otherwise the end of a password was taken for these.
            return address
    form = "postgresql://user:password@host:port/name, with %40 for an @ in the password"
    raise ArenaError("invalid_arguments", f"Give the database as {form}.")
