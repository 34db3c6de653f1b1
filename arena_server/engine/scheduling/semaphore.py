"""A semaphore that knows whom each place is for."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Literal, NamedTuple

Wake = Callable[[], object]


class Tenant(NamedTuple):
    """Whom work is for: a table's id, or the address of a request that has no table."""

    owner: str
    role: Literal["human", "agent", "server"]


# Set where a request or a match's scheduler begins, and inherited by its tasks and threads. None is the operator's own
# work, which may use every place.
TENANT: ContextVar[Tenant | None] = ContextVar("tenant", default=None)


@contextmanager
def working_for(tenant: Tenant) -> Iterator[None]:
    token = TENANT.set(tenant)
    try:
        yield
    finally:
        TENANT.reset(token)


class FairSemaphore:
    """No owner holds more than `share`. A free place goes to whoever holds fewest, and among those to each in turn.

    A table's person, its agent and its bots queue apart, so none waits behind another's backlog. With `by_role` each
    of them also has a share of its own.
    """

    def __init__(self, size: int, share: int | None = None, *, by_role: bool = False) -> None:
        self.share = share or max(1, size - max(1, size // 4))
        self._by_role = by_role
        self._free = size
        self._held: dict[object, int] = {}
        self._queues: dict[Tenant | None, deque[Wake]] = {}  # In the order of their turns.
        self._lock = threading.Lock()

    def take(self, tenant: Tenant | None, wake: Wake | None = None) -> bool:
        """False if it must wait. Then `wake` is called, from any thread, once the place is the tenant's."""
        with self._lock:
            if self._free and self._holding(tenant) < self.share:
                self._count(tenant, 1)
                return True
            if wake:
                self._queues.setdefault(tenant, deque()).append(wake)
            return False

    def give_back(self, tenant: Tenant | None) -> None:
        with self._lock:
            self._count(tenant, -1)
            wake = self._grant_next() if self._queues else None
        if wake:
            wake()

    def leave(self, tenant: Tenant | None, wake: Wake) -> None:
        """Stops waiting. A place that was granted meanwhile is passed on."""
        with self._lock:
            if wake in (queue := self._queues.get(tenant, deque())):
                queue.remove(wake)
                if not queue:
                    del self._queues[tenant]
                return
        self.give_back(tenant)

    def wait(self) -> Tenant | None:
        """Blocks until the current tenant has a place, and returns it for `give_back`."""
        tenant = TENANT.get()
        if not self.take(tenant):
            granted: SimpleQueue[None] = SimpleQueue()

            def wake() -> None:
                granted.put(None)

            if not self.take(tenant, wake):
                try:
                    granted.get()
                except BaseException:
                    self.leave(tenant, wake)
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
