"""One file, with one writer at a time."""

import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, TypeVar, cast

from sqlalchemy import URL, ClauseElement, Connection, PoolProxiedConnection, create_engine, event
from sqlalchemy.dialects.sqlite.pysqlite import dialect
from sqlalchemy.exc import OperationalError
from sqlalchemy.sql.compiler import SQLCompiler

from arena_server.data.store.database import Database
from arena_server.data.store.sqlite_files import SqliteFiles
from arena_server.data.store.urls import sqlite_file
from arena_server.disk import flush_path
from arena_server.errors import ArenaError

logger = logging.getLogger(__name__)

T = TypeVar("T")

_WAL_BYTES = 4 * 2**20  # About the size at which SQLite would checkpoint.
_PRAGMAS = (
    # A move that was acknowledged must survive a power cut and not only a crash. macOS needs both for that.
    "synchronous=FULL",
    "fullfsync=ON",
    "foreign_keys=ON",
    "wal_autocheckpoint=0",  # See `_checkpoint`.
    f"journal_size_limit={_WAL_BYTES}",  # So that a longer WAL is one that needs a checkpoint.
)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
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
        path = self._path = sqlite_file(self.url).absolute()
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
        self._has_checkpointed = False
        new_folders = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        for folder in new_folders:
            with suppress(OSError):  # Not every file system can flush a folder, and SQLite does without too.
                flush_path(folder.parent)
        if not path.exists():
            path.touch(mode=0o600)
        with self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        self._migrate()
        self._writer = self._engine.connect()
        self._files = SqliteFiles(path, _driver(self._writer.connection))
        event.listen(self._engine, "do_connect", self._require_in_place)

    def _require_in_place(self, *_: object) -> None:
        """A new connection goes by the path, where it would make an empty database or open another one."""
        if not self._files.is_in_place():
            raise sqlite3.OperationalError("its file is no longer at its path")

    @contextmanager
    def _begin(self) -> Iterator[Connection]:
        with self._writing:
            self._require_not_lost()
            driver, serial = _driver(self._writer.connection), None
            with self._writer.begin():
                self._lock_for_writing()
                self._check_files()
                changes = driver.total_changes
                yield self._writer
                if driver.total_changes != changes:
                    serial = self._files.count_commit()
            self._check_files(serial)
            # This run's first checkpoint writes a serial into the database file that no earlier copy has.
            if serial is not None and (self._files.wal_bytes > _WAL_BYTES or not self._has_checkpointed):
                self._checkpoint()

    def _lock_for_writing(self) -> None:
        try:
            _driver(self._writer.connection).execute("BEGIN IMMEDIATE")
        except sqlite3.DatabaseError:
            self._check_files()
            raise

    def _checkpoint(self) -> None:
        """Copies the WAL into the database file, while nobody can commit.

        SQLite's own checkpoints run beside other processes' commits. Before 3.51.3, a commit that resets the WAL just
        as one starts makes a later one skip pages: https://sqlite.org/wal.html#walresetbug
        """
        try:
            with self._writer.begin(), closing(self._engine.raw_connection()) as other:
                self._lock_for_writing()
                self._check_files()  # The lock may have taken long to get.
                _driver(other).execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            self._has_checkpointed = True
        except (
            sqlite3.OperationalError,
            OperationalError,
        ) as error:  # The commit stands, and the next one tries again.
            logger.warning("Could not checkpoint the database: %s", error)

    def check(self) -> None:
        with self._refusing(self._READ_FAILED):
            if self._writing.acquire(blocking=False):  # Otherwise a write is under way, and checks for itself.
                try:
                    self._check_files()
                finally:
                    self._writing.release()

    def _check_files(self, committed: int | None = None) -> None:
        if not self.lost and (fate := self._files.check(committed)):
            self.lost = f"The server's database was {fate} while it ran, so it can save nothing. Restart the server."
            logger.error("%s It was at %s.", self.lost, self._path)
        self._require_not_lost()

    def atomically(self, work: Callable[[Connection], T]) -> T:
        """Group commit: the thread that gets the lock commits all waiting writes with one flush."""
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
        with self._refusing(self._READ_FAILED), self._writing:
            self._check_files()
            (version,) = _driver(self._writer.connection).execute("PRAGMA data_version").fetchone()
        seen, self._seen_version = self._seen_version, version
        return [] if seen == version else None

    def close(self) -> None:
        if self._writer.closed:
            return
        with suppress(ArenaError):
            self.check()
        # The last connection to close checkpoints and deletes the WAL, unless it is the read-only one.
        if not self.lost:
            self._files.close()
        for reader in self._idle_readers:
            reader.close()
        self._writer.close()
        super().close()
        self._files.close()
