"""Rows for matches and their steps. The documents in them are JSON that `episodes/records.py` writes and reads."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import partial
from typing import Any, NamedTuple, cast

from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from arena_server.data.store.database import Queries
from arena_server.data.store.schema import (
    ARRIVAL_ORDER,
    attendance,
    invites,
    matches,
    messages,
    participants,
    results,
    revisions,
    steps,
    tables,
)
from arena_server.engine.match import Message, StepRecord
from arena_server.errors import ArenaError

_PAGE = 200

_GET = select(matches).where(matches.c.id == bindparam("match"))
_ADD, _ADD_STEPS, _ADD_RESULTS = insert(matches), insert(steps), insert(results)
_REPLACE = update(matches).where(matches.c.id == bindparam("match"), matches.c.version == bindparam("was"))
_SHOW, _ATTEND = update(tables).where(tables.c.id == bindparam("table")), insert(attendance)
# SQLite rewrites the indexes of every column that is set, changed or not.
_MOVING = ("version", "document", "length", "due_at")
_ENDING = (*_MOVING, "end_reason", "ended_at")


@dataclass(frozen=True)
class MatchRecord:
    id: str
    version: int
    environment_id: str
    revision: int
    document: str
    length: int
    end_reason: str | None
    due_at: float | None  # when the host must next look at the match: a bot's move, the clock or expiry
    started_at: float
    ended_at: float | None
    study: str | None = None


class ResultRecord(NamedTuple):
    """How one seat of a finished match fared."""

    match_id: str
    seat: int
    player_type: str | None
    player_id: str | None
    label: str | None
    model: str | None
    interface: str | None
    shared_table: bool
    total_reward: float
    forfeited: bool  # It resigned, ran out of time or, as a policy, failed.
    fallbacks: int
    seed_chosen: bool
    validated: bool
    has_secrets: bool


@dataclass
class Arrival:
    """What a table's starting or joining of a match changes, besides the match."""

    table_id: str
    table_fields: Mapping[str, Any]
    first_visit: bool = True
    invites: Mapping[str, str | None] = field(default_factory=dict)  # Each code's audience.
    begun_in_study: int | None = None  # The match is saved only if the table's participant has begun so many before.
    partners: Sequence["Arrival"] = ()  # The other participants who begin the match with them.


