"""A fixed set of workers shared between threads, and fairly between tables. Each starts when it is first needed."""

import os
from collections.abc import Sequence
from queue import LifoQueue

from arena_server.engine.sandbox.calls import Call, Engine, Program, Result
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.errors import ArenaError


class WorkerPool:
    engine: Engine = "quickjs"

    def __init__(self, size: int | None = None, *, niceness: int = 0) -> None:
        # More workers than a small machine has cores, so that a few runaway games cannot hold them all.
        self.size = size or max(4, min(os.cpu_count() or 1, 16))
        self._workers = [Worker(start=False, niceness=niceness) for _ in range(self.size)]
        self.slots = FairSemaphore(self.size)
        self.stopping = False  # Ends work of many calls, such as a long trace, at its next one.
        # Last in, first out: the worker that ran last most likely has the program loaded.
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def run(self, program: Program, calls: Sequence[Call]) -> list[Result]:
        tenant = self.slots.acquire()
        worker = self._idle.get()
        try:
            if self.stopping:
                raise ArenaError("unavailable", "The server is stopping. Try again when it is back.")
            return worker.run(program, calls)
        finally:
            self._idle.put(worker)
            self.slots.release(tenant)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
