"""The background task that runs clocks, expiry and long stretches of bot play."""

import asyncio
import logging
import time

from arena_server.matches.keeper import Keeper

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2
_PAUSE_AFTER_FAILURE_SECONDS = 2.0
_AT_ONCE = 3


async def run_upkeep(keeper: Keeper) -> None:
    # What is due is read from the store and not kept in timers, so a restart forgets nothing.
    tending: dict[str, asyncio.Task[None]] = {}

    async def tend(match_id: str) -> None:
        try:
            await asyncio.to_thread(keeper.tend, match_id)
        except Exception:
            logger.exception("Could not tend a match")
            await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
        finally:
            del tending[match_id]

    async with asyncio.TaskGroup() as group:
        while True:
            try:
                due = await asyncio.to_thread(keeper.store.due, time.time(), _AT_ONCE)
            except Exception:
                logger.exception("Could not read which matches are due")
                due = []
            for match_id in due:
                if match_id not in tending and len(tending) < _AT_ONCE:
                    tending[match_id] = group.create_task(tend(match_id))
            if tending:
                await asyncio.wait(tending.values(), timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            else:
                await asyncio.sleep(_POLL_SECONDS)
