"""Ordinary players, who play one match after another while a drill does its damage."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arena_server.bench.drills.client import Client, Reply
from arena_server.bench.drills.drill import Drill
from arena_server.bench.drills.report import BrokenError
from arena_server.bench.drills.server import TIMEOUT_SECONDS, until

# Turns and joint moves, with secrets and without, against another client and against a bot that moves first or second.
_LINEUPS = (
    ("tic_tac_toe", ["agent", "open"]),
    ("goofspiel", ["agent", "open"]),
    ("connect_four", ["agent", "random"]),
    ("leduc_poker", ["random", "agent"]),
    ("goofspiel", ["agent", "random"]),
)
_NORMAL_ENDINGS = ("terminal", "resigned")


class BackgroundPlayers:
    def __init__(self, drill: Drill, matches: int, pause: float, move_seconds: float | None) -> None:
        self.moves = [0] * matches
        self.slowest_move_ms = 0
        self.leaving = False
        self._drill = drill
        self._pause = pause
        self._move_seconds = move_seconds

    async def progress(self) -> None:
        """Returns once there has been a new move in each of its matches."""
        before = list(self.moves)
        if not await until(lambda: all(now > then for now, then in zip(self.moves, before, strict=True))):
            raise BrokenError(f"A background match made no move in {TIMEOUT_SECONDS} s.")

    async def keep_playing(self, index: int, tables: list[Client]) -> None:
        environment, seats = _LINEUPS[index % len(_LINEUPS)]
        host, *guests = tables
        while not self.leaving:
            views = [await host.start(environment, seats, move_seconds=self._move_seconds)]
            for guest, invite in zip(guests, views[0].get("invites", ()), strict=False):
                views.append(await guest.call("join_match", code=invite["code"]))
            async with asyncio.TaskGroup() as seated:
                for table, view in zip(tables, views, strict=False):
                    seated.create_task(self._play(index, table, view))

    async def _play(self, index: int, table: Client, view: Reply) -> None:
        while not view["done"]:
            if self.leaving:
                view = await table.resign(view)
            elif view["your_turn"]:
                sent_at = time.monotonic()
                view = await table.move(view)
                self.moves[index] += 1
                self.slowest_move_ms = max(self.slowest_move_ms, round(1000 * (time.monotonic() - sent_at)))
                await asyncio.sleep(self._pause)
            else:
                view = await table.call("wait_for_turn", match_id=view["match_id"])
                self._drill.acknowledged.note_view(view)
        if view["end_reason"] not in _NORMAL_ENDINGS or (view["end_reason"] == "resigned" and not self.leaving):
            self._drill.report.find(f"The background match {view['match_id']} ended as {view['end_reason']}.")


@asynccontextmanager
async def background_players(
    drill: Drill, matches: int = len(_LINEUPS), pause: float = 0.1, move_seconds: float | None = None
) -> AsyncIterator[BackgroundPlayers]:
    """That many matches at a time. `pause` follows each move. Those that are live when the block ends are resigned."""
    players = BackgroundPlayers(drill, matches, pause, move_seconds)
    async with asyncio.TaskGroup() as group:
        for index in range(matches):
            clients = 1 + _LINEUPS[index % len(_LINEUPS)][1].count("open")
            group.create_task(players.keep_playing(index, [await Client.new(drill) for _ in range(clients)]))
        await players.progress()
        yield players
        await players.progress()
        players.leaving = True
