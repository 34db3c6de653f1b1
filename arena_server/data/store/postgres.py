"""A database that several servers share. Triggers announce each commit, so no wake-up dies with a server."""

import secrets
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from importlib.util import find_spec
from typing import Any

from sqlalchemy import Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from arena_server.data.store.database import Database
from arena_server.data.store.urls import postgres_address
from arena_server.errors import missing_extra

_CONNECTIONS = 16
_TIMEOUTS = {"connect_timeout": 10, "keepalives_idle": 30}  # So that a dead host is noticed.


def _bound_transactions(connection: Any, _record: object) -> None:
    """A server that freezes in mid-move must not keep its match locked for the others."""
    connection.execute("SET idle_in_transaction_session_timeout = '15s'")
    connection.commit()


class PostgresDatabase(Database):
    _WRITE_FAILED = "The server could not tell whether this was saved. Send it again: a move is applied only once."
    _LOCK_FOR_MIGRATION = "SELECT pg_advisory_xact_lock(hashtext('arena migration'))"

    def _connect(self) -> None:
        if find_spec("psycopg") is None:
            raise missing_extra("PostgreSQL", "postgres")
        address = postgres_address(self.url).set(drivername="postgresql+psycopg")
        # The triggers put this in each notice, so that a server can pass over its own.
        self._name = f"arena-{secrets.token_hex(8)}"
        settings = {"application_name": self._name, "client_encoding": "utf8", **_TIMEOUTS}
        self._engine = create_engine(
            address, hide_parameters=True, pool_size=_CONNECTIONS, max_overflow=0, connect_args=settings
        )
        event.listen(self._engine, "connect", _bound_transactions)
        self._reader = self._engine.execution_options(isolation_level="AUTOCOMMIT")
        self._listener: Any = None
        self._migrate()

    def _begin(self) -> AbstractContextManager[Connection]:
        return self._engine.begin()

    def reading(self) -> Connection:
        connection = super().reading().execution_options(isolation_level="REPEATABLE READ")
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")  # It locks no row.
        return connection.execution_options(stream_results=True)

    def changes_elsewhere(self, seconds: float) -> Sequence[str] | None:
        import psycopg

        try:
            if self._listener is None:
                self._listen()
                return None  # Commits may have been missed while nobody listened.
            notices = [
                notice.payload.partition(" ") for notice in self._listener.notifies(timeout=seconds, stop_after=1)
            ]
            return [topic for sender, _, topic in notices if sender != self._name]
        except (psycopg.Error, DBAPIError):
            self._stop_listening()
            self._engine.dispose()  # The pooled connections are broken too.
            time.sleep(seconds)
            return []

    def close(self) -> None:
        self._stop_listening()
        super().close()

    def _listen(self) -> None:
        arguments, settings = self._engine.dialect.create_connect_args(self._engine.url)
        driver: Any = self._engine.dialect.loaded_dbapi
        self._listener = driver.connect(*arguments, autocommit=True, **(_TIMEOUTS | dict(settings)))
        self._listener.execute("LISTEN arena")

    def _stop_listening(self) -> None:
        listener, self._listener = self._listener, None
        if listener is not None:
            listener.close()
