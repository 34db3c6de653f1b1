"""Rows for studies and their participants."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from arena_server.data.store.database import Queries
from arena_server.data.store.deletion import remove_matches
from arena_server.data.store.results import RESULTS, Finished, read_finished
from arena_server.data.store.schema import ARRIVAL_ORDER, attendance, matches, participants, results, studies, tables
from arena_server.data.store.tables import Table


@dataclass(frozen=True)
class Study:
    id: str  # It appears in every exported row, and is not a secret.
    token: str  # The link's secret.
    title: str
    consent: str
    environment_id: str
    revision: int
    players: int
    opponent: str | None  # None in a game of one seat.
    matches: int
    places: int | None
    move_seconds: float | None
    created_at: float
    closed_at: float | None = None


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


class Attempt(NamedTuple):
    match_id: str
    end_reason: str | None
    ended_at: float | None


_STAYING = participants.c.withdrawn_at.is_(None)

# Built once, since each request of a participant's makes them.
_STUDY_BY = {field: select(studies).where(studies.c[field] == bindparam("value")) for field in ("id", "token")}
_PARTICIPANT = select(participants).where(
    participants.c.study_id == bindparam("study"), participants.c.visitor_hash == bindparam("visitor")
)
_ATTEMPTS = (
    select(attendance.c.match_id, matches.c.end_reason, matches.c.ended_at)
    .join_from(attendance, matches)
    .order_by(ARRIVAL_ORDER)
)
_ATTEMPTS_AT_TABLE = _ATTEMPTS.where(attendance.c.table_id == bindparam("table"))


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

    def enrol(self, study: Study, table: Table, newcomer: Participant) -> None:
        """Does nothing if the visitor has enrolled already, or the study is closed or full.

        They begin in the seat that the fewest have begun in, so those counts never drift apart.
        """

        def write(connection: Connection) -> None:
            # This update only takes the row's lock, so that enrolments in one study go one at a time.
            locking = update(studies).where(studies.c.id == study.id, studies.c.closed_at.is_(None))
            if not connection.execute(locking.values(closed_at=None)).rowcount:
                return
            if connection.scalar(_PARTICIPANT, {"study": study.id, "visitor": newcomer.visitor_hash}):
                return
            seats = select(participants.c.first_seat, func.count()).where(participants.c.study_id == study.id, _STAYING)
            taken = dict(connection.execute(seats.group_by(participants.c.first_seat)).all())
            if study.places is None or sum(taken.values()) < study.places:
                seat = min(range(study.players), key=lambda seat: taken.get(seat, 0))
                connection.execute(insert(tables).values(asdict(table)))
                connection.execute(insert(participants).values(asdict(replace(newcomer, first_seat=seat))))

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
        """In the order in which they were started."""
        return [Attempt(**row) for row in self._database.rows(_ATTEMPTS_AT_TABLE, {"table": participant.table_id})]

    def attempts_by_table(self, study_id: str) -> defaultdict[str, list[Attempt]]:
        found = defaultdict(list)
        for row in self._database.rows(_ATTEMPTS.add_columns(attendance.c.table_id).where(matches.c.study == study_id)):
            found[row.pop("table_id")].append(Attempt(**row))
        return found

    def with_fallbacks(self, study_id: str) -> Iterator[Finished]:
        """The matches in which the server had to choose for an opponent that could not, with only those seats."""
        return read_finished(self._database, RESULTS.where(matches.c.study == study_id, results.c.fallbacks > 0))

    def withdraw(self, participant: Participant, now: float, completed_at: float | None) -> None:
        """Marks them and deletes all their matches, live or not, in one transaction."""
        leaving = update(participants).where(participants.c.table_id == participant.table_id, _STAYING)
        theirs = select(attendance.c.match_id).where(attendance.c.table_id == participant.table_id)
        with self._database.transaction() as connection:
            if connection.execute(leaving.values(withdrawn_at=now, completed_at=completed_at)).rowcount:
                # Locked first, so that a move which is being saved cannot add a step behind the deletion.
                locking = update(matches).where(matches.c.id.in_(theirs)).values(due_at=None)
                remove_matches(connection, list(connection.scalars(locking.returning(matches.c.id))))
