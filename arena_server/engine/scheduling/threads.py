"""A thread pool that is shared fairly between tenants."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, ParamSpec, TypeVar

from arena_server.engine.scheduling.semaphore import TENANT, FairSemaphore, Tenant

P = ParamSpec("P")
T = TypeVar("T")


class FairThreads(ThreadPoolExecutor):
    """Work beyond a tenant's share waits in a queue, and holds no thread. Shutting down cancels it."""

    def __init__(self, size: int, share: int | None = None, *, by_role: bool = False) -> None:
        super().__init__(size)
        self.slots = FairSemaphore(size, share, by_role=by_role)
        self._queued: set[Future[Any]] = set()
        self._closed = False

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        tenant, work = TENANT.get(), partial(function, *args, **kwargs)
        if self._closed:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if self.slots.try_acquire(tenant):
            return self._start(tenant, work)
        future: Future[T] = Future()
        self._queued.add(future)
        start = partial(self._start_queued, tenant, work, future)
        if self.slots.try_acquire(tenant, start):
            start()
        return future

    async def run(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(self.submit(function, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed = True
        for future in self._queued.copy():
            future.cancel()
        super().shutdown(wait, cancel_futures=cancel_futures)

    def _start(self, tenant: Tenant | None, work: Callable[[], T]) -> Future[T]:
        future = super().submit(_run_as, tenant, work)
        future.add_done_callback(lambda _done: self.slots.release(tenant))
        return future

    def _start_queued(self, tenant: Tenant | None, work: Callable[[], T], future: Future[T]) -> None:
        if self._closed:  # Shutting down releases slots while it holds the lock that `submit` takes.
            return
        with suppress(RuntimeError):  # It has shut down, which cancelled the future.
            self._start(tenant, partial(self._run_queued, work, future))

    def _run_queued(self, work: Callable[[], T], future: Future[T]) -> None:
        self._queued.discard(future)
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)


def _run_as(tenant: Tenant | None, work: Callable[[], T]) -> T:
    TENANT.set(tenant)
    return work()
