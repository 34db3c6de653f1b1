"""The parent's end of a socket to a child process."""

import io
import signal
import socket
import struct
from collections.abc import Callable
from typing import Any

from arena_server.engine.processes.deadline import Deadline, check_period

CRASH_STATUSES = (-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE, -signal.SIGTRAP)


def blocking_pair() -> tuple[socket.socket, socket.socket]:
    """Whatever `socket.setdefaulttimeout` says. A child takes an empty read for the end of its parent."""
    ours, theirs = socket.socketpair()
    ours.setblocking(True)
    theirs.setblocking(True)
    return ours, theirs


class Connection(io.RawIOBase):
    """A wait for the child raises the errors of its `Deadline`."""

    def __init__(self, ours: socket.socket, pid: int) -> None:
        self._socket = ours
        self._pid = pid
        self._limits = (0.0, 0.0)
        self._deadline: Deadline | None = None

    def limit_in_total(self, cpu_seconds: float, blocked_seconds: float) -> Deadline:
        """All waits from now on share one deadline."""
        self.limit_each_wait(cpu_seconds, blocked_seconds)
        self._deadline = Deadline(self._pid, cpu_seconds, blocked_seconds)
        return self._deadline

    def limit_each_wait(self, cpu_seconds: float, blocked_seconds: float) -> None:
        if self._limits == (cpu_seconds, blocked_seconds):
            return
        self._limits = (cpu_seconds, blocked_seconds)
        # The kernel's own time-outs. Python's cost a poll, and so a loss of the GIL, before each read and write.
        period = struct.pack("ll", *divmod(round(check_period(min(self._limits)) * 1e6), 10**6))
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self._socket.setsockopt(socket.SOL_SOCKET, option, period)

    def send(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[self._wait_for(self._socket.send, left) :]

    def readinto(self, buffer: Any) -> int:
        return self._wait_for(self._socket.recv_into, buffer)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()
        super().close()

    def _wait_for(self, transfer: Callable[[Any], int], buffer: Any) -> int:
        deadline = self._deadline
        while True:
            try:
                return transfer(buffer)
            except BlockingIOError:
                deadline = deadline or Deadline(self._pid, *self._limits)
                deadline.check()
