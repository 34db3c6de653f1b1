"""The background task that runs clocks, expiry and the seats that the server plays."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress

from arena_server.agents.registry import agent_named
from arena_server.data.store.database import Database
from arena_server.engine.match import Match
from arena_server.engine.scheduling.semaphore import TENANT, Tenant
from arena_server.engine.scheduling.threads import FairThreads
from arena_server.errors import ArenaError
from arena_server.server.matches.bot_turns import BotTurns
from arena_server.server.matches.service import has_work_due
from arena_server.server.matches.stalls import TICK_SECONDS
from arena_server.wakeups import SCHEDULER, Wakeups

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_PAUSE_AFTER_FAILURE_SECONDS = 2.0
_DUE_WORK_THREADS = 4
_TAKEN_AT_ONCE = 50
_CLAIM_SECONDS = 6.0  # How long a match waits for a server that died while working on it.


class Scheduler:
    def __init__(self, bot_turns: BotTurns, wakeups: Wakeups, database: Database) -> None:
        self._database = database
        self._bot_turns = bot_turns
        self._match_service = bot_turns.match_service
        self._wakeups = wakeups
        self._claims: dict[str, float] = {}  # The matches that this server works on, and when each claim expires.
        self._due_work = FairThreads(_DUE_WORK_THREADS)
        # Each model, policy and kind of bot has its own queue, so that a slow one holds up no other and no clock.
        self._queues: dict[str, FairThreads] = {}
        self._queued: Counter[str] = Counter()
        self._all_due_at: list[float] = []  # When to look at every match again, on the monotonic clock.

    async def run(self) -> None:
        # What is due is read from the store and not kept in timers, so a restart forgets nothing.
        with self._wakeups.listen(SCHEDULER) as woken:
            async with asyncio.TaskGroup() as group:
                while not self._database.lost:
                    woken.clear()
                    for match_id in await self._claim_due():
                        group.create_task(self._run_due(match_id))
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_POLL_SECONDS):
                            await woken.wait()

    async def watch_the_time(self) -> None:
        self._match_service.clock.stalls.tick(self._database.working_since)  # Starting up is a stall too.
        while True:
            self.tick()
            await asyncio.sleep(TICK_SECONDS)

    def tick(self) -> None:
        if self._match_service.clock.stalls.tick(now := time.time()):
            logger.warning("The system clock was set back.")
            self._database.working_since = min(self._database.working_since, now)
            self._match_service.clock.shown_at.clear()
            # The stored due times are too late now. So are those of commits under way, hence the second look.
            self._all_due_at = [time.monotonic(), time.monotonic() + _CLAIM_SECONDS]

    def close(self) -> None:
        for queue in (self._due_work, *self._queues.values()):
            queue.shutdown(cancel_futures=True)

    async def _move_in_background(self, match: Match, seat: int) -> None:
        agent = agent_named(match.seats[seat].kind)
        if agent.queue not in self._queues:
            self._queues[agent.queue] = FairThreads(agent.moves_at_once)
        # A match that may have to wait is loaded again afterwards, so that no move is chosen for one that has ended.
        which = match.id if self._queued[agent.queue] else match
        self._queued[agent.queue] += 1
        try:
            await self._queues[agent.queue].run(self._bot_turns.move, which)
        finally:
            self._queued[agent.queue] -= 1
            if match.seats[seat].policy and not self._queued[agent.queue]:  # There may be thousands of them.
                del self._queued[agent.queue]
                self._queues.pop(agent.queue).shutdown(wait=False)

    async def _claim_due(self) -> list[str]:
        store, now = self._match_service.store, time.time()
        until = now + _CLAIM_SECONDS
        try:
            if (looks := self._all_due_at) and looks[0] <= time.monotonic():
                await asyncio.to_thread(store.make_all_due, now)
                del looks[0]
            if expiring := {match: end for match, end in self._claims.items() if end < now + _CLAIM_SECONDS / 2}:
                await asyncio.to_thread(store.renew_claims, expiring, until)
                self._claims |= dict.fromkeys(expiring.keys() & self._claims.keys(), until)
            due = await asyncio.to_thread(store.claim_due, now, until, _TAKEN_AT_ONCE, list(self._claims))
        except Exception as error:
            await _pause_after(error)
            return []
        self._claims |= dict.fromkeys(due, until)
        return due

    async def _run_due(self, match_id: str) -> None:
        try:
            match = await asyncio.to_thread(self._match_service.load, match_id)
            TENANT.set(Tenant(match.host_table, "server"))
            if has_work_due(match):
                match = await self._due_work.run(self._match_service.run_due, match_id)
            if (seat := match.awaited_in_background) is not None:
                await self._move_in_background(match, seat)
        except Exception as error:
            await _pause_after(error)
        finally:
            del self._claims[match_id]
            self._wakeups.wake(SCHEDULER)


async def _pause_after(error: Exception) -> None:
    if not isinstance(error, ArenaError):
        logger.error("Could not do what is due in the matches", exc_info=error)
    elif error.code != "not_found":
        logger.warning("Could not do what is due in the matches: %s", error.message)
    await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
