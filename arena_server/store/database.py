"""Connections, transactions and migrations."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Executable, create_engine, event, make_url, select
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from arena_server.errors import ArenaError
from arena_server.store import schema

logger = logging.getLogger(__name__)


def sqlite_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def sqlite_file(url: str) -> Path:
    try:
        parsed = make_url(url)
    except ArgumentError:
        parsed = None
    if not parsed or parsed.drivername != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise ArenaError("invalid_arguments", "The database must be a SQLite file, given as sqlite:///arena.db")
    return Path(str(parsed.database))


def store_exists(url: str) -> bool:
    """For commands that only read, and so must not leave a new file behind."""
    return sqlite_file(url).exists()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # FULL, because a move that was acknowledged must survive a power cut and not only a crash.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
    connection.create_function("lower", 1, str.lower, deterministic=True)  # SQLite's own knows only ASCII.


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        path = sqlite_file(url)
        # Parameters hold keys, seeds and states, so they stay out of error messages.
        self._engine = create_engine(
            url, hide_parameters=True, pool_size=16, max_overflow=-1, connect_args={"timeout": 30}
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite makes competing writers poll with sleeps. Queueing them here is faster and fair.
        self._writing = threading.Lock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            self._migrate()
            self._writer = self._engine.connect()
        except CommandError:
            raise ArenaError("unavailable", f"{path} was written by a newer release: upgrade arena-server.") from None
        except (OSError, DatabaseError) as error:
            raise ArenaError(
                "unavailable", f"Cannot open the database {path}: {getattr(error, 'orig', error)}"
            ) from None
        self.identity: str = self.rows(select(schema.identity))[0]["id"]

    def _migrate(self) -> None:
        with self._engine.begin() as connection:
            # The driver would not begin a transaction for DDL, and a half-run migration must roll back.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "arena_server.store:migrations")
            command.upgrade(config, "head")

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Everything in the block is on disk when it ends, or none of it is."""
        try:
            with self._writing, self._writer.begin():
                yield self._writer
        except OperationalError as error:
            logger.error("The database refused a write: %s", error.orig)
            raise ArenaError("unavailable", "The server could not save this. Nothing changed; try again.") from None

    def outside_version(self) -> int:
        """Changes when another process commits. All of our own writes use this connection, and do not count."""
        with self.transaction() as connection:
            return int(connection.exec_driver_sql("PRAGMA data_version").scalar_one())

    def write(self, statement: Executable) -> int:
        """Returns how many rows changed."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def reading(self) -> Connection:
        """For a `with` block that goes through more rows than memory should hold."""
        return self._engine.connect()

    def rows(self, query: Executable) -> list[dict[str, Any]]:
        with self.reading() as connection:
            result = connection.execute(query)
            names = list(map(str, result.keys()))  # They come as a subclass of str, which orjson refuses.
            return [dict(zip(names, row, strict=True)) for row in result]

    def row(self, query: Executable) -> dict[str, Any] | None:
        return next(iter(self.rows(query)), None)

    def close(self) -> None:
        self._writer.close()
        self._engine.dispose()
