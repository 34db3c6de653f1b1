"""Lists and totals over one table's finished matches."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select

from arena_server.data.store.database import Database
from arena_server.data.store.episodes import EpisodeFilter, apply_filter, seats_asked_for
from arena_server.data.store.matches import MatchRecord
from arena_server.data.store.results import RESULTS, Finished, read_finished
from arena_server.data.store.schema import attendance, matches, results, revisions, steps
from arena_server.data.store.tables import TableStore

Rows = list[dict[str, Any]]

_LATEST_FIRST = (matches.c.ended_at.desc(), matches.c.id.desc())
_COUNT = func.count().label("matches")
_BUSY_TABLE_MATCHES = 10_000


class Summaries:
    def __init__(self, database: Database, table_id: str) -> None:
        self._database = database
        self._table_id = table_id
        self._is_busy = TableStore(database).count_attended(table_id) > _BUSY_TABLE_MATCHES

    def by_revision(self, wanted: EpisodeFilter) -> Rows:
        """Each revision of each game that was played, with its name, its matches and when the last one ended."""
        key = (matches.c.environment_id, matches.c.revision)
        latest = self._narrow(select(func.max(matches.c.ended_at).label("latest")), wanted)
        played = latest.add_columns(_COUNT, *key).group_by(*key).subquery()
        named = (revisions.c.environment_id == played.c.environment_id) & (revisions.c.revision == played.c.revision)
        query = select(played, revisions.c.name).join(revisions, named)
        return self._database.rows(query.order_by(played.c.environment_id, played.c.revision))

    def by_moves(self, wanted: EpisodeFilter) -> Rows:
        """Counts matches by ending and length, and by the `moves` and `fallbacks` of the players asked for."""
        seat, move = results.alias(), steps.alias()
        seats = list(seats_asked_for(seat, wanted))
        moves = select(func.count()).where(*seats, move.c.match_id == seat.c.match_id, move.c.seat == seat.c.seat)
        fallbacks = select(func.coalesce(func.sum(seat.c.fallbacks), 0)).where(*seats)
        if wanted.interface:  # Only a seat that the server plays has fallbacks, and its route never changes.
            moves = moves.where(move.c.interface.in_(wanted.interface))
            fallbacks = fallbacks.where(seat.c.interface.in_(wanted.interface))
        counted = moves.scalar_subquery() if wanted.interface or wanted.of_seats else matches.c.length
        columns = (matches.c.length, counted.label("moves"), fallbacks.scalar_subquery().label("fallbacks"))
        each = self._narrow(select(matches.c.end_reason), wanted).add_columns(*columns).subquery()
        return self._database.rows(select(each, _COUNT).group_by(*each.c))

    def latest(self, wanted: EpisodeFilter, limit: int, offset: int = 0) -> list[MatchRecord]:
        # The ids are found first, so that no document is read only to be sorted and skipped.
        ids = self._narrow(select(matches.c.id), wanted).order_by(*_LATEST_FIRST).limit(limit).offset(offset)
        query = select(matches).where(matches.c.id.in_(ids.correlate(None))).order_by(*_LATEST_FIRST)
        return [MatchRecord(**row) for row in self._database.rows(query)]

    def latest_lengths(self, wanted: EpisodeFilter, limit: int) -> dict[str, int]:
        query = self._narrow(select(matches.c.id), wanted).add_columns(matches.c.length)
        return {row["id"]: row["length"] for row in self._database.rows(query.order_by(*_LATEST_FIRST).limit(limit))}

    def count_shared(self, wanted: EpisodeFilter) -> int:
        """How many of the matches another table took part in."""
        query = self._narrow(select(_COUNT).select_from(matches), wanted)
        return int(self._database.value(query.where(_attended(attendance.c.table_id != self._table_id))))

    def finished(self, ids: Collection[str], wanted: EpisodeFilter) -> Iterator[Finished]:
        return read_finished(self._database, apply_filter(RESULTS.where(matches.c.id.in_(ids)), wanted))

    def step_documents(self, numbers_by_match: Mapping[str, Sequence[int]]) -> Iterator[str]:
        with self._database.reading() as connection:
            for match_id, numbers in numbers_by_match.items():
                chosen = (steps.c.match_id == match_id, steps.c.number.in_(numbers))
                yield from connection.scalars(select(steps.c.document).where(*chosen))

    def _narrow(self, query: Select[Any], wanted: EpisodeFilter) -> Select[Any]:
        """Both give the same rows. The first lets SQLite go by date, where it would list all the table's matches."""
        if self._is_busy:
            return apply_filter(query, wanted).where(_attended(attendance.c.table_id == self._table_id))
        return apply_filter(query, replace(wanted, table_id=self._table_id))


def _attended(by: ColumnElement[bool]) -> ColumnElement[bool]:
    return select(attendance.c.match_id).where(attendance.c.match_id == matches.c.id, by).exists()
