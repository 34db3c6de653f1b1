"""When a match runs out of time. Time that the server loses is charged to nobody."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from arena_server.engine.match import Ending, Match
from arena_server.server.matches.queued import QueuedMove
from arena_server.server.matches.stalls import Stalls

_STUDY_ABANDON_SECONDS = 7 * 24 * 3600  # A participant who comes back the next day finds their match.


@dataclass(frozen=True)
class Clock:
    abandon_after_seconds: float
    # After a restart or a failure of the store, every wait starts afresh from here. A stall only pauses them.
    running_since: Callable[[], float]
    stalls: Stalls = field(default_factory=Stalls)
    queued: set[QueuedMove] = field(default_factory=set)
    # By match, when a slow commit of its turn ended. Nobody could see the turn before that.
    shown_at: dict[str, float] = field(default_factory=dict)

    def move_deadline(self, match: Match) -> float | None:
        """The move clock starts once every seat is taken."""
        if match.ending or match.move_seconds is None or any(seat.kind == "open" for seat in match.seats):
            return None
        return self._after(match, match.move_seconds)

    def expiry(self, match: Match) -> float:
        abandon_after = max(self.abandon_after_seconds, _STUDY_ABANDON_SECONDS if match.study else 0)
        return self.move_deadline(match) or self._after(match, abandon_after)

    def ending_by_time(self, match: Match, now: float) -> Ending | None:
        if match.ending or self.stalls.not_after_now(now) < self.expiry(match):
            return None
        if self.move_deadline(match) is None:
            return Ending("abandoned", now)
        late = match.awaited
        return Ending("timeout", now, by=late[0] if len(late) == 1 else None)

    def has_timely_move_queued(self, match: Match) -> bool:
        expiry = self.expiry(match)
        return any(move.may_be_for(match, before=expiry) for move in self.queued.copy())

    def seconds_taken(self, match: Match, since: float, until: float) -> float:
        since, until = max(since, self.shown_at.get(match.id, 0)), self.stalls.not_after_now(until)
        return until - since - self.stalls.seconds_between(since, until)

    def _after(self, match: Match, seconds: float) -> float:
        since = max(self.running_since(), _waiting_since(match), self.shown_at.get(match.id, 0))
        return min(self.stalls.deadline(since, seconds), time.time() + seconds)


def _waiting_since(match: Match) -> float:
    return max(match.turn_started_at, *(seat.seated_at for seat in match.seats))


def wait_starts_in_future(match: Match) -> bool:
    """This happens when the wall clock has been set back."""
    return not match.ending and _waiting_since(match) > time.time()


def restart_wait(match: Match) -> None:
    match.turn_started_at = min(match.turn_started_at, now := time.time())
    for seat in match.seats:
        seat.seated_at = min(seat.seated_at, now)
