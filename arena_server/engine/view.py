"""What a seat is shown of a position. Live matches, agents and the leak check all get it from here."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class View(NamedTuple):
    observation: Any
    legal_actions: list[str]
    to_move: list[int]
    reward: float


class Viewable(Protocol):
    @property
    def observations(self) -> Sequence[Any]: ...

    @property
    def legal_actions(self) -> Sequence[list[str]]: ...

    @property
    def movers(self) -> list[int]: ...


def view_of(position: Viewable, seat: int, reward: float, *, hidden_turns: bool) -> View:
    """`reward` is the seat's own. Nobody is shown another seat's before the end."""
    to_move = [mover for mover in position.movers if mover == seat or not hidden_turns]
    return View(position.observations[seat], position.legal_actions[seat], to_move, reward)
