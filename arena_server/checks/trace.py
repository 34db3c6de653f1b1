"""One playout, step by step, with the state, every seat's view and the log: the author's debugger."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import orjson

from arena_server import limits
from arena_server.checks.formatting import abbreviate, size_of
from arena_server.checks.playouts import render_call, sampled_move
from arena_server.engine import seeds
from arena_server.engine.games.foreign import game as foreign_game
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Forced, Rules, Task, forced_by_turn, run_tasks
from arena_server.engine.inputs import random_move
from arena_server.engine.move_validation import check_not_past_the_end, checked_move, seat_count
from arena_server.engine.play import play
from arena_server.engine.sandbox.calls import Call, GameError, Result, Sandbox
from arena_server.engine.state import Game, Move, Position
from arena_server.errors import ArenaError

Page = dict[str, Any]

_PAGE_BYTES = 36_000
_STATE_BYTES = 12_000
_VIEWS_BYTES = 12_000
_LEGAL_ACTIONS_BYTES = 4_000
_LOG_BYTES = 3_000
_MOST_REVEALS = 60
_FOREIGN_FIELD_BYTES = 3_000
_PAGE_SECONDS = 10
_TURNS_AHEAD = 1000


def trace(
    sandbox: Sandbox,
    source: str,
    seed: str | int,
    actions: list[Any] | None = None,
    players: int | None = None,
    cursor: int = 0,
    *,
    whole: bool = False,
    draws: Sequence[Sequence[int]] | None = None,
) -> Page:
    """Plays `actions`, then random moves that follow from the seed. `end` is null while the end is still far off.

    `draws` has `[turn, place, value]` for each draw of `random` that replaces the seed's own.
    """
    page = _blank_page(seed, players)
    try:
        game = JavaScriptGame.load(sandbox, source)
    except GameError as error:
        return page | {"end": "game_error", "fault": _fault(error, None, None, [])}
    return _JavaScriptTracer(game, page, cursor, forced_by_turn(draws or ()), whole=whole).fill(actions or [])


def foreign_trace(
    name: str, seed: str | int, actions: Sequence[Any], players: int | None, cursor: int = 0, *, whole: bool = False
) -> Page:
    """The same for another library's game, whose state is the record of what was applied."""
    return _Tracer(foreign_game.load(name), _blank_page(seed, players), cursor, whole=whole).fill(actions)


