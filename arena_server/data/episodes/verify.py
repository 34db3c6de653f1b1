"""Plays an episode again through its code, and compares every row with what the code gives."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from arena_server.data.episodes.archive import Episode, Row, mismatch
from arena_server.data.episodes.differences import MismatchError, first_difference, shown
from arena_server.data.episodes.rows import SCHEMA_VERSION, SCHEMA_VERSION_WITH_INPUT
from arena_server.engine.choices import choice_in, input_of
from arena_server.engine.games.foreign.game import ForeignGame, as_logged
from arena_server.engine.inputs import checked_choice, own_view
from arena_server.engine.referee import blank_position
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game, Move, Position, move_in
from arena_server.errors import ArenaError

_RESOURCE_ERRORS = ("time", "memory", "crash")  # These may not happen on another machine.


class Turn(NamedTuple):
    """The rows that led to a position. The initial position has none."""

    steps: list[Row]
    move: Move | None
    position: Position


def verified_turns(game: Game, episode: Episode) -> Iterator[Turn]:
    """Raises MismatchError at the first row that differs, and GameError if this machine cannot run the game to its end.

    The episode row is compared last, since a wrong step would also show in it.
    """
    return _Replay(as_logged(game, episode["steps"], episode["final_observations"]), episode).turns()


def state_of(game: Game, position: Position) -> Any:
    """As a step row has it. Another library's is a private record of ours, and not the game's state."""
    return None if isinstance(game, ForeignGame) else orjson.loads(position.state)


@dataclass
class _Replay:
    game: Game
    episode: Episode

    def turns(self) -> Iterator[Turn]:
        steps, position = self.episode["steps"], self._initial_position()
        yield Turn([], None, position)
        totals, done = [0.0] * len(position.rewards), 0
        while done < len(steps):
            if reason := position.end_reason:
                raise self._mismatch(done, "index", done, None, f"the match was over ({reason}) before this step")
            turn = self._turn(position, steps[done : done + len(position.movers)])
            position, done = turn.position, done + len(turn.steps)
            totals = [total + reward for total, reward in zip(totals, position.rewards, strict=True)]
            yield turn
        self._check_ending(position)
        self._check_pending(position)
        self._check_version_and_talk()
        self._require_equal(None, "final_observations", self.episode["final_observations"], position.observations)
        for seat, (stated, total) in enumerate(zip(self.episode["returns"], totals, strict=True)):
            if not math.isclose(stated, total, rel_tol=1e-12):
                self._require_equal(None, f"returns[{seat}]", stated, total)

    def _initial_position(self) -> Position:
        episode, meta = self.episode, self.game.meta
        players = len(episode["seats"])
        self._require_equal(None, "environment.name", episode["environment"]["name"], meta.name)
        if players not in meta.seat_counts:
            raise self._mismatch(None, "seats", players, meta.players, f"the game does not take {players} seats")
        for number, seat in enumerate(episode["seats"]):
            self._require_equal(None, f"seats[{number}].seat", seat["seat"], number)
        never_started = not episode["steps"] and episode["final_observations"] == [None] * players
        if never_started and episode["end_reason"] == "game_error" and not episode["pending_actions"]:
            return blank_position(players)
        try:
            return self.game.start(episode["seed"], players)
        except GameError as error:
            raise self._game_failure(None, "seed", episode["seed"], error) from None

    def _turn(self, before: Position, rows: list[Row]) -> Turn:
        players = len(before.rewards)
        for seat, row in zip(before.movers, rows, strict=False):
            self._require_equal(row["index"], "turn", row["turn"], before.turn)
            self._require_equal(row["index"], "seat", row["seat"], seat)
            self._check_decision(row["index"], "", row, before)
            if seat != before.movers[-1]:
                self._check_outcome(row, [0.0] * players, terminal=False)
        last = rows[-1]
        if len(rows) < len(before.movers):
            absent = before.movers[len(rows)]
            raise self._mismatch(
                last["index"], "seat", None, absent, f"seat {absent}'s row of this joint move is missing"
            )
        move = move_in(self.game.meta, players, rows)
        try:
            after = self.game.advance(before, move, self.episode["seed"])
        except GameError as error:
            raise self._game_failure(last["index"], "action", last["action"], error) from None
        self._check_outcome(last, after.rewards, terminal=after.terminal)
        return Turn(rows, move, after)

    def _check_decision(self, step: int | None, prefix: str, row: Row, position: Position) -> None:
        legal, action = position.legal_actions[row["seat"]], row["action"]
        self._require_equal(step, f"{prefix}observation", row["observation"], position.observations[row["seat"]])
        self._require_equal(step, f"{prefix}legal_actions", row["legal_actions"], legal)
        if action not in legal:
            problem = f"{prefix}action is {shown(action)}, but the legal actions are {shown(legal)}"
            raise self._mismatch(step, f"{prefix}action", action, legal, problem)
        if row.get("state") is not None:
            self._require_equal(step, f"{prefix}state", row["state"], state_of(self.game, position))
        self._require_equal(step, f"{prefix}inputs", row.get("inputs"), position.inputs_of(row["seat"]) or None)
        if position.inputs or row.get("input") is not None:
            self._check_input(step, f"{prefix}input", row, position)

    def _check_input(self, step: int | None, field: str, row: Row, position: Position) -> None:
        given = row.get("input")
        try:
            choice = checked_choice(self.game, own_view(position, row["seat"]), choice_in(row))
        except GameError as error:
            raise self._game_failure(step, field, given, error) from None
        except ArenaError as refusal:
            if refusal.code != "illegal_action":
                raise
            problem = f"{field} is {shown(given)}, which is refused there: {shown(refusal.message)}"
            raise self._mismatch(step, field, given, None, problem) from None
        row["input"] = input_of(choice)  # With its keys in order again, if a tool has sorted them.

    def _check_version_and_talk(self) -> None:
        episode = self.episode
        decisions = [*episode["steps"], *(episode["pending_actions"] or ())]
        has_input = any(row.get("input") is not None for row in decisions)
        version = SCHEMA_VERSION_WITH_INPUT if has_input else SCHEMA_VERSION
        self._require_equal(None, "schema_version", episode["schema_version"], version)
        earliest = 0
        for number, message in enumerate(episode.get("messages") or ()):
            self._require_equal(None, f"messages[{number}].number", message["number"], number + 1)
            for name, least, most in (("index", earliest, episode["length"]), ("seat", 0, len(episode["seats"]) - 1)):
                if not least <= message[name] <= most:
                    field = f"messages[{number}].{name}"
                    problem = f"{field} is {message[name]}, but must be from {least} to {most}"
                    raise self._mismatch(None, field, message[name], None, problem)
            earliest = message["index"]

    def _check_outcome(self, row: Row, rewards: list[float], *, terminal: bool) -> None:
        for field, expected in (("rewards", rewards), ("reward", rewards[row["seat"]]), ("terminal", terminal)):
            self._require_equal(row["index"], field, row[field], expected)

    def _check_ending(self, position: Position) -> None:
        stated, by = self.episode["end_reason"], self.episode["ended_by"]
        if actual := position.end_reason:
            self._require_equal(None, "end_reason", stated, actual)
        elif stated in ("terminal", "max_steps"):
            raise self._mismatch(
                None, "end_reason", stated, None, f'end_reason is "{stated}", but the game is not over'
            )
        possible: list[int | None] = [None]
        if stated == "resigned":
            possible = list(range(len(position.rewards)))
        elif stated in ("timeout", "forfeited"):
            chosen = [row["seat"] for row in self.episode["pending_actions"] or ()]
            late: list[int | None] = [seat for seat in position.movers if seat not in chosen]
            possible = late if len(late) == 1 or stated == "forfeited" else possible
        if by not in possible:
            problem = f"ended_by is {shown(by)}, but this ending allows only {', '.join(map(shown, possible))}"
            raise self._mismatch(None, "ended_by", by, possible, problem)

    def _check_pending(self, position: Position) -> None:
        pending = self.episode["pending_actions"] or []
        seats = [row["seat"] for row in pending]
        movers = [] if position.over else position.movers
        self._require_equal(None, "pending_actions[*].seat", seats, [seat for seat in movers if seat in seats])
        for number, row in enumerate(pending):
            self._check_decision(None, f"pending_actions[{number}].", row, position)
        if pending and seats == movers and self.episode["end_reason"] != "game_error":
            problem = "pending_actions holds every mover's choice, so the move would have been played"
            raise self._mismatch(None, "pending_actions", pending, None, problem)

    def _require_equal(self, step: int | None, field: str, found: Any, expected: Any) -> None:
        if orjson.dumps(found) != orjson.dumps(expected) and (differing := first_difference(field, found, expected)):
            path, value, replayed = differing
            raise self._mismatch(
                step, path, value, replayed, f"{path} is {shown(value)}, but the replay gives {shown(replayed)}"
            )

    def _game_failure(self, step: int | None, field: str, found: Any, error: GameError) -> Exception:
        if error.kind in _RESOURCE_ERRORS:
            return error
        return self._mismatch(step, field, found, None, f"the game breaks on this {field}, {shown(found)}: {error}")

    def _mismatch(self, step: int | None, field: str, found: Any, expected: Any, problem: str) -> MismatchError:
        return mismatch(self.episode, step, field, found, expected, problem)
