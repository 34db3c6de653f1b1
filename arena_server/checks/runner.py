"""Runs many small tasks side by side, so that their calls share batches, within a budget of counted work."""

import math
import time
from collections.abc import Callable, Iterable, Iterator

from arena_server import limits
from arena_server.engine.games.rules import Task
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.sandbox.calls import Call, Program, Result
from arena_server.engine.sandbox.worker import Worker

# Such a fault costs about a second and voids the rest of its batch.
LIMIT_FAULTS = ("time", "memory", "crash")

_WIDTH = 16
_CHARS_PER_UNIT = 500
_REMEMBERED_COST = 0.3
_MEMO_CHARS = 16 * limits.MIB
# A worker reads a whole request before it answers, and its memory is limited.
_CHUNK_CHARS = 4 * limits.MIB
_PROGRESS_SECONDS = 0.25


def hit_limit(result: Result) -> bool:
    return result.error is not None and result.error.kind in LIMIT_FAULTS


class CutShortError(Exception):
    """The CPU time ran out before the counted work was done."""


class Runner:
    def __init__(self, worker: Worker, program: Program, cpu: CpuBudget, *, remember: bool = True) -> None:
        self._worker = worker
        self._cpu = cpu
        self.program = program
        self._remember = remember
        self._memo: dict[tuple[str, str], Result] = {}
        self._memo_chars = 0
        self.work = 0.0
        self.on_work: Callable[[float], None] = lambda work: None
        self._told_at = 0.0

    def run(
        self, tasks: Iterable[Task[None]], budget: float = math.inf, *, at_least: int = 1, limit_errors: int = 1
    ) -> bool:
        """Starts tasks until `budget` is spent. False if it stopped first, at that many `limit_errors`."""
        waiting, start, started, finished = iter(tasks), self.work, 0, 0
        active: list[tuple[Task[None], list[Call]]] = []
        while limit_errors > 0:
            spent = self.work - start
            # Widen only as tasks prove cheap, since all that start are run to their end.
            affordable = (budget - spent) * finished / max(spent, 1)
            while len(active) < max(1, min(_WIDTH, finished, affordable)) and (spent < budget or started < at_least):
                task = next(waiting, None)
                if task is None:
                    break
                started += 1
                self.work += _REMEMBERED_COST
                spent = self.work - start
                active += _resume(task, None)
            if not active:
                return True
            results = self._execute([call for _, calls in active for call in calls])
            before = len(active)
            active, limited = _deliver(active, results)
            finished += before - len(active)
            limit_errors -= limited
        return False

    def call(self, call: Call, program: Program | None = None) -> Result:
        """One call that is neither remembered nor counted, of the game or of another `program`."""
        self._report_progress()
        (result,) = self._worker.run(program or self.program, [call])
        if self._cpu.seconds_left <= 0:
            raise CutShortError
        return result

    def _report_progress(self) -> None:
        now = time.monotonic()
        if now > self._told_at + _PROGRESS_SECONDS:
            self._told_at = now
            self.on_work(self.work)

    def _execute(self, calls: list[Call]) -> list[Result]:
        self._report_progress()
        known = [self._memo.get((call.function, call.arguments)) for call in calls]
        fresh = iter(self._send([call for call, result in zip(calls, known, strict=True) if result is None]))
        results = []
        for call, remembered in zip(calls, known, strict=True):
            result = next(fresh) if remembered is None else remembered
            chars = len(call.arguments) + len(result.value) + len(result.state)
            self.work += (1 + chars / _CHARS_PER_UNIT + len(result.draws) / 25) * (
                _REMEMBERED_COST if remembered else 1
            )
            if self._remember and remembered is None and not (result.draws or result.error):
                self._memorise(call, result, chars)
            results.append(result)
        return results

    def _send(self, calls: list[Call]) -> list[Result]:
        results: list[Result] = []
        for chunk in _chunks(calls):
            for result in self._worker.stream(self.program, chunk):
                if self._cpu.seconds_left <= 0:
                    raise CutShortError
                results.append(result)
            if hit_limit(results[-1]):
                return results + results[-1:] * (len(calls) - len(results))
        return results

    def _memorise(self, call: Call, result: Result, chars: int) -> None:
        if self._memo_chars > _MEMO_CHARS:
            self._memo.clear()
            self._memo_chars = 0
        self._memo[call.function, call.arguments] = result
        self._memo_chars += chars + 300


def _chunks(calls: list[Call]) -> Iterator[list[Call]]:
    size = max(1, _CHUNK_CHARS // max((len(call.arguments) for call in calls), default=1))
    return (calls[start : start + size] for start in range(0, len(calls), size))


def _resume(task: Task[None], results: list[Result] | None) -> list[tuple[Task[None], list[Call]]]:
    try:
        return [(task, next(task) if results is None else task.send(results))]
    except StopIteration:
        return []


def _deliver(
    active: list[tuple[Task[None], list[Call]]], results: list[Result]
) -> tuple[list[tuple[Task[None], list[Call]]], bool]:
    """The tasks after one that hit a limit are dropped: their results are void, and they might hit it too."""
    going: list[tuple[Task[None], list[Call]]] = []
    at = 0
    for task, calls in active:
        own = results[at : at + len(calls)]
        at += len(calls)
        going += _resume(task, own)
        if any(map(hit_limit, own)):
            return going, True
    return going, False
