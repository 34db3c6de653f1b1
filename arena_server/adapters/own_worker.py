"""A worker for an object that a user's script holds, and may fork, pickle or drop without closing."""

import os
import threading
import weakref
from collections.abc import Sequence
from typing import Any

from arena_server.sandbox.calls import Call, Program, Result
from arena_server.sandbox.worker import Worker


def _close(worker: Worker, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not end its parent's worker.
        worker.close()


class OwnWorker:
    """Starts on first use in each process. Calls are pure, so a copy needs nothing of the original."""

    def __init__(self) -> None:
        self._owner: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return OwnWorker, ()

    @property
    def pid(self) -> int | None:
        return self._worker.pid if self._owner == os.getpid() else None

    def run(self, program: Program, calls: Sequence[Call]) -> list[Result]:
        if self._owner != os.getpid():
            self._worker, self._lock = Worker(), threading.Lock()
            self._finalise = weakref.finalize(self, _close, self._worker, os.getpid())
            self._owner = os.getpid()
        with self._lock:
            return self._worker.run(program, calls)

    def close(self) -> None:
        if self._owner is not None:
            self._finalise()
            self._owner = None
