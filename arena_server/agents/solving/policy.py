"""A solved game's strategy, as a seat looks it up. An analysis files each action's value in the same way."""

import hashlib
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import orjson

from arena_server.engine.information_state import InfoState
from arena_server.errors import ArenaError

if TYPE_CHECKING:
    from arena_server.agents.solving.tree import Infostate


def _history_number(key: str) -> int:
    return int(key[:16], 16)


def _view_number(seat: int, observation: Any, actions: Sequence[str]) -> int:
    return int.from_bytes(hashlib.blake2b(orjson.dumps([seat, observation, actions]), digest_size=8).digest())


@dataclass(frozen=True, repr=False)
class Policy:
    nash_conv: float
    # Whether the strategy is the same wherever a seat's present view is, and so is filed under that. Tic-tac-toe has
    # 65 times as many information states as views.
    by_view: bool
    keys: "array[int]"
    row_numbers: "array[int]"
    rows: list[list[float]]

    def probabilities(self, info_state: InfoState) -> dict[str, float]:
        """For each of the seat's legal actions."""
        observation, actions = info_state.view[:2]
        if len(actions) < 2:
            return dict.fromkeys(actions, 1.0)
        return dict(zip(actions, self.row(info_state.seat, info_state.key, observation, actions), strict=True))

    def row(self, seat: int, key: str, observation: Any, actions: Sequence[str]) -> list[float]:
        """For an information state with several actions."""
        number = _view_number(seat, observation, actions) if self.by_view else _history_number(key)
        place = bisect_left(self.keys, number)
        if place == len(self.keys) or self.keys[place] != number:
            raise ArenaError("not_found", "This position is not in the game's solved tree.")
        return self.rows[self.row_numbers[place]]

    @classmethod
    def of(cls, infostates: Sequence["Infostate"], strategy: Sequence[float], nash_conv: float) -> Self:
        rows: dict[tuple[float, ...], int] = {}
        by_history: dict[int, int] = {}
        by_view: dict[int, int] = {}
        views_suffice = True
        for seat, key, observation, actions, first in infostates:
            if len(actions) > 1:
                row = rows.setdefault(tuple(strategy[first : first + len(actions)]), len(rows))
                by_history[_history_number(key)] = row
                if views_suffice:
                    views_suffice = by_view.setdefault(_view_number(seat, observation, actions), row) == row
        table = by_view if views_suffice else by_history
        keys = array("Q", sorted(table))
        return cls(nash_conv, views_suffice, keys, array("I", map(table.__getitem__, keys)), list(map(list, rows)))

    def document(self) -> dict[str, Any]:
        return {**vars(self), "keys": self.keys.tolist(), "row_numbers": self.row_numbers.tolist()}

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        packed = {"keys": array("Q", document["keys"]), "row_numbers": array("I", document["row_numbers"])}
        return cls(**{**document, **packed})
