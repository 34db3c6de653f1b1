"""Rows for studies and their participants."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from arena_server.data.store import attempts
from arena_server.data.store.attempts import Attempt
from arena_server.data.store.database import Queries
from arena_server.data.store.deletion import remove_matches
from arena_server.data.store.results import RESULTS, Finished, read_finished
from arena_server.data.store.schema import (
    answers,
    attendance,
    erased_attempts,
    matches,
    participants,
    results,
    studies,
    tables,
)
from arena_server.data.store.tables import Table

HUMAN = "human"  # The condition whose participants play each other.

Place = tuple[str | None, int]  # A condition and a first seat.


@dataclass(frozen=True)
class Study:
    id: str  # It appears in every exported row, and is not a secret.
    token: str  # The link's secret.
    title: str
    consent: str
    environment_id: str
    revision: int
    players: int
    opponent: str | None  # Its conditions, joined by ", ". None in a game of one seat.
    matches: int
    places: int | None
    move_seconds: float | None
    created_at: float
    closed_at: float | None = None
    participant_param: str | None = None
    completion_url: str | None = None
    survey: str | None = None  # JSON.
    wait_seconds: float | None = None  # Only a study with the condition `human` has a waiting room.

    @property
    def conditions(self) -> list[str]:
        return self.opponent.split(", ") if self.opponent else []


@dataclass(frozen=True)
class Participant:
    study_id: str
    visitor_hash: str
    table_id: str
    player_id: str
    code: str
    agreed_at: float
    first_seat: int = 0
    begun: int = 0  # How many matches they have started, counted or not.
    completed_at: float | None = None  # Written on withdrawal. Until then their matches say it.
    withdrawn_at: float | None = None
    site_id: str | None = None  # The recruiting site's id for them. It must reach no export and no log.
    condition: str | None = None
    waiting_since: float | None = None  # Set while they are in the waiting room.
    seen_at: float | None = None  # When their page last asked from there.
    timed_out_at: float | None = None
    waited: float = 0.0  # Seconds, in all the waits that have ended.


class Form(NamedTuple):
    table_id: str
    about: str
    document: str
    answered_at: float


_STAYING = participants.c.withdrawn_at.is_(None)
_WAITING = participants.c.waiting_since.is_not(None)

# Built once, since each request of a participant's makes them.
_STUDY_BY = {field: select(studies).where(studies.c[field] == bindparam("value")) for field in ("id", "token")}
_PARTICIPANT = select(participants).where(
    participants.c.study_id == bindparam("study"), participants.c.visitor_hash == bindparam("visitor")
)
_FORMS_AT_TABLE = select(answers).where(answers.c.table_id == bindparam("table"))


class StudyStore(Queries):
    def add(self, study: Study) -> None:
        self._database.write(insert(studies).values(asdict(study)))

    def find(self, field: Literal["id", "token"], value: str) -> Study | None:
        row = self._database.look_up(_STUDY_BY[field], {"value": value})
        return Study(**row) if row else None

    def all(self) -> list[Study]:
        return [Study(**row) for row in self._database.rows(select(studies).order_by(studies.c.created_at))]

    def close(self, study_id: str, now: float) -> None:
        still_open = (studies.c.id == study_id, studies.c.closed_at.is_(None))
        self._database.write(update(studies).where(*still_open).values(closed_at=now))

    def enrol(
        self, study: Study, table: Table, newcomer: Participant, assign: Callable[[Counter[Place]], Place]
    ) -> None:
        """Does nothing if the visitor has enrolled already, or the study is closed or full.

        `assign` is given how many have each place. Enrolments go one at a time, so those counts never drift apart.
        """

        def write(connection: Connection) -> None:
            # This update only takes the row's lock.
            locking = update(studies).where(studies.c.id == study.id, studies.c.closed_at.is_(None))
            if not connection.execute(locking.values(closed_at=None)).rowcount:
                return
            if connection.scalar(_PARTICIPANT, {"study": study.id, "visitor": newcomer.visitor_hash}):
                return
            place = (participants.c.condition, participants.c.first_seat)
            counts = select(*place, func.count()).where(participants.c.study_id == study.id, _STAYING).group_by(*place)
            taken = Counter({(condition, seat): count for condition, seat, count in connection.execute(counts)})
            if study.places is None or taken.total() < study.places:
                condition, seat = assign(taken)
                placed = replace(newcomer, condition=condition, first_seat=seat)
                connection.execute(insert(tables).values(asdict(table)))
                connection.execute(insert(participants).values(asdict(placed)))

        self._database.atomically(write)

    def places_taken(self, study_id: str) -> int:
        query = select(func.count()).where(participants.c.study_id == study_id, _STAYING)
        return int(self._database.value(query))

    def participant(self, study_id: str, visitor_hash: str) -> Participant | None:
        row = self._database.look_up(_PARTICIPANT, {"study": study_id, "visitor": visitor_hash})
        return Participant(**row) if row else None

    def with_code(self, code: str) -> Participant | None:
        row = self._database.row(select(participants).where(participants.c.code == code))
        return Participant(**row) if row else None

    def participants(self, study_id: str) -> list[Participant]:
        query = select(participants).where(participants.c.study_id == study_id).order_by(participants.c.agreed_at)
        return [Participant(**row) for row in self._database.rows(query)]

    def attempts(self, participant: Participant) -> list[Attempt]:
        rows = self._database.rows(attempts.AT_TABLE, {"table": participant.table_id})
        return attempts.by_table(rows)[participant.table_id]

    def attempts_by_table(self, study_id: str) -> defaultdict[str, list[Attempt]]:
        return attempts.by_table(self._database.rows(attempts.IN_STUDY, {"study": study_id}))

    def begin_waiting(self, participant: Participant, now: float) -> None:
        may_wait = (~_WAITING, participants.c.timed_out_at.is_(None))
        self._change(participant, *may_wait, waiting_since=now, seen_at=now)

    def note_presence(self, participant: Participant, waiting_since: float, now: float) -> None:
        self._change(participant, _WAITING, waiting_since=waiting_since, seen_at=now)

    def time_out(self, participant: Participant, now: float) -> None:
        waited = participants.c.waited + now - participants.c.waiting_since
        self._change(participant, _WAITING, timed_out_at=now, waited=waited, waiting_since=None)

    def _change(self, participant: Participant, *only_if: ColumnElement[bool], **values: Any) -> None:
        """Does nothing if they have begun a match or withdrawn since `participant` was read."""
        as_read = (participants.c.table_id == participant.table_id, participants.c.begun == participant.begun, _STAYING)
        self._database.write(update(participants).where(*as_read, *only_if).values(values))

    def waiting_for_partners(self, study_id: str, seen_after: float) -> list[Participant]:
        """Those who have waited longest come first."""
        person = participants.c
        present = (person.study_id == study_id, person.condition == HUMAN, _WAITING, person.seen_at > seen_after)
        query = select(participants).where(*present).order_by(person.waiting_since)
        return [Participant(**row) for row in self._database.rows(query)]

    def add_form(self, form: Form) -> None:
        """The first answers stand. Nothing is kept of someone who has withdrawn."""
        staying = select(participants.c.table_id).where(participants.c.table_id == form.table_id, _STAYING)
        earlier = select(answers.c.about).where(answers.c.table_id == form.table_id, answers.c.about == form.about)

        def write(connection: Connection) -> None:
            if connection.scalar(staying.with_for_update()) and not connection.scalar(earlier):
                connection.execute(insert(answers).values(form._asdict()))

        self._database.atomically(write)

    def forms(self, participant: Participant) -> list[Form]:
        return [Form(**row) for row in self._database.rows(_FORMS_AT_TABLE, {"table": participant.table_id})]

    def forms_by_table(self, study_id: str) -> defaultdict[str, list[Form]]:
        query = select(answers).join(participants, participants.c.table_id == answers.c.table_id)
        found = defaultdict(list)
        for row in self._database.rows(query.where(participants.c.study_id == study_id)):
            found[row["table_id"]].append(Form(**row))
        return found

    def with_fallbacks(self, study_id: str) -> Iterator[Finished]:
        """The matches in which the server had to choose for an opponent that could not, with only those seats."""
        return read_finished(self._database, RESULTS.where(matches.c.study == study_id, results.c.fallbacks > 0))

    def withdraw(self, participant: Participant, now: float, completed_at: float | None) -> set[str]:
        """Marks them and deletes their answers and all their matches in one transaction. Gives the tables to wake."""
        table_id = participant.table_id
        leaving = update(participants).where(participants.c.table_id == table_id, _STAYING)
        theirs = select(attendance.c.match_id).where(attendance.c.table_id == table_id)
        with self._database.transaction() as connection:
            # One at a time in a study, since two who withdraw may have had the same partner.
            one_at_a_time = select(studies.c.id).where(studies.c.id == participant.study_id)
            connection.execute(one_at_a_time.with_for_update(key_share=True))
            if not connection.execute(
                leaving.values(withdrawn_at=now, completed_at=completed_at, waiting_since=None)
            ).rowcount:
                return set()
            # Locked first, so that a move which is being saved cannot add a step behind the deletion.
            locking = update(matches).where(matches.c.id.in_(theirs)).values(due_at=None)
            match_ids = list(connection.scalars(locking.returning(matches.c.id)))
            attempts.keep_for_partners(connection, table_id, match_ids, now)
            for part in (answers, erased_attempts):
                connection.execute(delete(part).where(part.c.table_id == table_id))
            return {table_id} | remove_matches(connection, match_ids)[1]
