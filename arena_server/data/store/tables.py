"""Rows for tables: one person's page and their agent."""

from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, Literal

from sqlalchemy import Select, bindparam, func, insert, or_, select, update

from arena_server.data.store.database import Queries
from arena_server.data.store.schema import attendance, tables

Screen = Literal["gallery", "environment", "match", "data", "audit"]


@dataclass(frozen=True)
class Table:
    id: str
    agent_key: str
    page_token: str
    export_token: str
    created_at: float
    visited_at: float
    person_hash: str | None = None
    screen: Screen = "gallery"
    environment_id: str | None = None
    match_id: str | None = None
    agent_draft_id: str | None = None  # The game that the agent last read, opened or wrote to.
    agent_match_id: str | None = None
    seats_taken: int = 0
    # Each role's latest request that the tabs show something, as JSON.
    shown_by_person: str | None = None
    shown_by_agent: str | None = None


_COUNT_SEAT = (
    update(tables)
    .where(tables.c.id == bindparam("table"))
    .values(seats_taken=tables.c.seats_taken + 1)
    .returning(tables.c.seats_taken)
)


@cache
def _by(field: str) -> Select[Any]:
    return select(tables).where(tables.c[field] == bindparam("value"))


class TableStore(Queries):
    def add(self, table: Table) -> None:
        self._database.write(insert(tables).values(asdict(table)))

    def find(self, field: Literal["id", "agent_key", "page_token", "export_token"], value: str) -> Table | None:
        row = self._database.look_up(_by(field), {"value": value})
        return Table(**row) if row else None

    def of_person(self, person_hash: str, limit: int) -> list[Table]:
        """The latest visited comes first."""
        query = select(tables).where(tables.c.person_hash == person_hash).order_by(tables.c.visited_at.desc())
        return [Table(**row) for row in self._database.rows(query.limit(limit))]

    def seat_person(self, table_id: str, person_hash: str, now: float) -> bool:
        """False if the table is someone else's."""
        free_or_theirs = or_(tables.c.person_hash.is_(None), tables.c.person_hash == person_hash)
        change = update(tables).where(tables.c.id == table_id, free_or_theirs)
        return self._database.write(change.values(person_hash=person_hash, visited_at=now)) == 1

    def change(self, table_id: str, **fields: Any) -> None:
        self._database.write(update(tables).where(tables.c.id == table_id).values(fields))

    def count_seat(self, table_id: str) -> int:
        """Returns how many seats the table had taken before this one."""
        taken: int = self._database.atomically(lambda link: link.execute(_COUNT_SEAT, {"table": table_id}).scalar_one())
        return taken - 1

    def count_attended(self, table_id: str) -> int:
        query = select(func.count()).where(attendance.c.table_id == table_id)
        return int(self._database.value(query))
