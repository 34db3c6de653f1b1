"""A semaphore that divides its slots fairly between tenants."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Literal, NamedTuple

Wake = Callable[[], object]


class Tenant(NamedTuple):
    """Who work is charged to: a table's id, or the address of a request that has no table."""

    owner: str
    role: Literal["human", "agent", "server"]


# Set where a request or a match's scheduler begins, and inherited by its tasks and threads. None is the operator's own
# work, which may use every slot.
TENANT: ContextVar[Tenant | None] = ContextVar("tenant", default=None)


@contextmanager
def working_for(tenant: Tenant) -> Iterator[None]:
    token = TENANT.set(tenant)
    try:
        yield
    finally:
        TENANT.reset(token)


class FairSemaphore:
    """No owner holds more than `share` slots. A free one goes to whoever holds fewest, with ties in round robin.

    A table's person, its agent and its bots queue separately, so none waits behind another's backlog. With `by_role`
    each of them also has a share of its own.
    """

    def __init__(self, size: int, share: int | None = None, *, by_role: bool = False) -> None:
        self.share = share or max(1, size - max(1, size // 4))
        self._by_role = by_role
        self._free = size
        self._held: dict[object, int] = {}
        self._queues: dict[Tenant | None, deque[Wake]] = {}  # In round-robin order.
        self._lock = threading.Lock()

    def try_acquire(self, tenant: Tenant | None, wake: Wake | None = None) -> bool:
        """False if it must wait. Then `wake` is called, from any thread, once the slot is the tenant's."""
        with self._lock:
            if self._free and self._holding(tenant) < self.share:
                self._count(tenant, 1)
                return True
            if wake:
                self._queues.setdefault(tenant, deque()).append(wake)
            return False

    def release(self, tenant: Tenant | None) -> None:
        with self._lock:
            self._count(tenant, -1)
            wake = self._grant_next() if self._queues else None
        if wake:
            wake()

    def cancel(self, tenant: Tenant | None, wake: Wake) -> None:
        """Stops waiting. A slot that was granted meanwhile is passed on."""
        with self._lock:
            if wake in (queue := self._queues.get(tenant, deque())):
                queue.remove(wake)
                if not queue:
                    del self._queues[tenant]
                return
        self.release(tenant)

    def acquire(self) -> Tenant | None:
        """Blocks until the current tenant has a slot, and returns it for `release`."""
        tenant = TENANT.get()
        if not self.try_acquire(tenant):
            granted: SimpleQueue[None] = SimpleQueue()

            def wake() -> None:
                granted.put(None)

            if not self.try_acquire(tenant, wake):
                try:
                    granted.get()
                except BaseException:
                    self.cancel(tenant, wake)
                    raise
        return tenant

    def waiting(self, tenant: Tenant | None) -> int:
        return len(self._queues.get(tenant, ()))

    def _holding(self, tenant: Tenant | None) -> int:
        return self._held.get(tenant if self._by_role else tenant.owner, 0) if tenant else 0

    def _count(self, tenant: Tenant | None, change: int) -> None:
        self._free -= change
        if tenant:
            holder = tenant if self._by_role else tenant.owner
            if held := self._held.pop(holder, 0) + change:
                self._held[holder] = held

    def _grant_next(self) -> Wake | None:
        chosen, fewest = None, self.share
        for tenant in self._queues:
            if (held := self._holding(tenant)) < fewest:
                chosen, fewest = tenant, held
                if not held:
                    break
        if fewest == self.share:
            return None
        queue = self._queues.pop(chosen)
        wake = queue.popleft()
        if queue:
            self._queues[chosen] = queue
        self._count(chosen, 1)
        return wake
