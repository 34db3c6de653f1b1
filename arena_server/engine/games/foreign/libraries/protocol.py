"""What the worker needs of a library."""

from collections.abc import Sequence
from typing import Any, Protocol, Self, runtime_checkable

# A hosted game's code hash covers only its id, so a view that has changed since release 0.1.0 says so under this key.
VIEW_VERSION = "view_version"


class LibraryState(Protocol):
    """A game in progress, before its deal when new. Actions are the library's numbers, with None for no choice.

    A record is text without a space that says what happened in one step, and nothing about later ones.
    """

    drew: bool  # False if the last step is known to have used no chance.

    def facts(self) -> dict[str, Any]:
        """The fields of `Meta` that the library decides."""

    def copy(self) -> Self: ...

    def deal(self, key: str) -> str:
        """Runs up to the first decision, and returns the record."""

    def step(self, choices: Sequence[int | None], key: str) -> tuple[str, list[float]]:
        """Runs up to the next decision, and returns the record and the rewards. The choices must be legal."""

    def redo(self, record: str) -> None: ...

    def legal(self) -> list[list[int]]:
        """By seat. All are empty once the game is over."""

    def labels(self, seat: int, actions: Sequence[int]) -> list[str]: ...

    def view(self, seat: int) -> dict[str, Any]: ...

    def first_view(self, seat: int) -> dict[str, Any]:
        """Version 1, which is only for replaying the matches that logged it."""


@runtime_checkable
class TakesText(Protocol):
    """A state whose one action takes text."""

    def reply(self, text: str) -> tuple[str, list[float]]:
        """In place of `step`. Its chance follows from the deal's key."""
