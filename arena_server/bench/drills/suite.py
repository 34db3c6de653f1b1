"""The drills by name, and running one so that it leaves nothing behind."""

import asyncio
import signal
import sys
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from arena_server.bench.drills import disk, kill, runaways, sockets, workers
from arena_server.bench.drills.drill import Drill
from arena_server.bench.drills.report import BrokenError, Report, UndecidedError
from arena_server.bench.drills.runaway_games import RUNAWAYS
from arena_server.bench.drills.server import Server


class Plan(NamedTuple):
    run: Callable[[Drill], Awaitable[None]]
    rounds: int
    needs_linux: bool = False


DRILLS = {
    "kill": Plan(kill.run, 100),
    "workers": Plan(workers.run, 100, needs_linux=True),
    "disk": Plan(disk.run, 5, needs_linux=True),
    "sockets": Plan(sockets.run, 10, needs_linux=True),
    "runaways": Plan(runaways.run, len(RUNAWAYS)),
}

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_drill(plan: Plan, rounds: int, seed: int, serve_options: Sequence[str] = ()) -> Report:
    """Ctrl-C and other stop signals raise KeyboardInterrupt, once all is cleaned up."""
    if plan.needs_linux and sys.platform != "linux":
        return Report(doubts=["This drill needs Linux, where it can look into the server's process."])
    try:
        return asyncio.run(_run(plan, rounds, seed, serve_options))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


async def _run(plan: Plan, rounds: int, seed: int, serve_options: Sequence[str]) -> Report:
    report = Report()
    with tempfile.TemporaryDirectory(prefix="arena-drill-") as folder:
        drill = Drill(Server(Path(folder), serve_options), rounds, Random(seed), report)
        work = asyncio.create_task(_attempt(plan, drill))
        for number in _STOP_SIGNALS:  # They reach only the work, so a second Ctrl-C cannot cut the clean-up short.
            asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        try:
            await work
        finally:
            for wire in drill.wires:
                wire.close()
            await drill.server.close()
            await asyncio.get_running_loop().shutdown_default_executor()  # A thread may still be using the folder.
    if drill.server.tracebacks:
        report.find(f"The server logged {drill.server.tracebacks} tracebacks. Its log ends: {drill.server.log_tail}")
    return report


async def _attempt(plan: Plan, drill: Drill) -> None:
    try:
        await plan.run(drill)
    except* BrokenError as errors:
        drill.report.find(_first(errors))
    except* (UndecidedError, OSError) as errors:
        drill.report.doubts.append(_first(errors))


def _first(error: BaseException) -> str:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error)