class MatchStore(Queries):
    def get(self, match_id: str) -> MatchRecord | None:
        row = self._database.look_up(_GET, {"match": match_id})
        return MatchRecord(**row) if row else None

    def save(
        self,
        record: MatchRecord,
        new_steps: Sequence[StepRecord],
        new_results: Sequence[ResultRecord],
        arrival: Arrival | None = None,
        new_messages: Sequence[Message] = (),
        closed_invites: Sequence[str | None] = (),
    ) -> bool:
        """Writes all of it in one transaction. False, with nothing written, unless the stored version is one less."""

        def write(connection: Connection) -> bool:
            repeat = partial(self._database.repeat, connection)
            arrivals = [arrival, *arrival.partners] if arrival else []
            if not _count_in_study(connection, arrivals, record.started_at):
                return False
            if record.version == 1:
                repeat(_ADD, [vars(record)])
            else:
                changing = {name: getattr(record, name) for name in (_ENDING if record.end_reason else _MOVING)}
                if not repeat(_REPLACE, [changing | {"match": record.id, "was": record.version - 1}]):
                    return False
            if new_steps:
                repeat(_ADD_STEPS, [step._asdict() for step in new_steps])
            for message in new_messages:
                connection.execute(insert(messages).values((record.id, *astuple(message))))
            if new_results:
                repeat(_ADD_RESULTS, [result._asdict() for result in new_results])
            for one in arrivals:
                self._arrive(connection, record.id, one)
            if closed_invites:
                connection.execute(update(invites).where(invites.c.code.in_(closed_invites)).values(audience=None))
            return True

        try:
            return self._database.atomically(write)
        except (IntegrityError, sqlite3.IntegrityError):
            code = select(revisions.c.name).filter_by(environment_id=record.environment_id, revision=record.revision)
            if self._database.row(code):
                raise
            raise ArenaError("not_found", f'The owner of "{record.environment_id}" has just deleted it.') from None

    def invited_to(self, code: str) -> str | None:
        return cast(str | None, self._database.value(select(invites.c.match_id).where(invites.c.code == code)))

    def claim_due(self, now: float, until: float, limit: int, leaving_out: Sequence[str]) -> list[str]:
        """Puts the matches off to `until`, so that no other server takes them unless this one dies."""
        query = select(matches.c.id).where(matches.c.due_at <= now, matches.c.id.not_in(leaving_out))
        due = [row["id"] for row in self._database.rows(query.order_by(matches.c.due_at).limit(limit))]
        return self._put_off(until, matches.c.id.in_(due), matches.c.due_at <= now) if due else []

    def renew_claims(self, claims: Mapping[str, float], until: float) -> None:
        """Leaves alone a match that has been saved since, and so has a time of its own."""
        self._put_off(until, matches.c.id.in_(claims), matches.c.due_at.in_(set(claims.values())))

    def _put_off(self, until: float, *wanted: ColumnElement[bool]) -> list[str]:
        # A row that some server has locked is passed over, so that waiting for it cannot hold up all the others.
        free = select(matches.c.id).where(*wanted).with_for_update(skip_locked=True).correlate(None)
        change = update(matches).where(matches.c.id.in_(free)).values(due_at=until)
        return self._database.atomically(lambda connection: list(connection.scalars(change.returning(matches.c.id))))

    def make_all_due(self, now: float) -> None:
        self._database.write(update(matches).where(matches.c.due_at > now).values(due_at=now))

    def step_at_revision(self, match_id: str, seat: int, seat_revision: int) -> str | None:
        wanted = (steps.c.match_id == match_id, steps.c.seat == seat, steps.c.seat_revision == seat_revision)
        return cast(str | None, self._database.value(select(steps.c.document).where(*wanted)))

    def last_steps(self, match_id: str, before: int, limit: int, seat: int | None = None) -> list[StepRecord]:
        query = select(steps).where(steps.c.match_id == match_id, steps.c.number < before)
        if seat is not None:
            query = query.where(steps.c.seat == seat)
        rows = self._database.rows(query.order_by(steps.c.number.desc()).limit(limit))
        return [StepRecord(**row) for row in reversed(rows)]

    def steps(self, match_id: str, length: int) -> Iterator[str]:
        """Reads by the page, so that a slow download holds neither memory nor a connection."""
        for start in range(0, length, _PAGE):
            page = self.last_steps(match_id, min(start + _PAGE, length), min(_PAGE, length - start))
            if not page:
                raise ArenaError("not_found", "This match has been deleted.")
            yield from (step.document for step in page)

    def messages(self, match_id: str, after: int = 0) -> list[Message]:
        query = select(*list(messages.c)[1:]).where(messages.c.match_id == match_id, messages.c.number > after)
        return [Message(*row) for row in self._database.tuples(query.order_by(messages.c.number))]

    def latest(self, table_id: str, limit: int, *, live: bool, environment_id: str | None = None) -> list[MatchRecord]:
        query = _attended(select(matches), table_id, environment_id, live=live)
        rows = self._database.rows(query.order_by(ARRIVAL_ORDER.desc()).limit(limit))
        return [MatchRecord(**row) for row in rows]

    def live_versions(self, table_id: str) -> list[tuple[str, int]]:
        query = _attended(select(matches.c.id, matches.c.version), table_id, None, live=True)
        return self._database.tuples(query.order_by(ARRIVAL_ORDER.desc()))

    def announced_to(self, audience: str, limit: int, environment_id: str | None = None) -> list[tuple[str, int, str]]:
        """The newest matches with such a seat: the id, the version and one invite's code."""
        query = select(matches.c.id, matches.c.version, func.min(invites.c.code)).join(invites)
        query = query.where(invites.c.audience == audience).group_by(matches.c.id).order_by(ARRIVAL_ORDER.desc())
        if environment_id:
            query = query.where(matches.c.environment_id == environment_id)
        return self._database.tuples(query.limit(limit))

    def newest_of(self, match_ids: Sequence[str | None]) -> str | None:
        """By the order in which they were stored, which setting the clock back cannot change."""
        query = select(matches.c.id).where(matches.c.id.in_(match_ids)).order_by(ARRIVAL_ORDER.desc())
        return cast(str | None, self._database.value(query))

    def count_endings(self, table_id: str, environment_id: str | None) -> dict[str, int]:
        return self._count(select(matches.c.end_reason.label("kind")), table_id, environment_id)

    def count_steps(self, table_id: str, environment_id: str | None) -> dict[str, int]:
        return self._count(select(steps.c.interface.label("kind")).join_from(steps, matches), table_id, environment_id)

    def _count(self, kinds: Select[Any], table_id: str, environment_id: str | None) -> dict[str, int]:
        query = _attended(kinds.add_columns(func.count().label("total")), table_id, environment_id).group_by("kind")
        return {row["kind"]: row["total"] for row in self._database.rows(query)}

    def _arrive(self, connection: Connection, match_id: str, arrival: Arrival) -> None:
        self._database.repeat(connection, _SHOW, [{**arrival.table_fields, "table": arrival.table_id}])
        if arrival.first_visit:
            self._database.repeat(connection, _ATTEND, [{"table_id": arrival.table_id, "match_id": match_id}])
        for code, audience in arrival.invites.items():
            connection.execute(insert(invites), {"code": code, "match_id": match_id, "audience": audience})


def _count_in_study(connection: Connection, arrivals: Sequence[Arrival], now: float) -> bool:
    """False, with nothing changed, if another request has started a match for one of them, or one has left."""
    expected = {one.table_id: one.begun_in_study for one in arrivals if one.begun_in_study is not None}
    if not expected:
        return True
    person = participants.c
    theirs = (person.table_id.in_(expected), person.withdrawn_at.is_(None), person.timed_out_at.is_(None))
    locking = select(person.table_id, person.begun).where(*theirs).order_by(person.table_id).with_for_update()
    if dict(connection.execute(locking).all()) != expected:
        return False
    waited = person.waited + func.coalesce(now - person.waiting_since, 0)
    change = update(participants).where(*theirs).values(begun=person.begun + 1, waited=waited, waiting_since=None)
    connection.execute(change)
    return True


def _attended(query: Select[Any], table_id: str, environment_id: str | None, *, live: bool = False) -> Select[Any]:
    query = query.join(attendance, attendance.c.match_id == matches.c.id).where(attendance.c.table_id == table_id)
    if environment_id:
        query = query.where(matches.c.environment_id == environment_id)
    return query.where(matches.c.ended_at.is_(None) if live else matches.c.ended_at.is_not(None))
