"""Plays a run on several cores, and yields its matches in order."""

import math
import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from arena_server.data.selfplay.batch import Batch
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.refereed import Host
from arena_server.engine.processes.confinement import (
    FILE_VARIABLES,
    NETWORK_VARIABLES,
    child_environment,
    environment_replaced,
)
from arena_server.engine.processes.orphans import exit_with_parent
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError

_BATCH_SECONDS = 0.25
_BATCHES_AHEAD = 3  # For each worker, so that one long match does not leave the others idle.

Timed = tuple[Batch, float]

_host: Host


def play_all(plan: Plan, numbers: range, workers: int) -> Generator[Batch]:
    shares = _Shares(numbers, workers)
    return _in_this_process(plan, shares) if workers == 1 else _in_workers(plan, shares, workers)


class _Shares:
    """Cuts the run into pieces that take about the same time, whatever a match takes."""

    def __init__(self, numbers: range, workers: int) -> None:
        self._left = numbers
        self._workers = workers
        self._size = 1

    def take(self) -> range:
        size = min(self._size, math.ceil(len(self._left) / self._workers))
        share, self._left = self._left[:size], self._left[size:]
        return share

    def noting(self, batch: Batch, seconds: float) -> Batch:
        count = len(batch.outcomes)
        self._size = max(1, min(8 * count, int(count * _BATCH_SECONDS / max(seconds, 1e-6))))
        return batch


def _timed(host: Host, numbers: range) -> Timed:
    started = time.monotonic()
    return host.play(numbers), time.monotonic() - started


def _in_this_process(plan: Plan, shares: _Shares) -> Generator[Batch]:
    with Worker(plan.engine) as worker:
        host = Host(plan, worker)
        while share := shares.take():
            yield shares.noting(*_timed(host, share))


def _in_workers(plan: Plan, shares: _Shares, workers: int) -> Generator[Batch]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (plan, os.getpid()))
    waiting: deque[Future[Timed]] = deque()
    try:
        while True:
            while len(waiting) < _BATCHES_AHEAD * workers and (share := shares.take()):
                waiting.append(_submit(pool, share))
            if not waiting:
                return
            yield shares.noting(*waiting.popleft().result())
    except BrokenProcessPool:
        raise ArenaError("unavailable", "A worker process died. The matches before that were kept.") from None
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        pool.shutdown(cancel_futures=True)


def _submit(pool: ProcessPoolExecutor, numbers: range) -> Future[Timed]:
    # A worker that starts here inherits the mask, and so leaves Ctrl-C to this process.
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    try:
        with environment_replaced(child_environment(*FILE_VARIABLES, *NETWORK_VARIABLES)):
            return pool.submit(_play_in_worker, numbers)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _start_worker(plan: Plan, parent: int) -> None:
    global _host
    exit_with_parent(parent)
    _host = Host(plan, Worker(plan.engine))


def _play_in_worker(numbers: range) -> Timed:
    return _timed(_host, numbers)
