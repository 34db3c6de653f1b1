"""Recorded play: the turn rules of a live match, written as tasks, and what each seat is sent."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from arena_server.checks.formatting import quote
from arena_server.checks.runner import Task
from arena_server.engine import move_validation
from arena_server.engine.games import javascript
from arena_server.engine.meta import Meta
from arena_server.engine.sandbox.calls import Call, GameError, Result
from arena_server.engine.state import Move, move_of, random_move
from arena_server.engine.view import View, view_of


def inspected(call: Call) -> Call:
    return Call(call.function, call.arguments, call.chance, inspect=True)


def render_call(observation: str) -> Call:
    return inspected(javascript.render_call(observation))


@dataclass(slots=True)
class Frame:
    """The game after `turn` steps, and the draws of the call that made it."""

    turn: int
    state: str
    rewards: list[float]
    terminal: bool = False
    draws: Sequence[Sequence[int]] = ()
    observations: list[str] = field(default_factory=list)
    legal_actions: list[list[str]] = field(default_factory=list)

    @property
    def movers(self) -> list[int]:
        return [seat for seat, mask in enumerate(self.legal_actions) if mask]


@dataclass(slots=True, eq=False)
class Playout:
    seed: str
    players: int
    # Its moves are those that a trace of the seed picks by itself.
    natural: bool = False
    moves: list[Move] = field(default_factory=list)
    # By turn. A very long playout of very large states keeps only its first ones.
    frames: list[Frame] = field(default_factory=list)
    # What broke it, after the last of its moves.
    fault: GameError | None = None


class Moment(NamedTuple):
    playout: Playout
    turn: int

    @property
    def frame(self) -> Frame:
        return self.playout.frames[self.turn]

    @property
    def has_next(self) -> bool:
        """The playout went on from here, to a state that is not its end."""
        frames = self.playout.frames
        return self.turn + 1 < len(frames) and not frames[self.turn + 1].terminal


@dataclass(frozen=True)
class Rules:
    """Each task raises GameError for the game's faults."""

    meta: Meta
    players: int

    def start(self, seed: str, forced: Sequence[int | None] = ()) -> Task[Frame]:
        return (yield from self.start_with(javascript.init_call(seed, self.players, forced)))

    def start_with(self, call: Call) -> Task[Frame]:
        (result,) = yield [inspected(call)]
        frame = Frame(0, result.checked().state, [0.0] * self.players, draws=result.draws)
        return (yield from self.look(frame))

    def step(self, frame: Frame, move: Move, seed: str, forced: Sequence[int | None] = ()) -> Task[Frame]:
        """The next frame, without its views."""
        (result,) = yield [inspected(javascript.step_call(frame.state, move, seed, frame.turn, forced))]
        rewards, terminal = javascript.read_outcome(result, self.players)
        return Frame(frame.turn + 1, result.state, rewards, terminal, result.draws)

    def advance(self, frame: Frame, move: Move, seed: str, forced: Sequence[int | None] = ()) -> Task[Frame]:
        return (yield from self.look((yield from self.step(frame, move, seed, forced))))

    def look(self, frame: Frame, observers: Sequence[int] | None = None) -> Task[Frame]:
        """Fills in every mask, and the observations of `observers` (by default, all)."""
        seats = range(self.players)
        observers = seats if observers is None else observers
        calls = [inspected(javascript.seat_call("observe", frame.state, seat)) for seat in observers]
        if not frame.terminal:
            calls += [inspected(javascript.seat_call("legal_actions", frame.state, seat)) for seat in seats]
        results: list[Result] = yield calls
        frame.observations = [""] * self.players
        for seat, result in zip(observers, results, strict=False):
            frame.observations[seat] = result.checked().value
        frame.legal_actions = [result.parsed() for result in results[len(observers) :]] or [[] for _ in seats]
        if not frame.terminal:
            javascript.check_movers(frame.movers, self.meta)
        return frame

    def check_listed(self, frame: Frame) -> None:
        if self.meta.actions is None:
            return
        for action in (action for mask in frame.legal_actions for action in mask if action not in self._listed):
            raise GameError("legal_actions", "shape", f"offered {quote(action)}, which meta.actions does not list")

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self.meta.actions or ())

    def view(self, frame: Frame, seat: int) -> View:
        """The observation stays as text, because the order of its keys is sent too."""
        return view_of(frame, seat, frame.rewards[seat], hidden_turns=self.meta.hidden_turns)

    def move_of(self, choices: Sequence[str | None]) -> Move:
        return move_of(self.meta, choices)

    def choices_of(self, move: Move, frame: Frame) -> list[str | None]:
        return [move if mask else None for mask in frame.legal_actions] if isinstance(move, str) else list(move)

    def random_move(self, frame: Frame, rng: random.Random) -> Move:
        return random_move(self.meta, frame.legal_actions, rng)

    def allows(self, frame: Frame, move: Any) -> bool:
        return move_validation.allows(self.meta, frame.legal_actions, move)
