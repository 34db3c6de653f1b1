"""A visitor's way through a study.

Each participant plays at a table of their own whose secrets nobody is given. So no agent, tool or other page can see,
move in, resign or delete their matches, and their pseudonym is like no other.
"""

import hashlib
import time
from dataclasses import dataclass
from typing import Literal

from arena_server.agents.registry import agent_named
from arena_server.data.callers import Caller, pseudonym
from arena_server.data.catalog.library import Library
from arena_server.data.store import Store
from arena_server.data.store.studies import Participant, Study, StudyStore
from arena_server.data.store.tables import Table
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError
from arena_server.server.matches.opponents import Opponents
from arena_server.server.matches.seating import Seating, Setup
from arena_server.server.studies.codes import new_code
from arena_server.server.studies.progress import Progress, progress_of, seat_kinds
from arena_server.wakeups import Wakeups

Admission = Literal["open", "full", "closed"]


@dataclass(frozen=True)
class Visitor:
    """Set by the server from the link and the study's cookie."""

    study: Study
    secret: str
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

    def study_at(self, token: str) -> Study:
        study = self.studies.find("token", token)
        if study is None:
            raise ArenaError("not_found", "There is no study at this link. Check that it was copied whole.")
        return study

    def find(self, visitor: Visitor) -> Participant | None:
        return self.studies.participant(visitor.study.id, visitor.digest)

    def progress(self, study: Study, participant: Participant) -> Progress:
        return progress_of(study, participant, self.studies.attempts(participant))

    def caller(self, visitor: Visitor, participant: Participant | None = None) -> Caller:
        table = self._tables.find("id", (participant or self._enrolled(visitor)).table_id)
        assert table is not None
        return Caller(table, "human_ui", visitor.base_url, visitor.arrived_at)

    def agree(self, visitor: Visitor) -> None:
        """Enrols them, unless they have been or there is no place."""
        study, now = visitor.study, time.time()
        self._require_opponent(study)
        table = _private_table(now)
        newcomer = Participant(study.id, visitor.digest, table.id, str(pseudonym(table, "human")), new_code(), now)
        self.studies.enrol(study, table, newcomer)

    def start_next(self, visitor: Visitor, begun: int) -> None:
        """`begun` is how many matches the page knew of, so that a second click or tab starts nothing."""
        study, participant = visitor.study, self._enrolled(visitor)
        progress = self.progress(study, participant)
        if begun != participant.begun or progress.is_playing or progress.completed_at is not None:
            return
        self._require_opponent(study)
        edition = self._library.pinned(study.environment_id, study.revision)
        setup = Setup(seat_kinds(study, participant, progress.done), move_seconds=study.move_seconds)
        self._seating.start_in_study(self.caller(visitor, participant), edition, setup, study.id, begun)

    def withdraw(self, visitor: Visitor) -> None:
        """A code that was earned stays good: withdrawing must cost nothing."""
        if participant := self.find(visitor):
            self.studies.withdraw(participant, time.time(), self.progress(visitor.study, participant).completed_at)
            self._wakeups.wake(participant.table_id)

    def _enrolled(self, visitor: Visitor) -> Participant:
        participant = self.find(visitor)
        if participant is None or participant.withdrawn_at is not None:
            raise ArenaError("forbidden", "You are not taking part in this study. Reload the page.")
        return participant

    def _require_opponent(self, study: Study) -> None:
        if study.opponent and not self._opponents.offers(agent_named(study.opponent)):
            raise ArenaError("forbidden", "This study's opponent is not set up on the server. Tell the researcher.")


def _private_table(now: float) -> Table:
    """Its `person_hash` is the hash of nothing, so no cookie leads to it."""
    return Table(new_token("t"), new_token("k"), new_token("p"), new_token("x"), now, now, person_hash=new_token("s"))
