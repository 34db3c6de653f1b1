"""One moment of a store that is in use, as a SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path

from arena_server.data.store import Store
from arena_server.data.store.copying import copy_store
from arena_server.data.store.health import require_store
from arena_server.data.store.read_only import read_only_sqlite
from arena_server.data.store.urls import is_postgres, shown, sqlite_file, sqlite_url
from arena_server.errors import ArenaError


def write_snapshot(url: str, target: Path) -> None:
    """It holds whatever was committed before this began, and no writer waits for it. The source is only read."""
    age = require_store(url)
    target.touch(mode=0o600, exist_ok=False)
    try:
        if is_postgres(url):
            _copy_rows(url, age, target)
        else:
            # Unlike a copy of the pages, this copies no remains of deleted matches.
            with closing(read_only_sqlite(sqlite_file(url))) as source:
                source.execute("VACUUM INTO ?", [str(target)])
    except sqlite3.Error as error:
        raise ArenaError("unavailable", f"Cannot copy {shown(url)}: {error}.") from None


def _copy_rows(url: str, age: str, target: Path) -> None:
    if age != "current":  # Opening it would migrate it, perhaps under a server that is still running.
        problem = f"{shown(url)} was written by {'an older' if age == 'older' else 'a newer'} release."
        raise ArenaError("unavailable", f"{problem} Back it up with that release, or with pg_dump.")
    with closing(Store(url)) as source, closing(Store(sqlite_url(target))) as copy:
        try:
            copy_store(source.database, copy.database)
        except ArenaError:
            problem = f"Cannot copy {shown(url)}: the disk is full, or the database went away."
            raise ArenaError("unavailable", problem) from None
    with closing(sqlite3.connect(target)) as written:
        written.execute("PRAGMA journal_mode=DELETE")  # Without a WAL, the one file holds the whole database.
