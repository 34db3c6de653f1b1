"""Applies moves to a recorded match, adding seat revisions, latencies and step rows to the game's own rules."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from arena_server.engine import missed, seeds, talk
from arena_server.engine.choices import input_of
from arena_server.engine.decision import Decision
from arena_server.engine.information_state import InfoState
from arena_server.engine.inputs import checked_choice, completed_choice
from arena_server.engine.match import Ending, Fault, HeldDecision, Match, Pin, Seat, StepRecord
from arena_server.engine.match_views import revised_view, seat_view
from arena_server.engine.random_streams import uniform_choice
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game, Move, Position, move_of
from arena_server.engine.view import View, view_of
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
        "input": choice.input,
        "inputs": match.position.inputs_of(seat) or None,
        "messages_before": choice.messages_before,
        "interface": choice.interface,
        "latency_ms": choice.latency_ms,
        "think_ms": choice.think_ms,
        "rationale": choice.rationale,
        "confidence": choice.confidence,
        "usage": choice.usage,
    }


def match_over(view: dict[str, Any]) -> ArenaError:
    return ArenaError("match_over", f"This match has ended ({view['end_reason']}). Start another.", **view)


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
        self._check_turn(seat, revision)
        match, mover = self.match, self.match.seats[seat]
        try:
            choice = checked_choice(self.game, self._view(match.position, seat), decision.choice)
        except ArenaError as refusal:
            raise ArenaError(refusal.code, refusal.message, **seat_view(match, seat)) from None
        could_move_at = max(match.turn_started_at, mover.seated_at)
        arrival = {
            "input": input_of(choice),
            "revision": revision,
            "interface": interface,
            "latency_ms": max(0, round(1000 * self.seconds_taken(match, could_move_at, arrived_at))),
            "messages_before": match.last_message if match.talk else None,
        }
        with self._revising(actor=seat):
            mover.held, mover.interface, mover.since_last_turn = HeldDecision(**vars(decision) | arrival), interface, []
            match.has_input |= mover.held.input is not None
            if not match.awaited:
                self._step()

    def act_for_bot(self, seat: int, decision: Decision | None = None) -> None:
        """With no decision the move is a random one. A fault of the game ends the match, since no bot can try again."""
        bot = self.match.seats[seat]
        try:
            decision = decision or self._random_decision(seat)
            self.act(seat, decision, bot.revision, str(bot.interface), time.time())
        except GameError as error:
            self.fail(error)
            return
        if decision.say:
            with suppress(ArenaError):  # Its move stands, whatever becomes of its words.
                talk.say(self.match, seat, decision.say, str(bot.interface), time.time())

    def play_random_bots(self, seconds: float) -> None:
        stop_at = time.monotonic() + seconds
        while (seat := self.match.awaited_instant) is not None and time.monotonic() < stop_at:
            self.act_for_bot(seat)

    def end(self, ending: Ending) -> None:
        with self._revising():
            self._set_ending(ending)

    def forfeit(self, seat: int) -> None:
        self.end(Ending("forfeited", time.time(), by=seat))

    def fail(self, error: GameError) -> None:
        self.end(_game_error_ending(error))

    def _set_ending(self, ending: Ending) -> None:
        """The wall clock may have been set back since the match began."""
        self.match.ending = replace(ending, at=max(ending.at, self.match.started_at, self.match.turn_started_at))

    def _view(self, position: Position, seat: int) -> View:
        return view_of(position, seat, position.rewards[seat], hidden_turns=self.match.environment.hidden_turns)

    def _random_decision(self, seat: int) -> Decision:
        seed, position = self.match.seed, self.match.position
        action = uniform_choice(seed, position.movers.index(seat), position.turn, position.legal_actions[seat])
        if action not in position.inputs_of(seat):
            return Decision(action)
        chooser = random.Random(seeds.derive(seed, f"input/{seat}/{position.turn}"))
        return Decision.of(completed_choice(self.game, self._view(position, seat), action, chooser))

    def _check_turn(self, seat: int, revision: int) -> None:
        if not self.match.ending and revision == self.match.seats[seat].revision and seat in self.match.awaited:
            return
        view = seat_view(self.match, seat)
        if view["done"]:
            raise match_over(view)
        if revision != view["revision"]:
            problem = f"You sent revision {revision}, but your seat is at {view['revision']}."
            raise ArenaError("stale_revision", f"{problem} Look at this reply's view and choose again.", **view)
        raise ArenaError("not_your_turn", "It is not your turn. Call wait_for_turn.", **view)

    def _step(self) -> None:
        match = self.match
        move = move_of(self.game.meta, [seat.held.choice if seat.held else None for seat in match.seats])
        try:
            position = self.game.advance(match.position, move, match.seed)
        except GameError as error:
            self._set_ending(_game_error_ending(error))  # The choices stay held, and are logged as pending.
            return
        self._log_turn(position)
        self._note_views(move, position)
        for seat, reward in zip(match.seats, position.rewards, strict=True):
            seat.held = None
            seat.total_reward += reward
        match.position = position
        self.info_states = {n: known.after(self.game.meta, move, position) for n, known in self.info_states.items()}
        match.turn_started_at = time.time()
        if position.end_reason:
            self._set_ending(Ending(position.end_reason, match.turn_started_at))

    def _note_views(self, move: Move, after: Position) -> None:
        """A seat that the server plays has its whole information state instead."""
        before = self.match.position
        callers = [(number, seat) for number, seat in enumerate(self.match.seats) if not seat.is_server_played]
        moves = missed.open_moves(move, before) if callers and self.match.environment.is_open else []
        for number, seat in callers:
            if entry := missed.entry_for(self._view(before, number), self._view(after, number), moves):
                seat.since_last_turn = missed.extended(seat.since_last_turn, entry)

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
        before = {seat: orjson.dumps(revised_view(match, seat)) for seat in watching}
        yield
        for number, seat in enumerate(match.seats):
            if number == actor or (number in before and orjson.dumps(revised_view(match, number)) != before[number]):
                seat.revision += 1


def new_match(
    game: Game, pin: Pin, seats: list[Seat], seed: str, *, seed_chosen: bool, host_table: str = ""
) -> Referee:
    """A new match. If `init` fails, it has ended already."""
    now, blank = time.time(), blank_position(len(seats))
    referee = Referee(
        Match(seeds.new_token("m"), pin, host_table, seed, seed_chosen, None, seats, blank, now, now), game
    )
    referee.match.talk = game.meta.talk == "always"
    try:
        referee.match.position = game.start(seed, len(seats))
        referee.match.turn_started_at = time.time()
    except GameError as error:
        referee.fail(error)
    return referee


def _game_error_ending(error: GameError) -> Ending:
    return Ending("game_error", time.time(), fault=Fault(error.function, str(error)))
