"""One file, with one writer at a time."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar, cast

from sqlalchemy import URL, ClauseElement, Connection, PoolProxiedConnection, create_engine, event
from sqlalchemy.dialects.sqlite.pysqlite import dialect
from sqlalchemy.sql.compiler import SQLCompiler

from arena_server.store.database import Database
from arena_server.store.urls import sqlite_file

T = TypeVar("T")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # FULL, because a move that was acknowledged must survive a power cut and not only a crash.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
    connection.create_function("lower", 1, str.lower, deterministic=True)  # SQLite's own knows only ASCII.


def _driver(connection: PoolProxiedConnection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.dbapi_connection)


@cache
def _compiled(statement: ClauseElement, names: tuple[str, ...]) -> tuple[str, Sequence[str]]:
    """Its text, and the names of its parameters in order. The driver gives up the GIL for each one bound by name."""
    compiled = cast(SQLCompiler, statement.compile(dialect=dialect(paramstyle="qmark"), column_keys=list(names)))
    return str(compiled), compiled.positiontup or ()


class _Write:
    def __init__(self, work: Callable[[Connection], Any]) -> None:
        self.work = work
        self.settled = False
        self.result: Any = None
        self.error: Exception | None = None


class SqliteDatabase(Database):
    """`look_up` and `repeat` go straight to the driver, since SQLAlchemy's part would be half of a move's cost."""

    looks_up_at_once = True

    _FAILURES = (*Database._FAILURES, sqlite3.OperationalError)
    _WRITE_FAILED = "The server could not save this. Nothing changed; try again."
    # The driver would not begin a transaction for DDL, and a half-run migration must roll back.
    _LOCK_FOR_MIGRATION = "BEGIN IMMEDIATE"

    def _connect(self) -> None:
        path = sqlite_file(self.url)
        # Parameters hold keys, seeds and states, so they stay out of error messages.
        self._engine = self._reader = create_engine(
            URL.create("sqlite", database=str(path)),
            hide_parameters=True,
            pool_size=32,
            max_overflow=-1,
            pool_use_lifo=True,
            connect_args={"timeout": 30},
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite makes competing writers poll with sleeps. Queueing them here is faster and fair.
        self._writing = threading.RLock()
        self._waiting: deque[_Write] = deque()
        self._idle_readers: list[PoolProxiedConnection] = []
        self._seen_version: int | None = None
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        self._migrate()
        self._writer = self._engine.connect()

    @contextmanager
    def _begin(self) -> Iterator[Connection]:
        with self._writing, self._writer.begin():
            yield self._writer

    def atomically(self, work: Callable[[Connection], T]) -> T:
        """Whoever gets the lock commits all the writes that are waiting, so they share one trip to the disk."""
        self._waiting.append(write := _Write(work))
        with self._writing:
            if not write.settled:
                self._settle([self._waiting.popleft() for _ in range(len(self._waiting))])
        if write.error:
            raise write.error
        result: T = write.result
        return result

    def _settle(self, writes: list[_Write]) -> None:
        try:
            with self.transaction() as connection:
                for write in writes:
                    write.result = write.work(connection)
        except Exception as error:
            if len(writes) == 1:
                writes[0].error = error
            else:
                for write in writes:  # One write's failure must not be another's.
                    self._settle([write])
        for write in writes:
            write.settled = True

    def look_up(self, query: ClauseElement, parameters: Mapping[str, Any]) -> dict[str, Any] | None:
        text, order = _compiled(query, ())
        with self._refusing(self._READ_FAILED):
            try:
                reader = self._idle_readers.pop()
            except IndexError:
                reader = self._engine.raw_connection()
            try:
                cursor = _driver(reader).execute(text, [parameters[name] for name in order])
                rows = cursor.fetchall()
            finally:
                self._idle_readers.append(reader)
        return dict(zip([column[0] for column in cursor.description], rows[0], strict=True)) if rows else None

    def repeat(self, connection: Connection, change: ClauseElement, rows: Sequence[Mapping[str, Any]]) -> int:
        text, order = _compiled(change, tuple(rows[0]))
        values = [[row[name] for name in order] for row in rows]
        return _driver(connection.connection).executemany(text, values).rowcount

    def reading(self) -> Connection:
        connection = super().reading()
        connection.exec_driver_sql("BEGIN")
        return connection

    def changes_elsewhere(self, seconds: float) -> Sequence[str] | None:
        time.sleep(seconds)
        # All of our own writes use this connection, and do not change what it reports.
        with self.transaction() as connection:
            seen, self._seen_version = self._seen_version, connection.exec_driver_sql("PRAGMA data_version").scalar()
        return [] if seen == self._seen_version else None

    def close(self) -> None:
        for reader in self._idle_readers:
            reader.close()
        self._writer.close()
        super().close()
