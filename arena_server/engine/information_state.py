"""A seat's perfect recall: all that it has been shown and all that it has done.

This is a solver's information state, and all that a bot is given. A step that leaves a seat's view as it was goes
unnoticed, just as it leaves the seat's revision alone in a match.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from arena_server.engine.meta import Meta
from arena_server.engine.state import Move, Position


class Sight(NamedTuple):
    """A seat's view at one moment, and what it knows of the step that led there."""

    observation: Any
    legal_actions: list[str]
    to_move: list[int]
    total_reward: float
    own_action: str | None = None
    public_move: Move | None = None  # Only an open game shows the whole move.


def _sight(meta: Meta, position: Position, seat: int, total_reward: float) -> Sight:
    movers = [mover for mover in position.movers if mover == seat or not meta.hidden_turns]
    return Sight(position.observations[seat], position.legal_actions[seat], movers, total_reward)


def _digest(before: str, sight: Sight) -> str:
    return hashlib.blake2b(before.encode() + orjson.dumps(tuple(sight)), digest_size=16).hexdigest()


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class InfoState:
    """Immutable, so that branches of a tree share their past. Equal keys mean that the seat cannot tell two apart."""

    seat: int
    sight: Sight
    key: str
    before: "InfoState | None" = None

    @classmethod
    def opening(cls, meta: Meta, position: Position, seat: int) -> "InfoState":
        return cls.of(seat, [_sight(meta, position, seat, 0.0)])

    @classmethod
    def of(cls, seat: int, sights: Sequence[Sequence[Any]]) -> "InfoState":
        """The inverse of `sights`, also after a trip through JSON."""
        first = Sight(*sights[0])
        recall = cls(seat, first, _digest(str(seat), first))
        for sight in sights[1:]:
            recall = recall._then(Sight(*sight))
        return recall

    def after(self, meta: Meta, move: Move, position: Position) -> "InfoState":
        """Once `move` has led to `position`."""
        own_action = None
        if self.sight.legal_actions:
            own_action = move if isinstance(move, str) else move[self.seat]
        seen = _sight(meta, position, self.seat, self.sight.total_reward + position.rewards[self.seat])
        if own_action is None and not meta.is_open and orjson.dumps(seen[:4]) == orjson.dumps(self.sight[:4]):
            return self
        return self._then(Sight(*seen[:4], own_action, move if meta.is_open else None))

    def lineage(self) -> list["InfoState"]:
        """From the opening to this one."""
        found = [self]
        while earlier := found[-1].before:
            found.append(earlier)
        return found[::-1]

    def sights(self) -> list[Sight]:
        return [recall.sight for recall in self.lineage()]

    def history(self) -> list[dict[str, Any]]:
        """As a game's `sample_state` gets it: each view with what the seat then did."""
        sights = self.sights()
        actions = [sight.own_action for sight in sights[1:]] + [None]
        return [
            {"observation": sight.observation, "legal_actions": sight.legal_actions, "action": action}
            for sight, action in zip(sights, actions, strict=True)
        ]

    def _then(self, sight: Sight) -> "InfoState":
        return InfoState(self.seat, sight, _digest(self.key, sight), self)
