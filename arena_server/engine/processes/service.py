"""A helper process that runs functions of this package, for work that must not run in the caller's process.

A process keeps its modules loaded, so a function may cache. In a pool, any process can get any call.
"""

import io
import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, LifoQueue
from typing import Any, Unpack

import orjson

from arena_server import limits
from arena_server.engine.processes import protocol
from arena_server.engine.processes.connection import Connection, blocking_pair
from arena_server.engine.processes.deadline import BlockedError, OutOfCpuTimeError
from arena_server.engine.processes.environment import child_environment
from arena_server.engine.processes.protocol import Message, Request, Settings
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.errors import ArenaError

# Each thread of a numerical library takes memory, and Arrow's own allocator reserves a gigabyte at once. Both would
# count against a memory limit.
_LIBRARY_SETTINGS = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
_STANDARD_ERROR = 2


class ServiceError(Exception):
    """The process ended with `status`, ran out of CPU time (`timed_out`), or met an unexpected error."""

    def __init__(self, problem: str, *, timed_out: bool = False, status: int | None = None) -> None:
        super().__init__(problem)
        self.timed_out = timed_out
        self.status = status


def name_of(function: Callable[..., Any] | str) -> str:
    return function if isinstance(function, str) else f"{function.__module__}:{function.__name__}"


class Service:
    """One process, started on first use and replaced when it dies. For one thread at a time."""

    def __init__(self, **settings: Unpack[Settings]) -> None:
        self._settings = settings
        self._popen: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int | None:
        return self._popen.pid if self._popen else None

    def call(self, function: Callable[..., Any] | str, *arguments: Any, seconds: float) -> Any:
        """The result of a top-level function, or of `module:name`. See `stream`."""
        ((_, result),) = self.stream({"function": name_of(function), "arguments": arguments}, seconds)
        return result

    def stream(self, request: Request, seconds: float) -> Iterator[Message]:
        """Yields progress and output, and last the result. The function's ArenaError or GameError is raised here.

        `seconds` is CPU time, of the process and its workers, and one that stays blocked is ended as `unavailable`.
        Infinity lifts both limits. The process is running when this returns, so `kill` is sure to end the call.
        """
        encoded = protocol.encode(protocol.CALL, request)
        if self._popen is None or self._popen.poll() is not None:
            self.close()
            self._start()
        return self._exchange(encoded, seconds)

    def kill(self) -> None:
        """From any thread. A call in flight fails."""
        if popen := self._popen:
            popen.kill()

    def close(self) -> int | None:
        """Returns the exit status, which is the process's own if it had already died."""
        popen, self._popen = self._popen, None
        if popen is None:
            return None
        popen.kill()
        self._replies.close()
        return popen.wait()

    def _exchange(self, request: bytes, seconds: float) -> Iterator[Message]:
        try:
            blocked_seconds = limits.CHILD_BLOCKED_SECONDS if math.isfinite(seconds) else math.inf
            deadline = self._connection.limit_in_total(seconds, blocked_seconds)
            self._connection.send(request)
            while (message := protocol.read(self._replies))[0] in (protocol.PROGRESS, protocol.OUTPUT):
                yield message
                deadline.check_if_due()  # A process that keeps sending is never waited for.
        except BaseException as error:
            status = self.close()  # A late reply would be taken for the next call's.
            if isinstance(error, OutOfCpuTimeError):
                raise ServiceError(f"did not answer within {seconds:g} s of CPU time", timed_out=True) from None
            if isinstance(error, BlockedError):
                raise ArenaError("unavailable", "A worker process stopped responding. Try again.") from None
            if isinstance(error, OSError):
                problem = "ran out of memory" if status == protocol.OUT_OF_MEMORY else "ended its process"
                raise ServiceError(problem, status=status) from None
            raise
        kind, value = message
        if kind == protocol.ARENA_ERROR:
            raise ArenaError(*value)
        if kind == protocol.GAME_ERROR:
            raise GameError(*value)
        if kind == protocol.FAILURE:
            raise ServiceError(value)
        yield message

    def _start(self) -> None:
        ours, theirs = blocking_pair()
        printed = _STANDARD_ERROR if self._settings.get("may_log") else subprocess.DEVNULL
        hashing = {"PYTHONHASHSEED": "0"} if self._settings.get("fixed_hashes") else {}
        with theirs:
            argument = orjson.dumps([theirs.fileno(), os.getpid(), self._settings])
            self._popen = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.child", argument],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                env=child_environment(*self._settings.get("variables", ())) | _LIBRARY_SETTINGS | hashing,
                process_group=0,  # Ctrl-C is for the parent, which decides what to finish first.
            )
        self._connection = Connection(ours, self._popen.pid)
        self._replies = io.BufferedReader(self._connection)


class ServicePool:
    """Services shared between threads, and fairly between tenants. Those that are never needed are never started."""

    def __init__(self, size: int, **settings: Unpack[Settings]) -> None:
        self.services = [Service(**settings) for _ in range(size)]
        self.slots = FairSemaphore(size)
        self._closed = False
        self._idle: LifoQueue[Service] = LifoQueue()
        for service in self.services:
            self._idle.put(service)

    def call(self, function: Callable[..., Any] | str, *arguments: Any, seconds: float) -> Any:
        with self.borrowed() as service:
            return service.call(function, *arguments, seconds=seconds)

    def call_pure(self, function: Callable[..., Any] | str, *arguments: Any, seconds: float) -> Any:
        """For a call that can be repeated, so that a process that was killed from outside costs only a second try."""
        try:
            return self.call(function, *arguments, seconds=seconds)
        except ServiceError as error:
            if error.timed_out:
                raise
        return self.call(function, *arguments, seconds=seconds)

    @contextmanager
    def borrowed(self) -> Iterator[Service]:
        tenant = self.slots.acquire()
        service = self._idle.get()
        try:
            if self._closed:
                raise ArenaError("unavailable", "The server is stopping. Try again when it is back.")
            yield service
        finally:
            self._idle.put(service)
            self.slots.release(tenant)

    def close(self) -> None:
        """Calls in flight fail, and later ones are refused."""
        self._closed = True
        taken: list[Service] = []
        while len(taken) < len(self.services):
            for service in self.services:  # Repeatedly, since a call may have been just about to start one.
                service.kill()
            with suppress(Empty):
                taken.append(self._idle.get(timeout=0.05))
        for service in taken:
            service.close()
            self._idle.put(service)
