"""A job is one call, awaited from the event loop, in a helper process of its own at low priority.

Checking a game is seconds of Python, which in a thread would hold the GIL against live matches. The parser is C code
that reads a stranger's text.
"""

import asyncio
import logging
import math
import shutil
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from typing import Any, Unpack

from arena_server import limits
from arena_server.engine.processes import protocol
from arena_server.engine.processes.connection import CRASH_STATUSES
from arena_server.engine.processes.environment import BROWSER_VARIABLES, FILE_VARIABLES
from arena_server.engine.processes.protocol import Message, Request, Settings
from arena_server.engine.processes.service import Service, ServiceError
from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError

logger = logging.getLogger(__name__)

Progress = Callable[[str, float], None]

# Far enough below matches never to delay them, and not so far that a busy server starves it.
_DEFAULTS: Settings = {"niceness": 10, "may_log": True}
_STOPPED = "The process that worked on this source stopped early. Try again."


async def stream_job(request: Request, seconds: float, **settings: Unpack[Settings]) -> AsyncGenerator[Message, None]:
    """`Service.stream` for the event loop. Close it, so that its process ends."""
    service, loop = Service(**(_DEFAULTS | settings)), asyncio.get_running_loop()
    messages = service.stream(request, seconds)
    thread = ThreadPoolExecutor(1)  # Its own, since a job would hold one of the shared threads for minutes.
    try:
        while message := await loop.run_in_executor(thread, next, messages, None):
            yield message
    except GameError as error:
        # Not its message, which may quote a state.
        logger.warning("The job %s met a fault (%s) in the game's %s.", request["function"], error.kind, error.function)
        raise ServiceError(f"met a fault in the game's {error.function}") from None
    finally:
        service.kill()
        if scratch := settings.get("scratch"):  # Now, since a server that is stopping may not get further.
            shutil.rmtree(scratch, ignore_errors=True)
        closed = loop.run_in_executor(thread, service.close)
        thread.shutdown(wait=False)
        await asyncio.shield(closed)


async def run_job(function: str, arguments: dict[str, Any], *, seconds: float, progress: Progress | None = None) -> Any:
    """Work on a client's source. `function` is `module:name`, and is passed `progress` if one is given here."""
    memory = limits.JOB_MEMORY_BYTES
    try:
        return await _result(function, arguments, seconds, progress, variables=FILE_VARIABLES, memory_bytes=memory)
    except ServiceError as error:
        if error.timed_out:
            raise ArenaError("too_large", f"Work on this source took more than {seconds:g} s of CPU time.") from None
        if error.status not in (protocol.OUT_OF_MEMORY, *CRASH_STATUSES):
            raise ArenaError("unavailable", _STOPPED) from None
        # Native code, such as the parser, crashes when it is refused memory.
        cause = "needed" if error.status == protocol.OUT_OF_MEMORY else "crashed, probably because it needed"
        problem = f"Work on this source {cause} more than {memory >> 20:,} MiB of memory."
        raise ArenaError("too_large", f"{problem} Simplify the source, or make the game's states smaller.") from None


async def run_browser_job(function: str, arguments: dict[str, Any], *, seconds: float, progress: Progress) -> Any:
    """For a job that mostly waits for a browser, so `seconds` is wall time. Chromium would inherit a memory limit."""
    try:
        async with asyncio.timeout(seconds):
            return await _result(function, arguments, math.inf, progress, variables=BROWSER_VARIABLES)
    except TimeoutError:
        raise ArenaError("unavailable", f"It did not end within {seconds:g} s. Try again.") from None
    except ServiceError:
        raise ArenaError("unavailable", _STOPPED) from None


async def _result(
    function: str, keywords: dict[str, Any], seconds: float, progress: Progress | None, **settings: Unpack[Settings]
) -> Any:
    request = Request(function=function, keywords=keywords, wants_progress=progress is not None)
    async with aclosing(stream_job(request, seconds, **settings)) as messages:
        async for kind, value in messages:
            if progress and kind == protocol.PROGRESS:
                progress(*value)
    return value  # The last message is the result.
