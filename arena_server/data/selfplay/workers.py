"""Plays a run on several cores, and yields its matches in order."""

import math
import pickle
import signal
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import IO

from arena_server import limits
from arena_server.data.selfplay.batch import Batch
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.refereed import MatchRunner
from arena_server.engine.processes.environment import POLICY_VARIABLES
from arena_server.engine.processes.protocol import OUTPUT, Request
from arena_server.engine.processes.service import ServiceError, ServicePool, name_of
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError

_BATCH_SECONDS = 0.25
_BATCHES_AHEAD = 3  # For each worker, so that one long match does not leave the others idle.

Timed = tuple[Batch, float]

_runner: MatchRunner | None = None


def play_all(plan: Plan, numbers: range, workers: int) -> Generator[Batch]:
    sizer = _BatchSizer(numbers, workers)
    return _in_this_process(plan, sizer) if workers == 1 else _in_workers(plan, sizer, workers)


class _BatchSizer:
    """Cuts the run into batches that take about the same time, whatever a match takes."""

    def __init__(self, numbers: range, workers: int) -> None:
        self._left = numbers
        self._workers = workers
        self._size = 1

    def take(self) -> range:
        size = min(self._size, math.ceil(len(self._left) / self._workers))
        numbers, self._left = self._left[:size], self._left[size:]
        return numbers

    def adjusted_to(self, batch: Batch, seconds: float) -> Batch:
        count = len(batch.outcomes)
        self._size = max(1, min(8 * count, int(count * _BATCH_SECONDS / max(seconds, 1e-6))))
        return batch


def _timed(runner: MatchRunner, numbers: range) -> Timed:
    started = time.monotonic()
    return runner.play(numbers), time.monotonic() - started


def _in_this_process(plan: Plan, sizer: _BatchSizer) -> Generator[Batch]:
    with Worker(plan.engine) as worker:
        runner = MatchRunner(plan, worker)
        while numbers := sizer.take():
            yield sizer.adjusted_to(*_timed(runner, numbers))


def _in_workers(plan: Plan, sizer: _BatchSizer, workers: int) -> Generator[Batch]:
    """Plans and batches are pickled, since these workers are trusted as much as this process."""
    pool = ServicePool(workers, variables=POLICY_VARIABLES, may_log=True)
    pickled_plan = pickle.dumps(plan).hex()

    def play(numbers: range) -> bytes:
        arguments = [numbers.start, numbers.stop, numbers.step]
        request = Request(function=name_of(_play_in_worker), arguments=arguments, block_bytes=limits.MIB)
        with pool.borrowed() as service:
            if service.pid is None:
                service.call(_start_worker, pickled_plan, seconds=math.inf)
            return b"".join(block for kind, block in service.stream(request, math.inf) if kind == OUTPUT)

    waiting: deque[Future[bytes]] = deque()
    with ThreadPoolExecutor(workers) as threads, closing(pool):
        try:
            while True:
                while len(waiting) < _BATCHES_AHEAD * workers and (numbers := sizer.take()):
                    waiting.append(threads.submit(play, numbers))
                if not waiting:
                    return
                yield sizer.adjusted_to(*pickle.loads(waiting.popleft().result()))
        except ServiceError:
            raise ArenaError("unavailable", "A worker process died. The matches before that were kept.") from None


def _start_worker(pickled_plan: str) -> None:
    global _runner
    for number in (signal.SIGINT, signal.SIGTERM):  # A job scheduler signals every process, and the parent decides.
        signal.signal(number, signal.SIG_IGN)
    plan = pickle.loads(bytes.fromhex(pickled_plan))
    _runner = MatchRunner(plan, Worker(plan.engine))


def _play_in_worker(start: int, stop: int, step: int, output: IO[bytes]) -> None:
    if _runner is None:  # This process replaces one that died while it was idle.
        raise SystemExit(1)
    pickle.dump(_timed(_runner, range(start, stop, step)), output)
