"""Applies moves to a recorded match, adding seat revisions, latencies and step rows to the game's own rules."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from arena_server.engine.decision import Decision
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Choice, Ending, Fault, Match, Pin, Seat, StepRecord
from arena_server.engine.match_views import seat_view
from arena_server.engine.move_validation import listed
from arena_server.engine.random_streams import uniform_choice
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.seeds import new_token
from arena_server.engine.state import Game, Position, move_of
from arena_server.errors import ArenaError


def blank_position(players: int) -> Position:
    """What a match holds until `init` has succeeded."""
    return Position("null", 0, [None] * players, [[] for _ in range(players)], [0.0] * players, terminal=False)


def held_row(match: Match, seat: int) -> dict[str, Any]:
    """A held choice with what the seat saw when it chose: the part that a step row and a pending action share."""
    choice = match.seats[seat].held
    assert choice is not None
    return {
        "seat": seat,
        "observation": match.position.observations[seat],
        "legal_actions": match.position.legal_actions[seat],
        "action": choice.action,
        "interface": choice.interface,
        "latency_ms": choice.latency_ms,
        "rationale": choice.rationale,
        "confidence": choice.confidence,
    }


def _elapsed(_match: Match, since: float, until: float) -> float:
    return until - since


@dataclass
class Referee:
    """Changes one match in memory. Its methods run game code, so they block."""

    match: Match
    game: Game
    # The time between two moments that a seat is charged for. A server leaves out its own stalls.
    seconds_taken: Callable[[Match, float, float], float] = _elapsed
    # By seat. Those that the caller puts here are kept up to date.
    info_states: dict[int, InfoState] = field(default_factory=dict)

    def act(self, seat: int, decision: Decision, revision: int, interface: str, arrived_at: float) -> None:
        """`revision` is that of the view that the seat chose from."""
        self._check(seat, decision, revision)
        mover = self.match.seats[seat]
        could_move_at = max(self.match.turn_started_at, mover.seated_at)
        latency_ms = max(0, round(1000 * self.seconds_taken(self.match, could_move_at, arrived_at)))
        with self._revising(actor=seat):
            mover.held = Choice(**vars(decision), revision=revision, interface=interface, latency_ms=latency_ms)
            mover.interface = interface
            if not self.match.awaited:
                self._step()

    def act_for_bot(self, seat: int, decision: Decision) -> None:
        bot = self.match.seats[seat]
        self.act(seat, decision, bot.revision, str(bot.interface), time.time())

    def random_decision(self, seat: int) -> Decision:
        position = self.match.position
        place = position.movers.index(seat)
        return Decision(uniform_choice(self.match.seed, place, position.turn, position.legal_actions[seat]))

    def play_random_bots(self, seconds: float) -> None:
        stop_at = time.monotonic() + seconds
        while (seat := self.match.awaited_instant) is not None and time.monotonic() < stop_at:
            self.act_for_bot(seat, self.random_decision(seat))

    def end(self, ending: Ending) -> None:
        with self._revising():
            self._set_ending(ending)

    def fail(self, error: GameError) -> None:
        self.end(_game_error_ending(error))

    def _set_ending(self, ending: Ending) -> None:
        """The wall clock may have been set back since the match began."""
        self.match.ending = replace(ending, at=max(ending.at, self.match.started_at, self.match.turn_started_at))

    def _check(self, seat: int, decision: Decision, revision: int) -> None:
        view = seat_view(self.match, seat)
        if view["done"]:
            raise ArenaError("match_over", f"This match has ended ({view['end_reason']}). Start another.", **view)
        if revision != view["revision"]:
            problem = f"You sent revision {revision}, but your seat is at {view['revision']}."
            raise ArenaError("stale_revision", f"{problem} Look at this reply's view and choose again.", **view)
        if not view["your_turn"]:
            raise ArenaError("not_your_turn", "It is not your turn. Call wait_for_turn.", **view)
        if decision.action not in view["legal_actions"]:
            message = f"That action is not legal now. Choose one of legal_actions: {listed(view['legal_actions'])}."
            raise ArenaError("illegal_action", message, **view)

    def _step(self) -> None:
        match = self.match
        move = move_of(self.game.meta, [seat.held.action if seat.held else None for seat in match.seats])
        try:
            position = self.game.advance(match.position, move, match.seed)
        except GameError as error:
            self._set_ending(_game_error_ending(error))  # The choices stay held, and are logged as pending.
            return
        self._log_turn(position)
        for seat, reward in zip(match.seats, position.rewards, strict=True):
            seat.held = None
            seat.total_reward += reward
        match.position = position
        self.info_states = {n: known.after(self.game.meta, move, position) for n, known in self.info_states.items()}
        match.turn_started_at = time.time()
        if position.end_reason:
            self._set_ending(Ending(position.end_reason, match.turn_started_at))

    def _log_turn(self, outcome: Position) -> None:
        match = self.match
        for seat in match.position.movers:
            choice = match.seats[seat].held
            assert choice is not None
            last = seat == match.position.movers[-1]
            rewards = outcome.rewards if last else [0.0] * len(match.seats)
            row = {
                "type": "step",
                "match_id": match.id,
                "index": match.length,
                "turn": match.position.turn,
                **held_row(match, seat),
                "reward": rewards[seat],
                "rewards": rewards,
                "terminal": last and outcome.terminal,
                "retries": choice.retries,
                "fallback": choice.fallback,
            }
            match.seats[seat].fallbacks += bool(choice.fallback)
            document = orjson.dumps(row).decode()
            match.unsaved_steps.append(
                StepRecord(
                    match.id, match.length, seat, choice.revision, choice.interface, outcome.rewards[seat], document
                )
            )
            match.length += 1

    @contextmanager
    def _revising(self, actor: int | None = None) -> Iterator[None]:
        """Raises the revision of the seat that acts and of each whose view changes, and of no other."""
        match = self.match
        # Nobody reads the view of a random bot.
        watching = (n for n, seat in enumerate(match.seats) if n != actor and not seat.instant)
        before = {seat: orjson.dumps(seat_view(match, seat)) for seat in watching}
        yield
        for number, seat in enumerate(match.seats):
            if number == actor or (number in before and orjson.dumps(seat_view(match, number)) != before[number]):
                seat.revision += 1


def new_match(
    game: Game, pin: Pin, seats: list[Seat], seed: str, *, seed_chosen: bool, host_table: str = ""
) -> Referee:
    """A new match. If `init` fails, it has ended already."""
    now, blank = time.time(), blank_position(len(seats))
    referee = Referee(Match(new_token("m"), pin, host_table, seed, seed_chosen, None, seats, blank, now, now), game)
    try:
        referee.match.position = game.start(seed, len(seats))
        referee.match.turn_started_at = time.time()
    except GameError as error:
        referee.fail(error)
    return referee


def _game_error_ending(error: GameError) -> Ending:
    return Ending("game_error", time.time(), fault=Fault(error.function, str(error)))
