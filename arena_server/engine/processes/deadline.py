"""Decides when to stop waiting for a child process, in a way that a busy or paused machine does not affect."""

import math
import time

from arena_server.engine.processes.cpu_budget import CpuMeter


class OutOfCpuTimeError(TimeoutError):
    """The child and its descendants used all the CPU time that they were allowed."""


class BlockedError(TimeoutError):
    """The child and its descendants neither ran nor waited for a core, for as long as they were allowed."""


def check_period(seconds: float) -> float:
    return min(max(seconds / 10, 0.001), 1.0)


class Deadline:
    """Call `check` after each `period` without an answer. Counting starts at the first, so a quick answer is free.

    It counts periods and not wall time, so a pause of this process or the machine counts as one period at most.
    """

    def __init__(self, pid: int, cpu_seconds: float, blocked_seconds: float) -> None:
        self.period = check_period(min(cpu_seconds, blocked_seconds))
        self._meter = CpuMeter(pid)
        self._cpu_left = cpu_seconds
        self._blocked_left = blocked_seconds
        self._checked_at = time.monotonic()

    def check_if_due(self) -> None:
        if time.monotonic() > self._checked_at + self.period:
            self.check()

    def check(self) -> None:
        if self._cpu_left == self._blocked_left == math.inf:
            return
        self._checked_at = time.monotonic()
        spent, runnable = self._meter.read()
        self._cpu_left -= spent
        if spent < self.period / 20 and not runnable:  # One that wakes only to sleep again is blocked too.
            self._blocked_left -= self.period
        if self._cpu_left < 0:
            raise OutOfCpuTimeError
        if self._blocked_left < 0:
            raise BlockedError
