"""Wakes whoever waits on a table. A wake-up carries nothing: the waiter reads what it may see for itself."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# A table's topic is its id.
GALLERY = "gallery"
SCHEDULER = "scheduler"


def environment_topic(environment_id: str) -> str:
    return f"environment/{environment_id}"


class Wakeups:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._listeners: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self.closing = False

    @contextlib.contextmanager
    def listen(self, *topics: str, event: asyncio.Event | None = None) -> Iterator[asyncio.Event]:
        """Listen first, then clear, read and wait in a loop, so that no change falls between a read and a wait."""
        self._loop = asyncio.get_running_loop()
        event = event or asyncio.Event()
        for topic in topics:
            self._listeners[topic].add(event)
        try:
            yield event
        finally:
            for topic in topics:
                self._listeners[topic].discard(event)
                if not self._listeners[topic]:
                    del self._listeners[topic]

    async def read_until(self, topic: str, read: Callable[[], T], is_final: Callable[[T], bool], seconds: float) -> T:
        """Calls `read` in a thread, and again after each change, until its value is final or the time is up."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        with self.listen(topic) as changed:
            while True:
                changed.clear()
                value = await asyncio.to_thread(read)
                if is_final(value) or loop.time() >= deadline or self.closing:
                    return value
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline):
                        await changed.wait()

    def wake(self, *topics: str) -> None:
        """Safe from any thread."""
        # Whoever begins to listen after this look reads after it too, and so sees the change.
        if self._loop and any(topic in self._listeners for topic in topics):
            with contextlib.suppress(RuntimeError):  # The loop has closed, and its listeners with it.
                self._loop.call_soon_threadsafe(self._set, topics)

    def close(self) -> None:
        """Ends every wait, so that shutting down need not sit through them."""
        self.closing = True
        self.wake_all()

    def wake_all(self) -> None:
        self._set(list(self._listeners))

    def _set(self, topics: Iterable[str]) -> None:
        for topic in topics:
            for event in self._listeners.get(topic, ()):
                event.set()
