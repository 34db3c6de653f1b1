"""Runs heavy or risky work on a client's source in a process of its own, at low priority.

Checking a game is seconds of Python, which in a thread would hold the interpreter against live matches. The parser is
C code that reads a stranger's text. A job reads one JSON line and writes lines of progress and then its result.
"""

import asyncio
import importlib
import json
import os
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from arena_server import limits
from arena_server.engine.processes import confinement
from arena_server.engine.processes.deadline import BlockedError, Deadline, OutOfCpuTimeError
from arena_server.engine.processes.orphans import exit_with_parent
from arena_server.errors import ArenaError

Progress = Callable[[str, float], None]

_OUT_OF_MEMORY = 12  # An exit status, since a process without memory may be unable to write a message.


async def run_job(function: str, arguments: dict[str, Any], *, seconds: float, progress: Progress | None = None) -> Any:
    """`function` is `module:name`. It is passed `progress` if one is given here.

    `seconds` is CPU time, of the job and its workers. A job that stays blocked is ended as `unavailable`.
    """
    variables, memory = confinement.FILE_VARIABLES, limits.JOB_MEMORY_BYTES
    async with _started(function, arguments, progress, variables, memory) as (pid, answer):
        deadline = Deadline(pid, seconds, limits.CHILD_BLOCKED_SECONDS)
        try:
            while not (await asyncio.wait([answer], timeout=deadline.period))[0]:
                await asyncio.to_thread(deadline.check)
        except OutOfCpuTimeError:
            raise ArenaError("too_large", f"Work on this source took more than {seconds:g} s of CPU time.") from None
        except BlockedError:
            raise ArenaError("unavailable", "The process that worked on this source stalled. Try again.") from None
        return answer.result()


async def run_browser_job(function: str, arguments: dict[str, Any], *, seconds: float, progress: Progress) -> Any:
    """For a job that mostly waits for a browser, so `seconds` is wall time. Chromium would inherit a memory limit."""
    async with _started(function, arguments, progress, confinement.BROWSER_VARIABLES, None) as (_, answer):
        try:
            return await asyncio.wait_for(answer, seconds)
        except TimeoutError:
            raise ArenaError("unavailable", f"It did not end within {seconds:g} s. Try again.") from None


@asynccontextmanager
async def _started(
    function: str, arguments: dict[str, Any], progress: Progress | None, variables: Sequence[str], memory: int | None
) -> AsyncIterator[tuple[int, asyncio.Task[Any]]]:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=pipe,
        stdout=pipe,
        env=confinement.child_environment(*variables) | confinement.ONE_THREAD,
        limit=16 * limits.MIB,
        process_group=0,
    )
    assert process.stdin is not None
    answer = asyncio.create_task(_answer(process, progress, memory))
    try:
        request = [function, arguments, progress is not None, os.getpid(), memory]
        process.stdin.write(json.dumps(request).encode() + b"\n")
        yield process.pid, answer
    finally:
        answer.cancel()
        process.stdin.close()
        if process.returncode is None:
            process.kill()
        await process.wait()


async def _answer(process: asyncio.subprocess.Process, progress: Progress | None, memory: int | None) -> Any:
    assert process.stdout is not None
    async for line in process.stdout:
        kind, value = json.loads(line)
        if kind == "result":
            return value
        if kind == "error":
            raise ArenaError(*value)
        assert progress is not None
        progress(*value)
    status = await process.wait()
    if memory and (status == _OUT_OF_MEMORY or status in confinement.CRASH_STATUSES):
        # Native code, such as the parser, crashes when it is refused memory.
        problem = "needed" if status == _OUT_OF_MEMORY else "crashed, probably because it needed"
        advice = "Simplify the source, or make the game's states smaller."
        raise ArenaError(
            "too_large", f"Work on this source {problem} more than {memory >> 20:,} MiB of memory. {advice}"
        )
    raise ArenaError("unavailable", "The process that worked on this source stopped early. Try again.")


def _send(kind: str, value: Any) -> None:
    print(json.dumps([kind, value]), flush=True)


def _main() -> None:
    function, arguments, wants_progress, parent, memory = json.loads(sys.stdin.buffer.readline())
    exit_with_parent(parent)
    os.nice(10)  # Far enough below matches never to delay them, and not so far that a busy server starves it.
    if memory:
        confinement.limit_memory(memory)
    if wants_progress:
        arguments["progress"] = lambda stage, fraction: _send("progress", [stage, fraction])
    module, name = function.split(":")
    try:
        _send("result", getattr(importlib.import_module(module), name)(**arguments))
    except ArenaError as error:
        _send("error", [error.code, error.message])
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)


if __name__ == "__main__":
    _main()
