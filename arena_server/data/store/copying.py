"""Copies a whole store into an empty one."""

from sqlalchemy import Connection, Table, delete, func, insert, select

from arena_server.data.store import schema
from arena_server.data.store.database import Database
from arena_server.data.store.urls import shown
from arena_server.errors import ArenaError

_ROWS_AT_ONCE = 500


def copy_store(source: Database, target: Database) -> dict[str, int]:
    """From one snapshot, in one transaction. Returns how many rows each table has."""
    if source.identity == target.identity:
        raise ArenaError("invalid_arguments", f"{shown(target.url)} is this store already. Copy into a new database.")
    with source.reading() as reading, target.transaction() as writing:
        if any(_count(writing, table) for table in (schema.tables, schema.matches)):
            raise ArenaError(
                "invalid_arguments", f"{shown(target.url)} has tables or matches. Copy into a new database."
            )
        # A server that was started there has left its shipped games, and every store has an identity.
        for table in reversed(schema.metadata.sorted_tables):
            writing.execute(delete(table))
        for table in schema.metadata.sorted_tables:
            query = select(table).order_by(schema.ARRIVAL_ORDER) if table is schema.matches else select(table)
            for rows in reading.execute(query).mappings().partitions(_ROWS_AT_ONCE):
                writing.execute(insert(table), [dict(row) for row in rows])
        return {table.name: _count(writing, table) for table in schema.metadata.sorted_tables}


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()
