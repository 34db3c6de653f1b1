"""Which of a participant's matches count. It is worked out from the matches, so no counter can drift from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena_server.data.store.studies import Attempt, Participant, Study

_PLAYED_OUT = ("terminal", "max_steps")


@dataclass(frozen=True)
class Progress:
    done: int
    latest: Attempt | None
    latest_counts: bool
    completed_at: float | None

    @property
    def is_playing(self) -> bool:
        return self.latest is not None and self.latest.end_reason is None


def progress_of(study: Study, participant: Participant, attempts: Sequence[Attempt]) -> Progress:
    """A match that was cut short is played again. One that breaks twice counts, or nobody could finish.

    An opponent's forfeit is a break too, since the participant has not had the match that the study is about.
    """
    done, counts, has_broken = 0, False, False
    for attempt in attempts:
        broke = attempt.end_reason in ("game_error", "forfeited")
        counts = attempt.end_reason in _PLAYED_OUT or (broke and has_broken)
        has_broken = not counts and (broke or has_broken)
        done += counts
    latest = attempts[-1] if attempts else None
    return Progress(
        done, latest, counts, latest.ended_at if latest and done >= study.matches else participant.completed_at
    )


def seat_kinds(study: Study, participant: Participant, done: int) -> list[str]:
    """The participant moves on one seat with each match that counts."""
    own = (participant.first_seat + done) % study.players
    return ["human" if seat == own else str(study.opponent) for seat in range(study.players)]
