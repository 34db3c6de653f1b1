"""The playouts that the checks record and then examine. Their positions hold each observation as JSON text."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

from arena_server.engine.choices import Choice, with_input
from arena_server.engine.games.rules import Forced, Rules, T, Task
from arena_server.engine.inputs import choices_among
from arena_server.engine.meta import Meta
from arena_server.engine.sandbox.calls import Call, GameError
from arena_server.engine.state import Move, Position, move_of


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
    # By turn, the draws that it has in place of its seed's own. Turn 0 is `init`.
    forced: Mapping[int, Forced] = field(default_factory=dict)

    def draws(self) -> list[list[int]] | None:
        """`forced`, as a trace takes it."""
        places = ((turn, place, value) for turn, values in self.forced.items() for place, value in enumerate(values))
        return [[turn, place, value] for turn, place, value in places if value is not None] or None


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


def playable(position: Position) -> Sequence[Sequence[Choice]]:
    """By seat, the choices that the checks may play: each legal action, with a few inputs if it takes one."""
    if not position.playable:
        return position.legal_actions
    return list(map(choices_among, position.legal_actions, position.playable))


def with_sampled_input(position: Position, seat: int, action: str, rng: random.Random) -> Choice:
    found = position.playable and position.playable[seat].get(action)
    return with_input(action, rng.choice(found)) if found else action


def sampled_move(meta: Meta, position: Position, choose: Callable[[list[str]], str], rng: random.Random) -> Move:
    by_seat = enumerate(position.legal_actions)
    return move_of(
        meta, [with_sampled_input(position, n, choose(legal), rng) if legal else None for n, legal in by_seat]
    )


def render_call(observation: str) -> Call:
    return Call("render", f"[{observation}]", inspect=True)


def call_to(rules: Rules, point: Point) -> Call:
    """The call of `init` or `step` that led there."""
    playout, turn = point
    forced = playout.forced.get(turn, ())
    if not turn:
        return rules.init_call(playout.seed, forced)
    return rules.step_call(playout.positions[turn - 1].state, playout.moves[turn - 1], playout.seed, turn - 1, forced)


def play_again(rules: Rules, playout: Playout) -> Task[None]:
    """Fills in the positions. A fault drops the moves that follow it."""
    playout.positions, playout.fault = [], None
    for turn in range(len(playout.moves) + 1):
        try:
            playout.positions.append((yield from rules.position_after(call_to(rules, Point(playout, turn)), turn)))
        except GameError as error:
            playout.moves, playout.fault = playout.moves[:turn], error
            return


def interleaved(lists: Sequence[Sequence[T]]) -> list[T]:
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]
