"""Finished matches as ladders, plots and study reports read them."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import orjson
from sqlalchemy import BigInteger, ColumnElement, Connection, Select, bindparam, cast, func, select

from arena_server.data.store.database import Database, Queries
from arena_server.data.store.matches import ResultRecord
from arena_server.data.store.schema import matches, results, steps

# Worked out from the index alone, and small enough that no sum of them overflows.
_CHECKSUM = cast(matches.c.ended_at * 1_000_000, BigInteger) % (2**31 - 1)

_MATCH_COLUMNS = (matches.c.revision, matches.c.end_reason, matches.c.ended_at, _CHECKSUM)
RESULTS = select(*_MATCH_COLUMNS, *(results.c[name] for name in ResultRecord._fields)).join_from(matches, results)
_STEPS = select(steps.c.document).where(steps.c.match_id == bindparam("match"), steps.c.seat == bindparam("seat"))


class Stamp(NamedTuple):
    """Tells one set of matches from another, whichever process has added to it or deleted from it."""

    matches: int = 0
    checksum: int = 0


class Finished(NamedTuple):
    revision: int
    end_reason: str
    ended_at: float
    checksum: int
    seats: list[ResultRecord]
    fallbacks: list[tuple[int, str | None]]  # The seat and the rationale of each fallback move.


def _public(environment_id: str) -> tuple[ColumnElement[bool], ...]:
    """A study's participants agreed to the study, and not to a place on a ladder."""
    return matches.c.environment_id == environment_id, matches.c.study.is_(None)


class ResultStore(Queries):
    def stamp(self, environment_id: str, until: float) -> Stamp:
        """Of the matches that ended at or before `until`."""
        query = select(func.count().label("matches"), func.sum(_CHECKSUM).label("checksum"))
        (row,) = self._database.rows(query.where(*_public(environment_id), matches.c.ended_at <= until))
        return Stamp(row["matches"], int(row["checksum"] or 0))

    def finished(self, environment_id: str, after: float) -> Iterator[Finished]:
        return read_finished(self._database, RESULTS.where(*_public(environment_id), matches.c.ended_at > after))


def read_finished(database: Database, query: Select[Any]) -> Iterator[Finished]:
    """`query` narrows `RESULTS`. The earliest match comes first, and all come from one snapshot."""
    query = query.order_by(matches.c.ended_at, matches.c.id).execution_options(yield_per=1000)
    with database.reading() as connection:
        for key, rows in groupby(connection.execute(query), lambda row: row[:5]):
            revision, end_reason, ended_at, checksum, _ = key
            seats = sorted(ResultRecord._make(row[4:]) for row in rows)
            fallbacks = [move for seat in seats if seat.fallbacks for move in _fallbacks(connection, seat)]
            yield Finished(revision, end_reason, ended_at, checksum, seats, fallbacks)


def _fallbacks(connection: Connection, seat: ResultRecord) -> list[tuple[int, str | None]]:
    rows = map(orjson.loads, connection.scalars(_STEPS, {"match": seat.match_id, "seat": seat.seat}))
    return [(seat.seat, row["rationale"]) for row in rows if row["fallback"]]
