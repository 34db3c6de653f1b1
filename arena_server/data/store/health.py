"""Looks at a store without creating, migrating or writing to it, whichever release wrote it."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Literal

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    FromClause,
    NullPool,
    create_engine,
    func,
    inspect,
    select,
    table,
    text,
)
from sqlalchemy.exc import DBAPIError

from arena_server.data.store import schema
from arena_server.data.store.migrations import VERSIONS, version_of
from arena_server.data.store.read_only import read_only_sqlite
from arena_server.data.store.urls import is_postgres, postgres_address, shown, sqlite_file, store_exists
from arena_server.errors import ArenaError, missing_extra, os_errors_as

_FAULTS_SHOWN = 3


class Inspection:
    """Everything that it tells comes from one snapshot."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._tables = inspect(connection).get_table_names()
        self.version = version_of(connection)

    @property
    def age(self) -> Literal["empty", "older", "current", "newer"]:
        """Of its schema, beside this release's."""
        if self.version is None:
            return "empty"
        if self.version not in VERSIONS:
            return "newer"
        return "current" if self.version == VERSIONS[-1] else "older"

    def counts(self) -> dict[str, int]:
        names = [name for name in self._tables if name != "alembic_version"]
        return {name: self._count(table(name)) for name in names}

    def faults(self) -> list[str]:
        """What is wrong with its pages, its references and its matches. Nothing here quotes a row."""
        missing = set(schema.metadata.tables if self.age == "current" else ("matches", "steps")) - set(self._tables)
        if missing:
            return [f"the table {name} is missing" for name in sorted(missing)]
        if self._connection.dialect.name == "sqlite":  # PostgreSQL has no such check built in.
            try:
                pages = self._connection.scalars(text(f"PRAGMA integrity_check({_FAULTS_SHOWN})")).all()
            except DBAPIError as error:  # The check itself stops at some damage.
                pages = [str(error.orig)]
            if pages != ["ok"]:
                return [" ".join(fault.split())[:200] for fault in pages]
            if orphans := sorted(set(self._connection.scalars(text("PRAGMA foreign_key_check")))):
                return [f"rows of {name} point at rows that are gone" for name in orphans]
        stored = select(func.count()).where(schema.steps.c.match_id == schema.matches.c.id).scalar_subquery()
        short = self._count(schema.matches, schema.matches.c.length != stored)
        return [f"the number of stored steps is wrong in {short:,} of its matches"] if short else []

    def live_matches(self) -> int:
        return self._count(schema.matches, schema.matches.c.ended_at.is_(None))

    def overdue_matches(self, due_before: float) -> int:
        return self._count(schema.matches, schema.matches.c.due_at < due_before)

    def waiting_games(self) -> int:
        game = schema.environments.c
        return self._count(schema.environments, game.submitted_revision.is_not(None), game.refusal.is_(None))

    def _count(self, source: FromClause, *wanted: ColumnElement[bool]) -> int:
        return self._connection.execute(select(func.count()).select_from(source).where(*wanted)).scalar_one()


def _engine(url: str) -> Engine:
    if not is_postgres(url):
        return create_engine("sqlite://", creator=lambda: read_only_sqlite(sqlite_file(url)), poolclass=NullPool)
    if find_spec("psycopg") is None:
        raise missing_extra("PostgreSQL", "postgres")
    address = postgres_address(url).set(drivername="postgresql+psycopg")
    engine = create_engine(address, poolclass=NullPool, connect_args={"connect_timeout": 10})
    return engine.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)


@contextmanager
def inspecting(url: str) -> Iterator[Inspection]:
    try:
        with _engine(url).connect() as connection:
            if not is_postgres(url):
                connection.exec_driver_sql("BEGIN")
            yield Inspection(connection)
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise ArenaError("unavailable", f"Cannot read the database {shown(url)}: {cause}.") from None


def require_store(url: str) -> str:
    """For a command that must not make a store where there was none. Gives the age of its schema."""
    with os_errors_as("unavailable", f"Cannot read the database {shown(url)}"):
        exists = store_exists(url)
    if exists:
        with inspecting(url) as store:
            if store.age != "empty":
                return store.age
    raise ArenaError("not_found", f"There is no store at {shown(url)}. Name it with --data or --database.")
