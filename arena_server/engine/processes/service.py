"""Long-lived Python processes for work that must not run in the server: native game engines, and search.

A request is one JSON line that names a function of this package, and so is its answer. A process keeps its modules
loaded, so a function may cache, but its answer must not depend on that: any process can get any call.
"""

import io
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, LifoQueue
from typing import Any

import orjson

from arena_server import limits
from arena_server.engine.processes.confinement import ONE_THREAD, child_environment
from arena_server.engine.processes.connection import Connection, blocking_pair
from arena_server.engine.processes.deadline import BlockedError, OutOfCpuTimeError
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.errors import ArenaError

_LONGEST_REPLY_BYTES = 256 * limits.MIB


class ServiceError(Exception):
    """The process died, met an error that the function did not expect, or ran out of CPU time (`timed_out`)."""

    def __init__(self, problem: str, *, timed_out: bool = False) -> None:
        super().__init__(problem)
        self.timed_out = timed_out


class Service:
    """One process, started on first use and replaced when it dies. For one thread at a time."""

    def __init__(self, *, niceness: int = 0, address_space_bytes: int = 0, filtered: bool = False) -> None:
        """A `filtered` process can read files, but cannot write them, make a socket or start a process."""
        self._settings = [str(niceness), str(address_space_bytes), str(int(filtered))]
        self._popen: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int | None:
        return self._popen.pid if self._popen else None

    def call(self, function: Callable[..., Any] | str, *arguments: Any, seconds: float) -> Any:
        """`function` is a top-level function or `module:name`. Its ArenaError or GameError is raised here.

        `seconds` is CPU time, of the process and its workers. One that stays blocked is ended as `unavailable`.
        """
        name = function if isinstance(function, str) else f"{function.__module__}:{function.__name__}"
        kind, value = orjson.loads(self._exchange(orjson.dumps([name, arguments]) + b"\n", seconds))
        if kind == "refusal":
            raise ArenaError(*value)
        if kind == "game_error":
            raise GameError(*value)
        if kind == "failure":
            raise ServiceError(value)
        return value

    def kill(self) -> None:
        """From any thread. A call in flight fails."""
        if popen := self._popen:
            popen.kill()

    def close(self) -> None:
        if popen := self._popen:
            self._popen = None
            popen.kill()
            self._replies.close()
            popen.wait()

    def _exchange(self, request: bytes, seconds: float) -> bytes:
        if self._popen is None or self._popen.poll() is not None:
            self.close()
            self._start()
        try:
            self._connection.set_limits(seconds, limits.CHILD_BLOCKED_SECONDS)
            self._connection.send(request)
            line = self._replies.readline(_LONGEST_REPLY_BYTES)
            if not line.endswith(b"\n"):
                raise ConnectionError
        except BaseException as error:
            self.close()  # A late reply would be taken for the next call's.
            if isinstance(error, OutOfCpuTimeError):
                raise ServiceError(f"did not answer within {seconds:g} s of CPU time", timed_out=True) from None
            if isinstance(error, BlockedError):
                raise ArenaError("unavailable", "A worker process stopped responding. Try again.") from None
            if isinstance(error, OSError):
                raise ServiceError("ended its process") from None
            raise
        return line

    def _start(self) -> None:
        ours, theirs = blocking_pair()
        module = "arena_server.engine.processes.service_child"
        with theirs:
            self._popen = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno()), str(os.getpid()), *self._settings],
                pass_fds=[theirs.fileno()],
                # Native engines print states, which are secrets, when they fail.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=child_environment() | ONE_THREAD,
                process_group=0,
            )
        self._connection = Connection(ours, self._popen.pid)
        self._replies = io.BufferedReader(self._connection)


class ServicePool:
    """Services shared between threads. A call waits its table's turn, and those never needed are never started."""

    def __init__(self, size: int, *, niceness: int = 0, address_space_bytes: int = 0, filtered: bool = False) -> None:
        self.services = [
            Service(niceness=niceness, address_space_bytes=address_space_bytes, filtered=filtered) for _ in range(size)
        ]
        self.places = FairSemaphore(size)
        self._closed = False
        self._idle: LifoQueue[Service] = LifoQueue()
        for service in self.services:
            self._idle.put(service)

    def call(self, function: Callable[..., Any] | str, *arguments: Any, seconds: float) -> Any:
        with self._borrowed() as service:
            if self._closed:
                raise ArenaError("unavailable", "The server is stopping. Try again when it is back.")
            return service.call(function, *arguments, seconds=seconds)

    def close(self) -> None:
        """Calls in flight fail, and later ones are refused."""
        self._closed = True
        taken: list[Service] = []
        while len(taken) < len(self.services):
            for service in self.services:  # Again and again, since a call may have been just about to start one.
                service.kill()
            with suppress(Empty):
                taken.append(self._idle.get(timeout=0.05))
        for service in taken:
            service.close()
            self._idle.put(service)

    @contextmanager
    def _borrowed(self) -> Iterator[Service]:
        tenant = self.places.wait()
        service = self._idle.get()
        try:
            yield service
        finally:
            self._idle.put(service)
            self.places.give_back(tenant)
