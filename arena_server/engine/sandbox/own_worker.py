"""A worker for an object that a user's script holds, and may fork, pickle or drop without closing."""

import os
import threading
import weakref
from collections.abc import Generator, Sequence
from typing import Any

from arena_server.engine.sandbox.calls import Call, Engine, Program, Result
from arena_server.engine.sandbox.worker import Worker


def _close(worker: Worker, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not end its parent's worker.
        worker.close()


class _Running:
    def __init__(self, engine: Engine) -> None:
        self.owner = os.getpid()
        self.worker = Worker(engine, eager=True)
        self.lock = threading.Lock()
        self.close = weakref.finalize(self, _close, self.worker, self.owner)


class OwnWorker:
    """Starts on first use in each process. Calls are pure, so a copy needs nothing of the original."""

    def __init__(self, engine: Engine = "quickjs") -> None:
        self.engine = engine
        self._running: _Running | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return OwnWorker, (self.engine,)

    def run(self, program: Program, calls: Sequence[Call]) -> list[Result]:
        return list(self.stream(program, calls))

    def stream(self, program: Program, calls: Sequence[Call]) -> Generator[Result]:
        running = self._running
        if running is None or running.owner != os.getpid():
            running = self._running = _Running(self.engine)
        with running.lock:
            yield from running.worker.stream(program, calls)

    def close(self) -> None:
        running, self._running = self._running, None
        if running:
            running.close()
