"""Which of a participant's matches count. It is worked out from the matches, so no counter can drift from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena_server.data.store.attempts import Attempt
from arena_server.data.store.studies import Form, Participant, Study, StudyStore
from arena_server.server.studies.survey import END, questions_about

_PLAYED_OUT = ("terminal", "max_steps")


@dataclass(frozen=True)
class Progress:
    counted: list[str]  # The ids of the matches that count.
    latest: Attempt | None
    form_due: str | None  # What the questions that they must answer now are about.
    completed_at: float | None

    @property
    def done(self) -> int:
        return len(self.counted)

    @property
    def latest_counts(self) -> bool:
        return self.latest is not None and self.latest.match_id in self.counted[-1:]

    @property
    def is_playing(self) -> bool:
        return self.latest is not None and self.latest.end_reason is None


def read_progress(studies: StudyStore, study: Study, participant: Participant) -> Progress:
    forms = studies.forms(participant) if study.survey else []
    return progress_of(study, participant, studies.attempts(participant), forms)


def progress_of(study: Study, participant: Participant, attempts: Sequence[Attempt], forms: Sequence[Form]) -> Progress:
    if participant.withdrawn_at:
        return Progress([], None, None, participant.completed_at)
    counted, latest = _counted(attempts), attempts[-1] if attempts else None
    finished_at = latest.ended_at if latest and len(counted) >= study.matches else participant.timed_out_at
    # Someone who never got a partner has nothing to be asked about.
    subjects = [*counted[-1:], END] if counted and finished_at else counted[-1:]
    answered = {form.about for form in forms}
    due = next((about for about in subjects if about not in answered and questions_about(study.survey, about)), None)
    completed_at = None if due or not finished_at else max([finished_at, *(form.answered_at for form in forms)])
    return Progress(counted, latest, due, completed_at)


def _counted(attempts: Sequence[Attempt]) -> list[str]:
    """A match that was cut short is played again. One that breaks twice counts, or nobody could finish.

    An opponent who leaves or forfeits is a break too: the participant has not had the match that the study is about.
    """
    counted, has_broken = [], False
    for attempt in attempts:
        broke = attempt.end_reason == "game_error" or attempt.other_left
        counts = attempt.end_reason in _PLAYED_OUT or (broke and has_broken)
        has_broken = not counts and (broke or has_broken)
        if counts:
            counted.append(attempt.match_id)
    return counted


def seated(study: Study, turns: Sequence[tuple[Participant, int]]) -> dict[int, Participant]:
    """Each moves on one seat with each match that counts, or takes the next free one if a partner has that."""
    seats: dict[int, Participant] = {}
    # In a fixed order, so that two who meet again change seats.
    for participant, done in sorted(turns, key=lambda turn: turn[0].table_id):
        onward = ((participant.first_seat + done + step) % study.players for step in range(study.players))
        seats[next(seat for seat in onward if seat not in seats)] = participant
    return seats
