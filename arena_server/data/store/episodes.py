"""Finished matches, chosen by a filter."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, FromClause, Select, func, insert, or_, select
from sqlalchemy.exc import IntegrityError

from arena_server.data.store.database import Queries
from arena_server.data.store.matches import MatchRecord, MatchStore, ResultRecord
from arena_server.data.store.schema import (
    ARRIVAL_ORDER,
    attendance,
    environments,
    league_matches,
    matches,
    results,
    revisions,
    steps,
    studies,
)
from arena_server.engine.match import Message, StepRecord
from arena_server.errors import ArenaError

# Imported code is kept under the id that its rows give, this mark and the start of its hash. No local id has the mark.
IMPORT_MARK = "@"

PLAYER_NAMES = ("player_id", "model", "policy")  # The filters whose values only the data can list.

Query = TypeVar("Query", bound="Select[*tuple[Any, ...]]")

_POLICY_ID = "policy:{}@"  # How the `player_id` of each version of a policy starts.
_MATCHES_A_PAGE = 100
_STEP_CHARS_A_PAGE = 1 << 20


@dataclass(frozen=True)
class EpisodeFilter:
    """A match passes if it has ended and meets every field that is set. A tuple means any one of its values."""

    environment: str | None = None
    revision: int | None = None
    since: float | None = None  # It ended at or after this,
    until: float | None = None  # and before this.
    interface: tuple[str, ...] = ()  # A move came by this route,
    player_type: tuple[str, ...] = ()  # from a seat of this type.
    end_reason: tuple[str, ...] = ()
    table_id: str | None = None
    match_id: str | None = None
    study: str | None = None
    player_id: tuple[str, ...] = ()  # These three are of that same seat.
    model: tuple[str, ...] = ()
    policy: tuple[str, ...] = ()

    @property
    def of_seats(self) -> dict[str, tuple[str, ...]]:
        """The fields that are set and say who sat in a seat."""
        return {name: values for name in ("player_type", *PLAYER_NAMES) if (values := getattr(self, name))}


def apply_filter(query: Query, wanted: EpisodeFilter) -> Query:
    """Narrows a query on `matches`. It adds no join, so the query may join `results` or `steps` itself."""
    query = query.where(matches.c.ended_at.is_not(None))
    if wanted.match_id is not None:
        query = query.where(matches.c.id == wanted.match_id)
    if wanted.table_id is not None:
        attended = attendance.alias()
        query = query.where(matches.c.id.in_(select(attended.c.match_id).where(attended.c.table_id == wanted.table_id)))
    if wanted.environment is not None:
        query = query.where(matches.c.environment_id.in_(_ids_of(wanted.environment)))
    if wanted.revision is not None:
        query = query.where(matches.c.revision == wanted.revision)
    if wanted.study is not None:
        query = query.where(matches.c.study == wanted.study)
    if wanted.since is not None:
        query = query.where(matches.c.ended_at >= wanted.since)
    if wanted.until is not None:
        query = query.where(matches.c.ended_at < wanted.until)
    if wanted.end_reason:
        query = query.where(matches.c.end_reason.in_(wanted.end_reason))
    if wanted.interface or wanted.of_seats:
        query = query.where(_has_seat(wanted))
    return query


def _ids_of(environment_id: str) -> Select[Any]:
    known, imported = environments.alias().c.id, environment_id + IMPORT_MARK
    return select(known).where(or_(known == environment_id, func.substr(known, 1, len(imported)) == imported))


def seats_asked_for(seat: FromClause, wanted: EpisodeFilter) -> Iterator[ColumnElement[bool]]:
    """The conditions on `seat`, an alias of `results`, for a seat of the match with one of the players asked for."""
    yield seat.c.match_id == matches.c.id
    for name, values in wanted.of_seats.items():
        if name == "policy":
            starts = map(_POLICY_ID.format, values)
            yield or_(*(func.substr(seat.c.player_id, 1, len(start)) == start for start in starts))
        else:
            yield seat.c[name].in_(values)


def _has_seat(wanted: EpisodeFilter) -> ColumnElement[bool]:
    seat, move = results.alias(), steps.alias()
    found = select(seat.c.seat).where(*seats_asked_for(seat, wanted)).correlate(matches)
    if wanted.interface:  # By its moves, since an agent can change its route in mid-match.
        own_moves = select(move.c.number).where(move.c.match_id == seat.c.match_id, move.c.seat == seat.c.seat)
        found = found.where(own_moves.where(move.c.interface.in_(wanted.interface)).exists())
    return found.exists()


class WholeMatch(NamedTuple):
    record: MatchRecord
    steps: Sequence[StepRecord]
    results: Sequence[ResultRecord]


class EpisodeStore(Queries):
    def size(self, wanted: EpisodeFilter) -> tuple[int, int]:
        """How many matches pass, and how many steps they have."""
        totals = select(func.count(matches.c.id).label("matches"), func.sum(matches.c.length).label("steps"))
        (row,) = self._database.rows(apply_filter(totals, wanted))
        return row["matches"], row["steps"] or 0

    def latest(self, wanted: EpisodeFilter) -> MatchRecord | None:
        row = self._database.row(apply_filter(select(matches), wanted).order_by(ARRIVAL_ORDER.desc()).limit(1))
        return MatchRecord(**row) if row else None

    def has_game(self, environment_id: str, revision: int | None) -> bool:
        query = select(revisions.c.revision).where(revisions.c.environment_id.in_(_ids_of(environment_id)))
        if revision is not None:
            query = query.where(revisions.c.revision == revision)
        return self._database.row(query.limit(1)) is not None

    def has_study(self, study_id: str) -> bool:
        """One of this server's, or one that an imported match names."""
        places = (select(column).where(column == study_id).limit(1) for column in (studies.c.id, matches.c.study))
        return any(map(self._database.row, places))

    def player_names(self, table_id: str | None) -> dict[str, list[str]]:
        """The values of each of `PLAYER_NAMES` in the table's finished matches, or in all. The busiest come first."""
        who = (results.c.player_id, results.c.model)
        query = apply_filter(select(*who).join_from(matches, results), EpisodeFilter(table_id=table_id))
        seats = self._database.tuples(query.group_by(*who).order_by(func.count().desc(), *who))
        ids, models = [player_id for player_id, _ in seats], [model for _, model in seats]
        policies = [found[1] for one in ids if (found := re.match(_POLICY_ID.format("(.+)"), one or ""))]
        values = (list(filter(None, dict.fromkeys(column))) for column in (ids, models, policies))
        return dict(zip(PLAYER_NAMES, values, strict=True))

    def revisions_with(self, code_hash: str) -> list[tuple[str, int]]:
        query = select(revisions.c.environment_id, revisions.c.revision).where(revisions.c.code_hash == code_hash)
        return self._database.tuples(query)

    def read(self, wanted: EpisodeFilter) -> Iterator[tuple[MatchRecord, list[str]]]:
        """The matches that pass when this begins, each with its steps' documents.

        Their ids wait in a temporary file, so that a slow reader holds neither memory nor a transaction.
        """
        query = apply_filter(select(matches.c.id), wanted).order_by(ARRIVAL_ORDER)
        with tempfile.SpooledTemporaryFile(1 << 16, "w+", encoding="utf-8") as ids:
            with self._database.reading() as connection:
                for match_id in connection.scalars(query):
                    ids.write(match_id + "\n")
            ids.seek(0)
            while page := [line.rstrip("\n") for line in islice(ids, _MATCHES_A_PAGE)]:
                rows = self._database.rows(select(matches).where(matches.c.id.in_(page)).order_by(ARRIVAL_ORDER))
                for group in self._by_size([MatchRecord(**row) for row in rows]):
                    yield from self._with_steps(group)

    def messages(self, match_id: str) -> list[Message]:
        return MatchStore(self._database).messages(match_id)

    def _by_size(self, records: list[MatchRecord]) -> Iterator[list[MatchRecord]]:
        """By characters and not by steps, since one step can have megabytes of legal actions."""
        query = select(steps.c.match_id, func.sum(func.length(steps.c.document)).label("chars"))
        query = query.where(steps.c.match_id.in_([record.id for record in records])).group_by(steps.c.match_id)
        sizes = {row["match_id"]: row["chars"] for row in self._database.rows(query)}
        group: list[MatchRecord] = []
        chars = 0
        for record in records:
            if group and chars + sizes.get(record.id, 0) > _STEP_CHARS_A_PAGE:
                yield group
                group, chars = [], 0
            group.append(record)
            chars += sizes.get(record.id, 0)
        yield group

    def _with_steps(self, records: list[MatchRecord]) -> Iterator[tuple[MatchRecord, list[str]]]:
        documents: dict[str, list[str]] = {record.id: [] for record in records}
        query = select(steps.c.match_id, steps.c.document).where(steps.c.match_id.in_(documents))
        for row in self._database.rows(query.order_by(steps.c.match_id, steps.c.number)):
            documents[row["match_id"]].append(row["document"])
        for record in records:
            if len(documents[record.id]) == record.length:  # Otherwise it has just been deleted.
                yield record, documents[record.id]

    def add(self, finished: Sequence[WholeMatch], league_bytes: int | None = None) -> int:
        """In one transaction, and only those whose ids are free. Returns how many that was.

        `league_bytes` is what each counts against the league's share of the disk.
        """
        ids = [one.record.id for one in finished]
        try:
            with self._database.transaction() as connection:
                taken = set(connection.scalars(select(matches.c.id).where(matches.c.id.in_(ids))))
                if new := [one for one in finished if one.record.id not in taken]:
                    connection.execute(insert(matches), [vars(one.record) for one in new])
                    connection.execute(insert(results), [result._asdict() for one in new for result in one.results])
                if new_steps := [step._asdict() for one in new for step in one.steps]:
                    connection.execute(insert(steps), new_steps)
                for one in new if league_bytes else ():
                    connection.execute(insert(league_matches).values((one.record.id, league_bytes)))
        except IntegrityError:
            raise ArenaError("unavailable", "Another process is adding the same matches. Try again.") from None
        return len(new)
