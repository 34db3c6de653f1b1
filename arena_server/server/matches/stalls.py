"""Time in which this server could not read a request: it was stopped, asleep or busy, or its clock jumped forward."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

TICK_SECONDS = 0.1
SHORTEST_STALL_SECONDS = 0.25
_GRACE_SECONDS = 0.5  # To read the requests that came during a stall.
_STALLS_KEPT = 1000


class _Stall(NamedTuple):
    start: float  # The last tick before it.
    end: float

    def seconds_between(self, start: float, end: float) -> float:
        """One tick always counts as running, so that clocks run out even on a server that does nothing but stall."""
        return max(0.0, min(self.end, end) - max(self.start + TICK_SECONDS, start))


class Stalls:
    """The event loop ticks, and any thread may ask. There are no stalls before the first tick."""

    def __init__(self) -> None:
        # One value, so that no thread sees a new tick without the stall that it ended.
        self._state: tuple[float | None, Sequence[_Stall]] = (None, ())

    def tick(self, now: float) -> bool:
        """Whether the wall clock has been set back."""
        last, stalls = self._state
        gap = 0.0 if last is None else now - last
        if gap < 0:
            stalls = [_Stall(stall.start + gap, stall.end + gap) for stall in stalls]
        elif gap > SHORTEST_STALL_SECONDS:
            stalls = [*stalls, _Stall(now - gap, now)]
            if len(stalls) > _STALLS_KEPT:
                stalls.remove(min(stalls[: _STALLS_KEPT // 2], key=lambda stall: stall.end - stall.start))
        self._state = (now, stalls)
        return gap < 0

    def not_after_now(self, moment: float) -> float:
        """For a time that was read earlier, perhaps before the clock was set back."""
        return moment if self._state[0] is None else min(moment, time.time())

    def seconds_between(self, start: float, end: float) -> float:
        return sum(stall.seconds_between(start, end) for stall in self._since(start))

    def deadline(self, start: float, seconds: float) -> float:
        """When the server will have run for so many seconds."""
        deadline, earliest = start + seconds, start
        for stall in self._since(start):
            if stall.start >= deadline:
                break
            deadline += stall.seconds_between(start, stall.end)
            earliest = stall.end + _GRACE_SECONDS
        return max(deadline, earliest)

    def _since(self, start: float) -> Sequence[_Stall]:
        now, (last, stalls) = time.time(), self._state
        stalls = stalls[bisect_right(stalls, start, key=lambda stall: stall.end) :]
        # A thread can run before the event loop's first tick after a stall.
        return [*stalls, _Stall(last, now)] if last is not None and now - last > SHORTEST_STALL_SECONDS else stalls
