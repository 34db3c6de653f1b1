"""A cache that is bounded by the sizes of its values."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class LruCache(Generic[Value]):
    """Drops the least recently used values first, but never the newest one. For any number of threads."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._lock = threading.RLock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def pop(self, key: Hashable) -> Value | None:
        with self._lock:
            value, size = self._entries.pop(key, (None, 0))
            self._room += size
            return value

    def put(self, key: Hashable, value: Value, size: int = 1) -> None:
        with self._lock:
            self.pop(key)
            self._entries[key] = (value, size)
            self._room -= size
            while self._room < 0 and len(self._entries) > 1:
                self.pop(next(iter(self._entries)))
