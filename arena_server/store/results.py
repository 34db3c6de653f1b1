"""A game's finished matches as its ladder reads them."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, cast, func, select

from arena_server.store.database import Database
from arena_server.store.matches import ResultRecord
from arena_server.store.schema import matches, results

# Worked out from the index alone, and small enough that no sum of them overflows.
_CHECKSUM = cast(matches.c.ended_at * 1_000_000, BigInteger) % (2**31 - 1)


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


def _public(environment_id: str) -> tuple[ColumnElement[bool], ...]:
    """A study's participants agreed to the study, and not to a place on a ladder."""
    return matches.c.environment_id == environment_id, matches.c.study.is_(None)


class ResultStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def stamp(self, environment_id: str, until: float) -> Stamp:
        """Of the matches that ended at or before `until`."""
        query = select(func.count().label("matches"), func.sum(_CHECKSUM).label("checksum"))
        (row,) = self._database.rows(query.where(*_public(environment_id), matches.c.ended_at <= until))
        return Stamp(row["matches"], int(row["checksum"] or 0))

    def finished(self, environment_id: str, after: float) -> Iterator[Finished]:
        """The earliest first, all from one snapshot."""
        match_columns = (matches.c.revision, matches.c.end_reason, matches.c.ended_at, _CHECKSUM)
        query = (
            select(*match_columns, *(results.c[name] for name in ResultRecord._fields))
            .join_from(matches, results)
            .where(*_public(environment_id), matches.c.ended_at > after)
            .order_by(matches.c.ended_at, matches.c.id)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query.execution_options(yield_per=1000))
            for key, seats in groupby(rows, lambda row: row[:5]):
                revision, end_reason, ended_at, checksum, _ = key
                yield Finished(revision, end_reason, ended_at, checksum, [ResultRecord(*row[4:]) for row in seats])
