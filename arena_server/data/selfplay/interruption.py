"""Ctrl-C that stops the play at once, and never a write."""

import signal
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Self, TypeVar

T = TypeVar("T")

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interruption:
    def __init__(self) -> None:
        self.signal: int | None = None
        self._may_raise = False

    def __enter__(self) -> Self:
        self._usual = [signal.signal(number, self._note) for number in _SIGNALS]
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in zip(_SIGNALS, self._usual, strict=True):
            signal.signal(number, handler)

    def during(self, work: Generator[T]) -> Generator[T]:
        """Yields what `work` does until a signal comes, which breaks into `work` and never into the caller."""
        with closing(work), suppress(KeyboardInterrupt, StopIteration):
            while True:
                with self._allowed():
                    item = next(work)
                yield item

    @contextmanager
    def _allowed(self) -> Iterator[None]:
        """Raises KeyboardInterrupt for a signal that comes in the block, or came before it."""
        self._may_raise = True
        try:
            if self.signal:
                raise KeyboardInterrupt
            yield
        finally:
            self._may_raise = False

    def _note(self, number: int, _frame: object) -> None:
        self.signal = number
        if self._may_raise:
            self._may_raise = False
            raise KeyboardInterrupt
