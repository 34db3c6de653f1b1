"""A visitor's way through a study.

Each participant plays at a table of their own whose secrets nobody is given. So no agent, tool or other page can see,
move in, resign or delete their matches, and their pseudonym is like no other.
"""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import orjson

from arena_server.agents.registry import agent_named
from arena_server.data.callers import Caller, pseudonym
from arena_server.data.catalog.library import Library
from arena_server.data.store import Store
from arena_server.data.store.studies import Form, Participant, Study, StudyStore
from arena_server.data.store.tables import Table
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError
from arena_server.server.matches.opponents import Opponents
from arena_server.server.matches.seating import Seating, Setup
from arena_server.server.studies.assignment import place_for
from arena_server.server.studies.codes import new_code
from arena_server.server.studies.progress import Progress, read_progress, seated
from arena_server.server.studies.survey import checked_answers, questions_about
from arena_server.server.studies.waiting_room import WaitingRoom
from arena_server.wakeups import Wakeups

Admission = Literal["open", "full", "closed"]


@dataclass(frozen=True)
class Visitor:
    """Set by the server from the link and the study's cookie."""

    study: Study
    secret: str  # The recruiting site's id for them if the study takes one, and otherwise the cookie.
    base_url: str
    arrived_at: float

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.study.id}/{self.secret}".encode()).hexdigest()


def admission(studies: StudyStore, study: Study) -> Admission:
    if study.closed_at is not None:
        return "closed"
    return "full" if study.places is not None and studies.places_taken(study.id) >= study.places else "open"


class Participation:
    def __init__(
        self, store: Store, library: Library, seating: Seating, opponents: Opponents, wakeups: Wakeups
    ) -> None:
        self.studies = store.studies
        self._tables = store.tables
        self._library = library
        self._seating = seating
        self._opponents = opponents
        self._wakeups = wakeups
        self._waiting_room = WaitingRoom(self.studies, self._start_match)

    def study_at(self, token: str) -> Study:
        study = self.studies.find("token", token)
        if study is None:
            raise ArenaError("not_found", "There is no study at this link. Check that it was copied whole.")
        return study

    def find(self, visitor: Visitor) -> Participant | None:
        return self.studies.participant(visitor.study.id, visitor.digest)

    def look_in(self, visitor: Visitor) -> Participant | None:
        """As `find`, for a page that asks for its state, which is what keeps someone in the waiting room."""
        participant = self.find(visitor)
        if participant is None or participant.waiting_since is None:
            return participant
        self._waiting_room.look_in(visitor.study, participant)
        return self.find(visitor)

    def progress(self, study: Study, participant: Participant) -> Progress:
        return read_progress(self.studies, study, participant)

    def caller(self, visitor: Visitor) -> Caller:
        return Caller(self._table(self._enrolled(visitor)), "human_ui", visitor.base_url, visitor.arrived_at)

    def agree(self, visitor: Visitor) -> None:
        """Enrols them, unless they have been or there is no place."""
        study, now = visitor.study, time.time()
        for condition in study.conditions:
            self._require_opponent(condition)
        table = _private_table(now)
        newcomer = Participant(study.id, visitor.digest, table.id, str(pseudonym(table, "human")), new_code(), now)
        if study.participant_param:
            newcomer = replace(newcomer, site_id=visitor.secret)
        self.studies.enrol(study, table, newcomer, partial(place_for, study))

    def start_next(self, visitor: Visitor, begun: int) -> None:
        """`begun` is how many matches the page knew of, so that a second click or tab starts nothing."""
        study, participant = visitor.study, self._enrolled(visitor)
        progress = self.progress(study, participant)
        if begun != participant.begun or progress.is_playing or progress.form_due or progress.completed_at is not None:
            return
        if study.wait_seconds is None:
            self._start_match(study, [participant])
        else:
            self.studies.begin_waiting(participant, time.time())

    def answer(self, visitor: Visitor, about: str, given: Mapping[str, Any]) -> None:
        """Answers that come again, or from a second tab, change nothing."""
        study, participant = visitor.study, self._enrolled(visitor)
        if self.progress(study, participant).form_due == about:
            document = orjson.dumps(checked_answers(questions_about(study.survey, about), given)).decode()
            self.studies.add_form(Form(participant.table_id, about, document, time.time()))

    def withdraw(self, visitor: Visitor) -> None:
        """A code that was earned stays good: withdrawing must cost nothing."""
        if participant := self.find(visitor):
            completed_at = self.progress(visitor.study, participant).completed_at
            self._wakeups.wake(*self.studies.withdraw(participant, time.time(), completed_at))

    def _start_match(self, study: Study, group: Sequence[Participant]) -> None:
        condition = group[0].condition
        self._require_opponent(condition)
        seats = seated(study, [(one, self.progress(study, one).done) for one in group])
        words = ["human" if seat in seats else str(condition) for seat in range(study.players)]
        people = [(Caller(self._table(one), "human_ui", ""), one.begun) for _, one in sorted(seats.items())]
        edition = self._library.pinned(study.environment_id, study.revision)
        self._seating.start_in_study(
            people, edition, Setup(words, move_seconds=study.move_seconds), study.id, condition
        )

    def _table(self, participant: Participant) -> Table:
        table = self._tables.find("id", participant.table_id)
        assert table is not None
        return table

    def _enrolled(self, visitor: Visitor) -> Participant:
        participant = self.find(visitor)
        if participant is None or participant.withdrawn_at is not None:
            raise ArenaError("forbidden", "You are not taking part in this study. Reload the page.")
        return participant

    def _require_opponent(self, condition: str | None) -> None:
        if condition and not self._opponents.offers(agent_named(condition)):
            raise ArenaError("forbidden", "This study's opponent is not set up on the server. Tell the researcher.")


def _private_table(now: float) -> Table:
    """Its `person_hash` is the hash of nothing, so no cookie leads to it."""
    return Table(new_token("t"), new_token("k"), new_token("p"), new_token("x"), now, now, person_hash=new_token("s"))
