"""The two kinds of database address. This module is light, so that a command can ask before it loads SQL."""

from pathlib import Path
from urllib.parse import quote, unquote

from arena_server.errors import ArenaError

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
    return "postgresql://" + url.partition("://")[2].partition("?")[0].rpartition("@")[2]
