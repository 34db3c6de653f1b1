"""A game's position and moves, and the small protocol that every kind of game implements."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol

from arena_server.engine.choices import Choice, choice_in
from arena_server.engine.meta import Meta
from arena_server.engine.sandbox.calls import Reveal

# One choice, or in a simultaneous game one for each seat, with None where a seat had no choice.
Move = Choice | Sequence[Choice | None]
HashableMove = Choice | tuple[Choice | None, ...]
# What the first movers of a turn have chosen, in seat order. The later ones are not shown it.
Held = tuple[str, ...]
# By action id, the schema of its input.
Schemas = dict[str, Any]


def move_of(meta: Meta, choices: Sequence[Choice | None]) -> HashableMove:
    """What `step` gets for each seat's choice."""
    return tuple(choices) if meta.simultaneous else next(choice for choice in choices if choice is not None)


def choice_of(move: Move, seat: int) -> Choice | None:
    """For a seat that was to move."""
    return move if isinstance(move, str | Mapping) else move[seat]


def hashable(move: Move) -> HashableMove:
    if isinstance(move, str):
        return move
    if isinstance(move, Mapping):
        return choice_in(move)
    return tuple(choice_in(choice) if isinstance(choice, dict) else choice for choice in move)


def choices_of(move: Move, position: "Position") -> list[Choice | None]:
    """The inverse of `move_of`."""
    if isinstance(move, str | Mapping):
        return [move if actions else None for actions in position.legal_actions]
    return list(move)


def joint_move(meta: Meta, players: int, movers: Sequence[int], held: Held) -> HashableMove | None:
    """The turn's move, or None while some mover has yet to choose."""
    if len(held) < len(movers):
        return None
    if not meta.simultaneous:
        return held[0]
    return held if len(held) == players else tuple(map(dict(zip(movers, held, strict=True)).get, range(players)))


def move_in(meta: Meta, players: int, rows: Iterable[dict[str, Any]]) -> Move:
    """From the step rows or the pending actions of one turn."""
    chosen = {row["seat"]: choice_in(row) for row in rows}
    return move_of(meta, [chosen.get(seat) for seat in range(players)])


def reached_max_steps(meta: Meta, turn: int) -> bool:
    """Code that has a `Position` reads its `truncated`. This is for a cache's nodes, which many turns share."""
    return turn >= meta.max_steps


@dataclass(frozen=True, slots=True)
class Position:
    """The game after `turn` steps. `state` is opaque, and secret while a match is live.

    A stored match holds one as JSON, so a new field needs a default.
    """

    state: str
    turn: int
    observations: list[Any]
    legal_actions: list[list[str]]
    rewards: list[float]
    terminal: bool
    by_chance: bool = True  # False if the step that led here is known to have drawn nothing.
    truncated: bool = False  # It has reached `max_steps` and is not terminal.
    draws: tuple[Sequence[int], ...] = ()  # That step's `[range, value]` pairs. Only the checks ask for them.
    reveals: tuple[Reveal, ...] = ()  # The same goes for these.
    inputs: tuple[Schemas, ...] = ()  # By seat. Empty in a game that takes none.
    # For the checks, by seat and action: a few inputs that are accepted, and what they were drawn from.
    playable: tuple[dict[str, list[Any]], ...] = ()
    input_seed: int = 0

    @property
    def over(self) -> bool:
        return self.terminal or self.truncated

    @property
    def end_reason(self) -> Literal["terminal", "max_steps"] | None:
        return "terminal" if self.terminal else "max_steps" if self.truncated else None

    @property
    def movers(self) -> list[int]:
        return [seat for seat, actions in enumerate(self.legal_actions) if actions]

    def inputs_of(self, seat: int) -> Schemas:
        return self.inputs[seat] if self.inputs else {}

    def with_views(
        self, observations: list[Any], legal_actions: list[list[str]], inputs: Sequence[Schemas] = ()
    ) -> "Position":
        """Every step passes through here, and `dataclasses.replace` takes twice as long."""
        rest = self.rewards, self.terminal, self.by_chance, self.truncated, self.draws, self.reveals
        return Position(self.state, self.turn, observations, legal_actions, *rest, tuple(inputs), (), self.input_seed)


def within_max_steps(position: Position, meta: Meta) -> Position:
    is_cut_off = reached_max_steps(meta, position.turn) and not position.terminal
    return replace(position, truncated=True) if is_cut_off else position


class Turn(NamedTuple):
    """A position, and the move that led to it. An opening has none."""

    move: Move | None
    position: Position


@dataclass(frozen=True, slots=True)
class Board:
    """Markup as the game wrote it. It goes through `markup.sanitise` before any browser sees it."""

    html: str
    css: str


class Steppable(Protocol):
    """All that `play` needs. Calls block, and raise GameError for the game's faults."""

    @property
    def meta(self) -> Meta: ...

    def start(self, seed: str, players: int) -> Position: ...

    def advance(self, position: Position, move: Move, seed: str) -> Position: ...


class Game(Steppable, Protocol):
    @property
    def engine(self) -> str: ...

    def render(self, observation: Any) -> Board: ...

    def check_input(self, observation: Any, action: str, schema: Any, given: Any) -> tuple[Any, str | None]:
        """The input as `step` gets it, or else the sentence that refuses it."""

    def find_inputs(self, observation: Any, actions: Sequence[str], seed: int, most: int) -> dict[str, list[Any]]:
        """For each of those legal actions that takes an input, up to `most` that are accepted."""
