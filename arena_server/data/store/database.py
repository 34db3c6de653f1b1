"""What the stores need of a database, whichever it is."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar, cast

from sqlalchemy import ClauseElement, Connection, Engine, Executable, select, update
from sqlalchemy.exc import DatabaseError, InternalError, OperationalError, TimeoutError  # noqa: A004

from arena_server.data.store import schema
from arena_server.data.store.migrations import VERSIONS, version_of
from arena_server.data.store.urls import shown
from arena_server.errors import ArenaError

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Database(ABC):
    # Whether `look_up` is so quick that the event loop may call it, and save the hop to a thread.
    looks_up_at_once = False
    # Why it refuses everything until it is opened again, if it does. Callers see this, so it names no path.
    lost: str | None = None

    _FAILURES: tuple[type[Exception], ...] = (InternalError, OperationalError, TimeoutError)
    _READ_FAILED = "The server could not read its database. Try again."
    _WRITE_FAILED: str
    _LOCK_FOR_MIGRATION: str
    _engine: Engine
    _reader: Engine

    def __init__(self, url: str) -> None:
        self.url = url
        self.working_since = time.time()  # When it was opened, or last failed.
        try:
            self._connect()
        except (OSError, DatabaseError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise ArenaError("unavailable", f"Cannot open the database {shown(url)}: {cause}") from None
        self.identity: str = self.rows(select(schema.identity))[0]["id"]

    @abstractmethod
    def _connect(self) -> None: ...

    @abstractmethod
    def _begin(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def changes_elsewhere(self, seconds: float) -> Sequence[str] | None:
        """Waits that long at most for other processes' commits. Gives the topics to wake, or None for all of them."""

    def check(self) -> None:
        """Raises if a restart would not find what is written now."""
        self._require_not_lost()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Everything in the block is on disk when it ends, or none of it is."""
        with self._refusing(self._WRITE_FAILED), self._begin() as connection:
            yield connection

    def atomically(self, work: Callable[[Connection], T]) -> T:
        """As `transaction`, for frequent writes. `work` may be run again, and may share its commit with others."""
        with self.transaction() as connection:
            return work(connection)

    def write(self, statement: Executable) -> int:
        """Returns how many rows changed."""
        return self.atomically(lambda connection: connection.execute(statement).rowcount)

    def reading(self) -> Connection:
        """For a `with` block that goes through more rows than memory should hold, all from one snapshot."""
        with self._refusing(self._READ_FAILED):
            return self._engine.connect()

    def rows(self, query: Executable, parameters: Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
        with self._refusing(self._READ_FAILED), self._reader.connect() as connection:
            result = connection.execute(query, parameters)
            names = list(map(str, result.keys()))  # They come as a subclass of str, which orjson refuses.
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def row(self, query: Executable, parameters: Mapping[str, Any] | None = None) -> dict[str, Any] | None:
        return next(iter(self.rows(query, parameters)), None)

    def tuples(self, query: Executable) -> list[Any]:
        return [tuple(row.values()) for row in self.rows(query)]

    def value(self, query: Executable) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.tuples(query)), None)

    def remember_url(self, url: str) -> None:
        """Where it is served, so that a command can print a link without asking a server."""
        self.write(update(schema.identity).values(url=url))

    def last_url(self) -> str | None:
        return cast(str | None, self.value(select(schema.identity.c.url)))

    def look_up(self, query: ClauseElement, parameters: Mapping[str, Any]) -> dict[str, Any] | None:
        """As `row`, for a query by key that every move makes. Build it once, and select only text and numbers."""
        return self.row(cast(Executable, query), parameters)

    def repeat(self, connection: Connection, change: ClauseElement, rows: Sequence[Mapping[str, Any]]) -> int:
        """Runs a change that every move makes, once for each row. Build it once. Returns how many rows changed."""
        return connection.execute(cast(Executable, change), rows[0] if len(rows) == 1 else rows).rowcount

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self._engine.begin() as connection:
            connection.exec_driver_sql(self._LOCK_FOR_MIGRATION)
            version = version_of(connection)
            if version not in (None, *VERSIONS):
                message = f"{shown(self.url)} was written by a newer release: upgrade arena-server."
                raise ArenaError("unavailable", message)
            if version != VERSIONS[-1]:
                from alembic import command
                from alembic.config import Config

                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", "arena_server.data.store:migrations")
                command.upgrade(config, "head")

    def _require_not_lost(self) -> None:
        if self.lost:
            raise ArenaError("unavailable", self.lost)

    @contextmanager
    def _refusing(self, message: str) -> Iterator[None]:
        self._require_not_lost()
        try:
            yield
        except self._FAILURES as error:
            self.working_since = time.time()
            logger.error("The database failed: %s", str(getattr(error, "orig", error)).partition("\n")[0])
            raise ArenaError("unavailable", message) from None


class Queries:
    """The base of each part of a `Store`."""

    def __init__(self, database: Database) -> None:
        self._database = database
