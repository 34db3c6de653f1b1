"""The background task that runs clocks, expiry and the seats that the server plays."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from arena_server.errors import ArenaError
from arena_server.matches.opponents import SEARCHES_AT_ONCE
from arena_server.matches.thinking import Thinking
from arena_server.wakeups import UPKEEP, Wakeups

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_PAUSE_AFTER_FAILURE_SECONDS = 2.0
_TENDED_AT_ONCE = 3
_TAKEN_AT_ONCE = 50
# Each kind of seat queues by itself, a move at a time: a slow model holds up no search, and neither holds up a clock.
_MOVES_AT_ONCE = {"mcts": SEARCHES_AT_ONCE, "cfr": 8, "llm": 16}


class Upkeep:
    def __init__(self, thinking: Thinking, wakeups: Wakeups) -> None:
        self._thinking = thinking
        self._keeper = thinking.keeper
        self._wakeups = wakeups
        self._busy: set[str] = set()
        self._tending = asyncio.Semaphore(_TENDED_AT_ONCE)
        self._queues = {kind: ThreadPoolExecutor(size) for kind, size in _MOVES_AT_ONCE.items()}

    async def run(self) -> None:
        # What is due is read from the store and not kept in timers, so a restart forgets nothing.
        with self._wakeups.listen(UPKEEP) as nudged:
            async with asyncio.TaskGroup() as group:
                while True:
                    nudged.clear()
                    for match_id in await self._due():
                        self._busy.add(match_id)
                        group.create_task(self._attend(match_id))
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_POLL_SECONDS):
                            await nudged.wait()

    def close(self) -> None:
        for queue in self._queues.values():
            queue.shutdown(cancel_futures=True)

    async def _due(self) -> list[str]:
        try:
            return await asyncio.to_thread(self._keeper.store.due, time.time(), _TAKEN_AT_ONCE, list(self._busy))
        except Exception:
            logger.exception("Could not read which matches are due")
            return []

    async def _attend(self, match_id: str) -> None:
        try:
            async with self._tending:
                match = await asyncio.to_thread(self._keeper.tend, match_id)
            if (seat := match.awaited_thinker) is not None:
                queue = self._queues[match.seats[seat].kind.partition(":")[0]]
                await asyncio.get_running_loop().run_in_executor(queue, self._thinking.move, match_id)
        except Exception as error:
            if not isinstance(error, ArenaError):
                logger.exception("Could not tend a match")
            elif error.code != "not_found":
                logger.warning("Could not tend a match: %s", error.message)
            await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
        finally:
            self._busy.discard(match_id)
            self._wakeups.wake(UPKEEP)
