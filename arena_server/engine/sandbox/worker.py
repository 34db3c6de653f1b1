"""The parent's handle on one worker process."""

import io
import signal
import subprocess
import sys
from collections import OrderedDict
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import orjson

from arena_server import limits
from arena_server.engine.processes.connection import CRASH_STATUSES, Connection, blocking_pair
from arena_server.engine.processes.environment import child_environment
from arena_server.engine.sandbox.calls import Call, Engine, GameError, Program, Result
from arena_server.errors import ArenaError, missing_extra

_PROGRAMS_KEPT = 24
_LONGEST_REPLY_BYTES = 16 * limits.MIB
_READ_BYTES = 2**17
_ROOMY_HEAP_BYTES = 1536 * limits.MIB
_LIMITS = {
    "cpuSeconds": limits.CALL_CPU_SECONDS,
    "heapBytes": limits.HEAP_BYTES,
    "addressSpaceBytes": limits.WORKER_ADDRESS_SPACE_BYTES,
    "state": limits.STATE_CHARS,
    "observation": limits.OBSERVATION_CHARS,
    "meta": limits.META_CHARS,
    "markup": limits.MARKUP_CHARS,
    "nesting": limits.NESTING,
    "legalActions": limits.LEGAL_ACTIONS,
    "action": limits.ACTION_CHARS,
    "input": limits.INPUT_CHARS,
    "inputText": limits.INPUT_TEXT_CHARS,
    "inputItems": limits.INPUT_ITEMS,
    "inputNesting": limits.INPUT_NESTING,
    "listedInputs": limits.LISTED_INPUTS,
    "draws": limits.DRAWS_PER_CALL,
    "bulkReply": _LONGEST_REPLY_BYTES // 4,
    "cachedChars": 6_000_000,
    "logLines": limits.LOG_LINES_PER_CALL,
    "logLine": limits.LOG_LINE_CHARS,
}


class _Process:
    """A running child, and the programs that it has been sent."""

    def __init__(self, engine: Engine, eager: bool, settings: dict[str, Any]) -> None:
        child = Path(__file__).with_name("child.py")
        ours, theirs = blocking_pair()
        with theirs:
            self.popen = subprocess.Popen(
                [sys.executable, "-P", str(child), orjson.dumps(settings), engine, *["eager"] * eager],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                env=child_environment(),
                process_group=0,  # Ctrl-C is for the parent, which finishes its moves first.
            )
        self._connection = Connection(ours, self.popen.pid)
        # The child's own timer stops a game long before this CPU limit, which is for a child whose timer has failed.
        self._connection.limit_each_wait(limits.CALL_WALL_SECONDS, limits.CALL_WALL_SECONDS)
        self._replies = io.BufferedReader(self._connection, _READ_BYTES)
        self._read_reply = partial(self._replies.readline, _LONGEST_REPLY_BYTES)
        # Later replies of a batch may already be in the buffer, where polling would not see them.
        self._read_sole_reply: Callable[[], bytes] = self._read_reply
        if eager:
            from arena_server.engine.sandbox.child import SpinWait

            self._read_sole_reply = SpinWait(ours.fileno(), self._read_reply)
        self._programs: OrderedDict[str, None] = OrderedDict()

    def exchange(self, program: Program, calls: Sequence[Call]) -> Iterator[Result]:
        """Yields results as they arrive. Raises OSError if the child dies or stalls."""
        header = orjson.dumps({"calls": len(calls), **self._program_header(program)})
        self._connection.send(b"".join([header, b"\n", *(call.encode() for call in calls)]))
        for call in calls:
            line = self._read_sole_reply() if len(calls) == 1 else self._read_reply()
            while line == b"\n":
                line = self._read_reply()
            if not line.endswith(b"\n"):
                raise ConnectionError("The worker ended in mid-call")
            yield Result.decode(line, call.function)

    def _program_header(self, program: Program) -> dict[str, Any]:
        header = {"program": program.code_hash}
        if program.code_hash not in self._programs:
            header["source"] = program.source
            if len(self._programs) == _PROGRAMS_KEPT:
                header["forget"] = self._programs.popitem(last=False)[0]
            self._programs[program.code_hash] = None
        self._programs.move_to_end(program.code_hash)
        return header

    def stop(self) -> int:
        """Returns the exit status, which is the child's own if it had already died."""
        self.popen.kill()
        self._replies.close()
        return self.popen.wait()


class Worker:
    """Runs calls in a child process and replaces the child when it dies. For one thread at a time."""

    deaths = 0  # Of all this process's workers, for the metrics.

    def __init__(
        self,
        engine: Engine = "quickjs",
        *,
        eager: bool = False,
        extensions: Sequence[Path] = (),
        start: bool = True,
        niceness: int = 0,
        roomy: bool = False,
    ) -> None:
        """`eager` spends some CPU on quicker round trips, for a caller that makes one small call after another.

        `extensions` are scripts that follow the prelude and add routines to it. Without `start`, the child is started
        by the first call. `roomy` raises the memory limits, for a worker that keeps many matches.
        """
        if engine == "v8" and find_spec("py_mini_racer") is None:
            raise missing_extra("V8", "v8")
        self.engine = engine
        settings = _LIMITS | {"extensions": list(map(str, extensions)), "niceness": niceness}
        if roomy:
            settings |= {"heapBytes": _ROOMY_HEAP_BYTES, "addressSpaceBytes": 2 * _ROOMY_HEAP_BYTES}
        self._start = partial(_Process, engine, eager, settings)
        self._process = self._start() if start else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int | None:
        return self._process.popen.pid if self._process else None

    def close(self) -> int | None:
        process, self._process = self._process, None
        return process.stop() if process else None

    def run(self, program: Program, calls: Sequence[Call]) -> list[Result]:
        return list(self.stream(program, calls))

    def stream(self, program: Program, calls: Sequence[Call]) -> Generator[Result]:
        """The caller can work on one result while the child works on the next."""
        done = 0
        # Calls are pure, so a worker that was killed from outside costs a retry and not the match.
        for _attempt in range(2):
            try:
                self._process = self._process or self._start()
                for result in self._process.exchange(program, calls[done:]):
                    if result.error and result.error.kind == "memory":
                        yield from [Result(error=result.error)] * (len(calls) - done)
                        return
                    yield result
                    done += 1
            except OSError:
                Worker.deaths += 1
                status = self.close()
            except BaseException:
                self.close()  # Unread replies would be taken for the next batch's.
                raise
            else:
                return
            if status == -signal.SIGPROF:
                break
        yield from [Result(error=_death(calls[done], status))] * (len(calls) - done)


def _death(call: Call, status: int | None) -> GameError:
    function = call.function.replace("describe", "source")
    if status == -signal.SIGPROF:
        return GameError(function, "time", f"ran for more than {limits.CALL_CPU_SECONDS:g} s of CPU time")
    if status in CRASH_STATUSES:
        return GameError(function, "crash", "crashed the JavaScript engine")
    raise ArenaError("unavailable", "The game's worker process failed twice. Nothing changed; try again.")
