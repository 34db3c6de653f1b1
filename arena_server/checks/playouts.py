"""The playouts that the checks record and then examine. Their positions hold each observation as JSON text."""

from dataclasses import dataclass, field
from typing import NamedTuple

from arena_server.engine.sandbox.calls import Call, GameError
from arena_server.engine.state import Move, Position


@dataclass(slots=True, eq=False)
class Playout:
    seed: str
    players: int
    # Its moves are those that a trace of the seed picks by itself.
    natural: bool = False
    moves: list[Move] = field(default_factory=list)
    # By turn. A very long playout of very large states keeps only its first ones.
    positions: list[Position] = field(default_factory=list)
    # What broke it, after the last of its moves.
    fault: GameError | None = None


class Point(NamedTuple):
    """One turn of a playout."""

    playout: Playout
    turn: int

    @property
    def position(self) -> Position:
        return self.playout.positions[self.turn]

    @property
    def has_next(self) -> bool:
        """The playout went on from here, to a state that is not its end."""
        positions = self.playout.positions
        return self.turn + 1 < len(positions) and not positions[self.turn + 1].terminal


def render_call(observation: str) -> Call:
    return Call("render", f"[{observation}]", inspect=True)
