"""Acquiring a fair semaphore from the event loop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arena_server import limits
from arena_server.engine.scheduling.semaphore import TENANT, FairSemaphore
from arena_server.errors import ArenaError


@asynccontextmanager
async def slot_in(slots: FairSemaphore, seconds: float | None = None) -> AsyncIterator[None]:
    """Raises TimeoutError after waiting for `seconds`. Only one event loop may use these slots."""
    tenant, granted = TENANT.get(), asyncio.Event()
    if not slots.try_acquire(tenant, granted.set):
        try:
            async with asyncio.timeout(seconds):
                await granted.wait()
        except BaseException:
            slots.cancel(tenant, granted.set)
            raise
    try:
        yield
    finally:
        slots.release(tenant)


def check_backlog(slots: FairSemaphore, work: str) -> None:
    """For work that goes on after its request has been answered, and so could pile up without end."""
    tenant = TENANT.get()
    if tenant and slots.waiting(tenant) >= limits.JOBS_QUEUED:
        problem = f"This table has {limits.JOBS_QUEUED} {work} queued, which is the limit."
        raise ArenaError("rate_limited", f"{problem} Ask again when they have ended.")
