"""The store, for a command that only reads. A SQLite file is left as it is, whichever release wrote it."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import NoReturn

from sqlalchemy import Connection, QueuePool, create_engine
from sqlalchemy.exc import DatabaseError

from arena_server.data.store import Store
from arena_server.data.store.database import Database
from arena_server.data.store.health import require_store
from arena_server.data.store.read_only import read_only_sqlite
from arena_server.data.store.urls import is_postgres, shown, sqlite_file, sqlite_url
from arena_server.errors import ArenaError


@contextmanager
def reading_store(url: str) -> Iterator[Store]:
    age = require_store(url)
    if age == "newer":
        raise ArenaError("unavailable", f"{shown(url)} was written by a newer release: upgrade arena-server.")
    if is_postgres(url):
        with closing(Store(url)) as store:
            yield store
    elif age == "current":
        with closing(Store(url, _ReadOnlySqlite)) as store:
            yield store
    else:
        with tempfile.TemporaryDirectory(prefix="arena-store-") as scratch:
            _copy(url, copy := Path(scratch) / "arena.db")
            with closing(Store(sqlite_url(copy))) as store:
                yield store


def open_existing(url: str, *, to_write: bool = False) -> AbstractContextManager[Store]:
    """It makes no store where there was none."""
    if not to_write:
        return reading_store(url)
    require_store(url)
    return closing(Store(url))


def _copy(url: str, target: Path) -> None:
    try:
        with closing(read_only_sqlite(sqlite_file(url))) as source, closing(sqlite3.connect(target)) as copy:
            source.backup(copy)
    except sqlite3.Error as error:
        problem = f"{shown(url)} is of an older release, and the temporary copy to upgrade could not be made ({error})."
        raise ArenaError("unavailable", f"{problem} Set TMPDIR to a folder with room for it.") from None


class _ReadOnlySqlite(Database):
    _FAILURES = (DatabaseError,)
    _READ_FAILED = "The database cannot be read. Run `arena doctor` on it."

    def _connect(self) -> None:
        self._engine = self._reader = create_engine(
            "sqlite://", creator=self._new_connection, poolclass=QueuePool, hide_parameters=True
        )

    def _new_connection(self) -> sqlite3.Connection:
        connection = read_only_sqlite(sqlite_file(self.url))
        connection.execute("PRAGMA query_only=ON")
        connection.create_function("lower", 1, str.lower, deterministic=True)
        return connection

    def reading(self) -> Connection:
        connection = super().reading()
        connection.exec_driver_sql("BEGIN")
        return connection

    def transaction(self) -> NoReturn:
        self._begin()

    def _begin(self) -> NoReturn:
        raise RuntimeError("This store was opened only for reading.")

    def changes_elsewhere(self, seconds: float) -> NoReturn:
        self._begin()