class _Tracer:
    """Stands between `play` and the game, so that it knows which step a fault belongs to."""

    def __init__(self, game: Game, page: Page, cursor: int, *, whole: bool) -> None:
        self.meta = game.meta
        page["players"] = seat_count(game.meta, page["players"])
        if cursor < 0:
            raise ArenaError("invalid_arguments", "cursor is the turn to start from: 0, or a page's next_cursor.")
        self._game = game
        self._page = page
        self._cursor = cursor
        self._room = math.inf if whole else _PAGE_BYTES
        self._deadline = math.inf
        self._turn = 0
        self._move: Move | None = None
        self._log: list[str] = []

    def fill(self, actions: Sequence[Any]) -> Page:
        page, chooser = self._page, random.Random(self._page["seed"])

        def choose(position: Position) -> Move | None:
            if position.turn < len(actions):
                self._turn, self._move = position.turn + 1, actions[position.turn]
                return checked_move(self._game, self._parsed(position), actions)
            # A broken board does not stop the given actions, which may lead to another fault.
            is_done = page["fault"] or (page["next_cursor"] is not None and not self._looks_ahead())
            return None if is_done else self._random_move(position, chooser)

        try:
            for _, position in play(self, page["seed"], self.start(page["seed"], page["players"]), choose):
                check_not_past_the_end(position, actions)
                self._write(position)
        except GameError as error:
            page["fault"] = _fault(error, self._turn, self._move, self._log)
        return page | {"end": "game_error" if page["fault"] else position.end_reason}

    def start(self, seed: str, players: int) -> Position:
        return self._game.start(seed, players)

    def advance(self, position: Position, move: Move, seed: str) -> Position:
        self._turn, self._move = position.turn + 1, list(move) if isinstance(move, tuple) else move
        return self._step(position, move, seed)

    def _step(self, position: Position, move: Move, seed: str) -> Position:
        return self._game.advance(position, move, seed)

    def _random_move(self, position: Position, chooser: random.Random) -> Move:
        return random_move(self._game, position, chooser)

    def _parsed(self, position: Position) -> Position:
        return position

    def _looks_ahead(self) -> bool:
        return False

    def _shown(self, position: Position) -> tuple[Any, list[Any], list[Any]]:
        """The state, the observations and the legal actions, each cut to its share of a page."""
        observations, legal_actions = (
            [abbreviate(value, _FOREIGN_FIELD_BYTES) for value in by_seat]
            for by_seat in (position.observations, position.legal_actions)
        )
        return abbreviate(position.state, _FOREIGN_FIELD_BYTES), observations, legal_actions

    def _write(self, position: Position) -> None:
        log, self._log = self._log, []
        steps = self._page["steps"]
        if position.turn < self._cursor or self._page["next_cursor"] is not None:
            return
        state, *views = self._shown(position)
        step: Page = {
            "turn": position.turn,
            "action": self._move,
            "state": state,
            "views": [{"observation": seen, "legal_actions": legal} for seen, legal in zip(*views, strict=True)],
            "rewards": position.rewards,
            "terminal": position.terminal,
            "log": abbreviate(log, _LOG_BYTES),
            "reveals": _reveals(position),
        }
        for view, schemas in zip(step["views"], position.inputs, strict=False):
            view["inputs"] = abbreviate(schemas, _LEGAL_ACTIONS_BYTES // max(1, len(position.movers)))
        self._room -= size_of(step) + 1
        if steps and (self._room < 0 or time.monotonic() > self._deadline):
            self._page["next_cursor"] = position.turn
        else:
            steps.append(step)


class _JavaScriptTracer(_Tracer):
    """Also keeps the log, and draws each board."""

    _game: JavaScriptGame

    def __init__(
        self, game: JavaScriptGame, page: Page, cursor: int, forced: dict[int, Forced], *, whole: bool
    ) -> None:
        super().__init__(game, page, cursor, whole=whole)
        self._forced = forced
        self._rules = Rules(game.meta, page["players"], inspect=True)
        self._deadline = math.inf if whole else time.monotonic() + _PAGE_SECONDS

    def start(self, seed: str, players: int) -> Position:
        return self._run(self._rules.start(seed, self._forced.get(0, ())))

    def _step(self, position: Position, move: Move, seed: str) -> Position:
        return self._run(self._rules.advance(position, move, seed, self._forced.get(position.turn + 1, ())))

    def _random_move(self, position: Position, chooser: random.Random) -> Move:
        """As the checks choose, so that a seed from a report gives the same play."""
        return sampled_move(self.meta, position, chooser.choice, chooser)

    def _parsed(self, position: Position) -> Position:
        return replace(position, observations=list(map(orjson.loads, position.observations)))

    def _looks_ahead(self) -> bool:
        """Play goes on past a full page, so that the first page can already say how it ends."""
        return bool(self._turn < self._page["next_cursor"] + _TURNS_AHEAD) and time.monotonic() <= self._deadline

    def _shown(self, position: Position) -> tuple[Any, list[Any], list[Any]]:
        view_bytes, movers = _VIEWS_BYTES // self._rules.players, max(1, len(position.movers))
        return (
            abbreviate(orjson.loads(position.state), _STATE_BYTES),
            [abbreviate(orjson.loads(observation), view_bytes) for observation in position.observations],
            [abbreviate(actions, _LEGAL_ACTIONS_BYTES // movers) for actions in position.legal_actions],
        )

    def _run(self, task: Task[Position]) -> Position:
        (position,) = run_tasks([task], self._execute)
        self._rules.check_listed(position)
        boards = [] if self._page["fault"] else self._execute(list(map(render_call, position.observations)))
        if error := next((board.error for board in boards if board.error), None):
            self._page["fault"] = _fault(error, self._turn, self._move, self._log)
        return position

    def _execute(self, calls: list[Call]) -> list[Result]:
        results = self._game.sandbox.run(self._game.program, calls)
        for call, result in zip(calls, results, strict=True):
            self._log += [f"{call.function}: {line}" for line in result.log]
        return results


def _reveals(position: Position) -> list[dict[str, Any]]:
    kept = position.reveals[:_MOST_REVEALS]
    return [
        {
            "line": line or None,
            "value": abbreviate(orjson.loads(value), _LOG_BYTES // len(kept)),
            "to": seats and seats[: limits.SEATS],
        }
        for line, value, seats in kept
    ]


def _blank_page(seed: str | int, players: int | None) -> Page:
    outcome = dict.fromkeys(("end", "fault", "next_cursor"))
    return {"seed": seeds.chosen_seed(seed), "players": players, "steps": [], **outcome}


def _fault(error: GameError, turn: int | None, move: Move | None, log: list[str]) -> dict[str, Any]:
    return {
        "function": error.function,
        "line": error.line,
        "message": str(error),
        "turn": turn,
        "action": move,
        "log": abbreviate(log, _LOG_BYTES),
    }
