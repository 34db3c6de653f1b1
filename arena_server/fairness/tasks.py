"""Waiting for a place in the event loop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arena_server import limits
from arena_server.errors import ArenaError
from arena_server.fairness.places import PARTY, Places


@asynccontextmanager
async def place_in(places: Places, seconds: float | None = None) -> AsyncIterator[None]:
    """Raises TimeoutError after waiting for `seconds`. Only one event loop may use these places."""
    party, granted = PARTY.get(), asyncio.Event()
    if not places.take(party, granted.set):
        try:
            async with asyncio.timeout(seconds):
                await granted.wait()
        except BaseException:
            places.leave(party, granted.set)
            raise
    try:
        yield
    finally:
        places.give_back(party)


def check_backlog(places: Places, work: str) -> None:
    """For work that goes on after its request has been answered, and so could pile up without end."""
    party = PARTY.get()
    if party and places.waiting(party) >= limits.JOBS_QUEUED:
        problem = f"This table has {limits.JOBS_QUEUED} {work} queued, which is the limit."
        raise ArenaError("rate_limited", f"{problem} Ask again when they have ended.")
