"""A game's position and moves, and the small protocol that every kind of game implements."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple, Protocol

from arena_server.engine.meta import Meta

# One action, or in a simultaneous game one for each seat, with None where a seat had no choice.
Move = str | Sequence[str | None]


def move_of(meta: Meta, choices: Sequence[str | None]) -> Move:
    """What `step` gets for each seat's choice."""
    return list(choices) if meta.simultaneous else next(choice for choice in choices if choice is not None)


def moves_in(meta: Meta, players: int, step_rows: Iterable[dict[str, Any]]) -> Iterator[Move]:
    """The rows of a joint move share a turn."""
    for _turn, rows in groupby(step_rows, key=lambda row: row["turn"]):
        chosen = {row["seat"]: row["action"] for row in rows}
        yield move_of(meta, [chosen.get(seat) for seat in range(players)])


def random_move(meta: Meta, masks: Sequence[Sequence[str]], chooser: random.Random) -> Move:
    return move_of(meta, [chooser.choice(mask) if mask else None for mask in masks])


@dataclass(frozen=True, slots=True)
class Position:
    """The game after `turn` steps. `state` is opaque, and secret while a match is live."""

    state: str
    turn: int
    observations: list[Any]
    legal_actions: list[list[str]]
    rewards: list[float]
    terminal: bool
    by_chance: bool = True  # False if the step that led here is known to have drawn nothing.
    truncated: bool = False  # It has reached `max_steps` and is not terminal.

    @property
    def over(self) -> bool:
        return self.terminal or self.truncated

    @property
    def end_reason(self) -> Literal["terminal", "max_steps"] | None:
        return "terminal" if self.terminal else "max_steps" if self.truncated else None

    @property
    def movers(self) -> list[int]:
        return [seat for seat, actions in enumerate(self.legal_actions) if actions]


def within_max_steps(position: Position, meta: Meta) -> Position:
    """Every kind of game passes its positions through here."""
    return replace(position, truncated=True) if position.turn >= meta.max_steps and not position.terminal else position


class Turn(NamedTuple):
    """A position, and the move that led to it. An opening has none."""

    move: Move | None
    position: Position


@dataclass(frozen=True, slots=True)
class Board:
    """Markup as the game wrote it. It goes through `markup.sanitise` before any browser sees it."""

    html: str
    css: str


class Game(Protocol):
    """Calls block, and raise GameError for the game's faults."""

    @property
    def meta(self) -> Meta: ...

    @property
    def engine(self) -> str: ...

    def start(self, seed: str, players: int) -> Position: ...

    def advance(self, position: Position, move: Move, seed: str) -> Position: ...

    def render(self, observation: Any) -> Board: ...

    def playout(self, position: Position, seed: str, steps: int) -> list[float]:
        """Each seat's rewards over at most `steps` steps of random play. The seed decides all moves and chance."""
