"""A full disk."""

import asyncio
import errno
import os
import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena_server import limits
from arena_server.bench.drills.background_players import background_players
from arena_server.bench.drills.client import Client, Reply
from arena_server.bench.drills.drill import Drill
from arena_server.bench.drills.page import Person
from arena_server.bench.drills.report import UndecidedError
from arena_server.bench.drills.server import Server, until

_DISK_BYTES = 32 * limits.MIB
_BYTES_PER_ROUND = limits.MIB
_MATCHES = 5
_MOVE_SECONDS = 10
_FULL_SECONDS = 13  # Past every clock.
_STAND_IN = (
    "bubblewrap gave no tmpfs here, so writes failed at a limit on file size (RLIMIT_FSIZE), not on a full disk."
)


async def run(drill: Drill) -> None:
    """A round fills the disk, waits past the matches' clocks, and frees it."""
    server, report, counts = drill.server, drill.report, drill.report.counts
    report.watch_for("times_full", "moves_refused_whole", "other_calls_refused_whole", "reads_while_full")
    size = _DISK_BYTES + drill.rounds * _BYTES_PER_ROUND
    within = await asyncio.to_thread(_small_disk, server.data, size)
    report.stand_in = None if within else _STAND_IN
    await server.start(within=within)
    reader = await Client.new(drill)
    view, person = await reader.start("tic_tac_toe", ["agent", "random"]), await Person.at(drill, reader)

    def refusals() -> int:
        return counts["moves_refused_whole"] + counts["other_calls_refused_whole"]

    async with background_players(drill, _MATCHES, pause=0, move_seconds=_MOVE_SECONDS) as players:
        for _ in range(drill.rounds):
            # The log of writes has room of its own, which the players must first use up.
            enough = refusals() + _MATCHES
            with drill.outage(), _filled(server, size) if within else _unwritable(server):
                if not await until(lambda: refusals() >= enough):  # noqa: B023 (called within the round)
                    raise UndecidedError("The disk was filled, and the server went on saving.")
                report.count("times_full")
                await asyncio.gather(asyncio.sleep(_FULL_SECONDS), _read(drill, reader, person, view))
            await players.progress()
    await reader.resign(view)
    if not counts["moves_refused_whole"]:
        report.doubts.append("No move met the full disk.")
    await drill.check_export()


async def _read(drill: Drill, reader: Client, person: Person, before: Reply) -> None:
    view = await reader.call("get_observation")
    await reader.call("list_environments")
    await drill.server.export()
    async with person.page() as page:
        shown = (await page.next_state())["match"]["view"]["match_id"]
    drill.report.count("reads_while_full", 4)
    if (view["revision"], view["observation"], shown) != (before["revision"], before["observation"], view["match_id"]):
        drill.report.find("A match looked different while the disk was full.")


def _small_disk(folder: Path, size: int) -> list[str]:
    """What to put before a command so that, for it alone, the folder is a tmpfs. Empty if that cannot be had."""
    within = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--size", str(size), "--tmpfs", str(folder), "--"]
    try:
        subprocess.run([*within, "true"], capture_output=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return []
    return within


@contextmanager
def _filled(server: Server, size: int) -> Iterator[None]:
    seen_by_server = Path(f"/proc/{server.pid}/root{server.data}")
    disk = os.statvfs(seen_by_server)
    if disk.f_blocks * disk.f_frsize != size or seen_by_server.stat().st_dev == server.data.stat().st_dev:
        raise UndecidedError("The server's folder is not the drill's own small disk, so it was not filled.")
    filler = seen_by_server / "filler"
    with filler.open("wb", buffering=0) as file:
        try:
            for _ in range(size // limits.MIB + 1):
                file.write(bytes(limits.MIB))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
    yield
    filler.unlink()


@contextmanager
def _unwritable(server: Server) -> Iterator[None]:
    usual = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    yield
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, usual)
