"""Progress reports from exporting, verifying and importing."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# Called with the stage, how many of its items are done, and their total if that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(_stage: str, _done: int, _total: int | None) -> None:
    pass


def counted(items: Iterable[T], progress: Progress, stage: str, total: int | None = None) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)
