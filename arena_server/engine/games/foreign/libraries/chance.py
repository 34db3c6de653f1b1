"""One step's chance: SHA-256 in counter mode. Stored episodes depend on every byte of this."""

import hashlib
from bisect import bisect_right
from collections.abc import MutableSequence, Sequence
from itertools import accumulate
from typing import Any, TypeVar

Item = TypeVar("Item")


class Chance:
    """The methods are named as NumPy's are, so that this can take the place of a library's generator."""

    def __init__(self, key: str) -> None:
        self.restart(key)

    def restart(self, key: str) -> None:
        self._key = key
        self._drawn = 0

    def random(self) -> float:
        self._drawn += 1
        digest = hashlib.sha256(f"{self._key}/{self._drawn}".encode()).digest()
        return (int.from_bytes(digest[:8]) >> 11) / 2**53

    def randint(self, low: int, high: int) -> int:
        return low + int(self.random() * (high - low))

    def choice(self, items: Sequence[Item], p: Sequence[float] | None = None) -> Item:
        if p is None:
            return items[self.randint(0, len(items))]
        bounds = list(accumulate(p))
        return items[bisect_right(bounds, self.random() * bounds[-1], hi=len(items) - 1)]

    def shuffle(self, items: MutableSequence[Any]) -> None:
        for place in range(len(items) - 1, 0, -1):
            other = self.randint(0, place + 1)
            items[place], items[other] = items[other], items[place]
