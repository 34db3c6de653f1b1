"""A seat's information state: all that it has been shown and all that it has done.

It is all that an agent is given. A step that leaves a seat's view as it was goes unnoticed, just as it leaves the
seat's revision alone in a match.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from arena_server.engine.choices import Choice
from arena_server.engine.meta import Meta
from arena_server.engine.state import Move, Position, Turn, choice_of
from arena_server.engine.view import View, view_of

# A view's first four fields, the seat's own choice, the public move and the view's inputs. Stored solutions depend on
# the order of the first six.
Entry = Sequence[Any]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class InfoState:
    """Immutable, so that branches of a tree share their past. Equal keys mean that the seat cannot tell two apart."""

    seat: int
    view: View  # Its reward is the seat's total so far.
    own_action: Choice | None  # In the step that led here.
    public_move: Move | None  # Only an open game shows the whole move.
    key: str
    before: "InfoState | None"

    @classmethod
    def opening(cls, meta: Meta, position: Position, seat: int) -> "InfoState":
        return _extended(None, seat, view_of(position, seat, 0.0, hidden_turns=meta.hidden_turns))

    @classmethod
    def of(cls, seat: int, entries: Iterable[Entry], before: "InfoState | None" = None) -> "InfoState":
        """The inverse of `entries`, also after a trip through JSON."""
        for entry in entries:
            before = _extended(before, seat, View(*entry[:4], *entry[6:]), *entry[4:6])
        assert before is not None
        return before

    def after(self, meta: Meta, move: Move, position: Position) -> "InfoState":
        """Once `move` has led to `position`."""
        seat, own_action = self.seat, choice_of(move, self.seat) if self.view.legal_actions else None
        view = view_of(position, seat, self.view.reward + position.rewards[seat], hidden_turns=meta.hidden_turns)
        if own_action is None and not meta.is_open and orjson.dumps(tuple(view)) == orjson.dumps(tuple(self.view)):
            return self
        return _extended(self, seat, view, own_action, move if meta.is_open else None)

    def lineage(self) -> list["InfoState"]:
        """From the opening to this one."""
        found = [self]
        while earlier := found[-1].before:
            found.append(earlier)
        return found[::-1]

    def entry(self) -> Entry:
        return (*self.view[:4], self.own_action, self.public_move, self.view.inputs)

    def entries(self) -> list[Entry]:
        return [one.entry() for one in self.lineage()]

    def history(self) -> list[dict[str, Any]]:
        """As a game's `sample_state` gets it: each view with what the seat then did."""
        lineage = self.lineage()
        choices = [one.own_action for one in lineage[1:]] + [None]
        return [
            {
                "observation": one.view.observation,
                "legal_actions": one.view.legal_actions,
                **(choice if isinstance(choice, Mapping) else {"action": choice}),
            }
            for one, choice in zip(lineage, choices, strict=True)
        ]


def following(meta: Meta, before: InfoState | None, turn: Turn, seat: int) -> InfoState:
    """A seat's information state after a turn of `play`. Before the opening it has none."""
    if before is None or turn.move is None:
        return InfoState.opening(meta, turn.position, seat)
    return before.after(meta, turn.move, turn.position)


def _extended(
    before: InfoState | None, seat: int, view: View, own_action: Choice | None = None, public_move: Move | None = None
) -> InfoState:
    text = (before.key if before else str(seat)).encode() + orjson.dumps((*view[:4], own_action, public_move))
    return InfoState(seat, view, own_action, public_move, hashlib.blake2b(text, digest_size=16).hexdigest(), before)
