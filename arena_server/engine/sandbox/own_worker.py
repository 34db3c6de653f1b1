"""A worker for an object that a user's script holds, and may fork, pickle or drop without closing."""

import os
import threading
import weakref
from collections.abc import Sequence
from functools import partial
from typing import Any

from arena_server.engine.sandbox.calls import Call, Engine, Program, Result
from arena_server.engine.sandbox.worker import Worker


def _close(worker: Worker, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not end its parent's worker.
        worker.close()


class _Running:
    def __init__(self, engine: Engine, options: dict[str, Any]) -> None:
        self.owner = os.getpid()
        self.worker = Worker(engine, eager=True, **options)
        self.lock = threading.Lock()
        self.close = weakref.finalize(self, _close, self.worker, self.owner)


class OwnWorker:
    """Starts on first use in each process. Calls are pure, so a copy needs nothing of the original."""

    def __init__(self, engine: Engine = "quickjs", **options: Any) -> None:
        """The options are `Worker`'s."""
        self.engine = engine
        self._options = options
        self._running: _Running | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(OwnWorker, **self._options), (self.engine,)

    def run(self, program: Program, calls: Sequence[Call]) -> list[Result]:
        running = self._running
        if running is None or running.owner != os.getpid():
            running = self._running = _Running(self.engine, self._options)
        with running.lock:
            return running.worker.run(program, calls)

    def close(self) -> None:
        running, self._running = self._running, None
        if running:
            running.close()
