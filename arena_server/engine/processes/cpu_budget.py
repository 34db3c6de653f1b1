"""Counts and limits CPU time, which unlike wall time does not run faster on a busy machine."""

import math
import os
import time
from contextlib import suppress

# A reading takes milliseconds, and callers ask after every step.
_SECONDS_BETWEEN_READINGS = 0.2


class CpuMeter:
    """Counts a process and its descendants, from the first reading on."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._used_before: dict[int, float] | None = None

    def read(self) -> tuple[float, bool]:
        """The CPU time used since the last reading, and whether any process is running or waiting for a core."""
        import psutil  # Most processes never wait long enough to need it.

        used, runnable = {}, False
        with suppress(psutil.Error):
            root = psutil.Process(self._pid)
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error), process.oneshot():
                    times = process.cpu_times()
                    used[process.pid] = times.user + times.system
                    runnable |= process.status() == psutil.STATUS_RUNNING
        before = used if self._used_before is None else self._used_before
        self._used_before = before | used
        # By process, because a worker that ends takes its count with it.
        return sum(max(seconds - before.get(pid, 0), 0) for pid, seconds in used.items()), runnable


class CpuBudget:
    """For this process and its workers, from now on."""

    def __init__(self, seconds: float) -> None:
        self._seconds_left = seconds
        self._meter = CpuMeter(os.getpid())
        self._read_at = math.inf
        if math.isfinite(seconds):
            self._read()

    @property
    def seconds_left(self) -> float:
        if time.monotonic() > self._read_at + _SECONDS_BETWEEN_READINGS:
            self._read()
        return self._seconds_left

    def _read(self) -> None:
        self._seconds_left -= self._meter.read()[0]
        self._read_at = time.monotonic()
