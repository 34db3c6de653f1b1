"""When a match runs out of time."""

from collections.abc import Callable
from dataclasses import dataclass

from arena_server.matches.match import Ending, Match

_STUDY_PATIENCE_SECONDS = 7 * 24 * 3600  # A participant who comes back the next day finds their match.


@dataclass(frozen=True)
class Clock:
    abandon_after_seconds: float
    # Time that the server or its store spent down is charged to nobody: every wait starts afresh from here.
    running_since: Callable[[], float]

    def move_deadline(self, match: Match) -> float | None:
        """The move clock starts once every seat is taken."""
        if match.ending or match.move_seconds is None or any(seat.kind == "open" for seat in match.seats):
            return None
        return self._waiting_since(match) + match.move_seconds

    def expiry(self, match: Match) -> float:
        patience = max(self.abandon_after_seconds, _STUDY_PATIENCE_SECONDS if match.study else 0)
        return self.move_deadline(match) or self._waiting_since(match) + patience

    def lapse(self, match: Match, now: float) -> Ending | None:
        if match.ending or now < self.expiry(match):
            return None
        if self.move_deadline(match) is None:
            return Ending("abandoned", now)
        late = match.awaited
        return Ending("timeout", now, by=late[0] if len(late) == 1 else None)

    def _waiting_since(self, match: Match) -> float:
        return max(self.running_since(), match.turn_started_at, *(seat.seated_at for seat in match.seats))
