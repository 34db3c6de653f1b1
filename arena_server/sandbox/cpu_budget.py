"""A limit on CPU time, which unlike wall time does not run faster on a busy machine."""

import math
import os
import time

from arena_server.sandbox.deadline import _sample

# Reading the counts takes milliseconds, and callers ask after every step.
_SECONDS_BETWEEN_READINGS = 0.2


class CpuBudget:
    """Counts this process and its workers, from now on."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._spent = 0.0
        self._used = _sample(os.getpid())[0] if math.isfinite(seconds) else None
        self._read_at = time.monotonic()

    @property
    def seconds_left(self) -> float:
        if self._used is not None and time.monotonic() > self._read_at + _SECONDS_BETWEEN_READINGS:
            used, _ = _sample(os.getpid())
            self._spent += sum(max(seconds - self._used.get(pid, 0), 0) for pid, seconds in used.items())
            self._used, self._read_at = used, time.monotonic()
        return self.seconds - self._spent
