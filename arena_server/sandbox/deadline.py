"""Decides when to stop waiting for a child process, in a way that a busy or paused machine does not affect."""

from contextlib import suppress


class OutOfCpuTimeError(TimeoutError):
    """The child and its descendants used all the CPU time that they were allowed."""


class BlockedError(TimeoutError):
    """The child and its descendants neither ran nor waited for a core, for as long as they were allowed."""


def check_period(seconds: float) -> float:
    return min(max(seconds / 10, 0.001), 1.0)


class Deadline:
    """Call `check` after each `period` without an answer. Counting starts at the first, so a quick answer is free.

    No clock is read. However long this process or the machine was paused, the pause counts as one period at most.
    """

    def __init__(self, pid: int, cpu_seconds: float, blocked_seconds: float) -> None:
        self.period = check_period(min(cpu_seconds, blocked_seconds))
        self._pid = pid
        self._cpu_left = cpu_seconds
        self._blocked_left = blocked_seconds
        self._used_before: dict[int, float] | None = None

    def check(self) -> None:
        used, runnable = _sample(self._pid)
        before = used if self._used_before is None else self._used_before
        # By process, because a worker that ends takes its count with it.
        spent = sum(max(seconds - before.get(pid, 0), 0) for pid, seconds in used.items())
        self._used_before = before | used
        self._cpu_left -= spent
        if not spent and not runnable:
            self._blocked_left -= self.period
        if self._cpu_left < 0:
            raise OutOfCpuTimeError
        if self._blocked_left < 0:
            raise BlockedError


def _sample(pid: int) -> tuple[dict[int, float], bool]:
    """The CPU time of a process and of each descendant, and whether any of them is running or waiting for a core."""
    import psutil  # Most processes never wait long enough to need it.

    used, runnable = {}, False
    with suppress(psutil.Error):
        child = psutil.Process(pid)
        for process in (child, *child.children(recursive=True)):
            with suppress(psutil.Error), process.oneshot():
                times = process.cpu_times()
                used[process.pid] = times.user + times.system
                runnable |= process.status() == psutil.STATUS_RUNNING
    return used, runnable
