"""One playout, step by step, with the state, every seat's view and the log: the author's debugger."""

import random
import time
from collections.abc import Sequence
from typing import Any, TypeVar

import orjson

from arena_server.checks.formatting import abbreviate, size_of
from arena_server.checks.playouts import Frame, Rules, render_call
from arena_server.checks.runner import Task
from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.move_validation import checked_move, past_the_end, seat_count
from arena_server.engine.sandbox.calls import GameError, Sandbox
from arena_server.engine.state import Move
from arena_server.errors import ArenaError

T = TypeVar("T")

_PAGE_BYTES = 36_000
_STATE_BYTES = 12_000
_VIEWS_BYTES = 12_000
_MASKS_BYTES = 4_000
_LOG_BYTES = 3_000
_PAGE_SECONDS = 10
_TURNS_AHEAD = 1000


def trace(
    sandbox: Sandbox,
    source: str,
    seed: str | int,
    actions: list[Any] | None = None,
    players: int | None = None,
    cursor: int = 0,
) -> dict[str, Any]:
    """Plays `actions`, then random moves that follow from the seed. `end` is null while the end is still far off."""
    page: dict[str, Any] = {
        "seed": seeds.chosen_seed(seed),
        "players": players,
        "steps": [],
        "end": None,
        "fault": None,
        "next_cursor": None,
    }
    try:
        game = JavaScriptGame.load(sandbox, source)
    except GameError as error:
        return page | {"end": "game_error", "fault": _fault(error, None, None, [])}
    page["players"] = seat_count(game.meta, players)
    if cursor < 0:
        raise ArenaError("invalid_arguments", "cursor is the turn to start from: 0, or a page's next_cursor.")
    _Tracer(game, page, actions or [], cursor).play()
    return page


class _Tracer:
    def __init__(self, game: JavaScriptGame, page: dict[str, Any], actions: Sequence[Any], cursor: int) -> None:
        self._game = game
        self._rules = Rules(game.meta, page["players"])
        self._page = page
        self._actions = actions
        self._cursor = cursor
        self._log: list[str] = []
        self._room = _PAGE_BYTES
        self._deadline = time.monotonic() + _PAGE_SECONDS

    def play(self) -> None:
        page, seed = self._page, self._page["seed"]
        rng = random.Random(seed)
        turn, move = 0, None
        task = self._rules.start(seed)
        while True:
            try:
                frame = self._finish(task)
                self._rules.check_listed(frame)
            except GameError as error:
                page |= {"end": "game_error", "fault": _fault(error, turn, move, self._log)}
                return
            self._render(frame, move)
            self._write(frame, move)
            # A broken board does not stop the given actions, which may lead to another fault.
            given = turn < len(self._actions)
            page["end"] = self._ending(frame, given=given)
            if page["end"] or (not given and self._has_looked_far_enough(turn)):
                return
            move = (
                checked_move(self._game.meta, frame.legal_actions, self._actions, frame.turn)
                if given
                else self._rules.random_move(frame, rng)
            )
            task, turn = self._rules.advance(frame, move, seed), turn + 1

    def _has_looked_far_enough(self, turn: int) -> bool:
        """Play goes on past a full page, so that the first page can already say how it ends."""
        next_cursor = self._page["next_cursor"]
        return next_cursor is not None and (turn >= next_cursor + _TURNS_AHEAD or time.monotonic() > self._deadline)

    def _ending(self, frame: Frame, *, given: bool) -> str | None:
        end = "terminal" if frame.terminal else "max_steps" if frame.turn >= self._game.meta.max_steps else None
        if end and given:
            raise past_the_end(frame.turn)
        return "game_error" if self._page["fault"] and not given else end

    def _finish(self, task: Task[T]) -> T:
        try:
            calls = next(task)
            while True:
                results = self._game.sandbox.run(self._game.program, calls)
                self._log += [
                    f"{call.function}: {line}"
                    for call, result in zip(calls, results, strict=True)
                    for line in result.log
                ]
                calls = task.send(results)
        except StopIteration as stop:
            value: T = stop.value
            return value

    def _render(self, frame: Frame, move: Move | None) -> None:
        def draw() -> Task[None]:
            for result in (yield [render_call(observation) for observation in frame.observations]):
                result.checked()

        try:
            if self._page["fault"] is None:
                self._finish(draw())
        except GameError as error:
            self._page["fault"] = _fault(error, frame.turn, move, self._log)

    def _write(self, frame: Frame, move: Move | None) -> None:
        log, self._log = self._log, []
        steps = self._page["steps"]
        if frame.turn < self._cursor or self._page["next_cursor"] is not None:
            return
        players = self._rules.players
        views = [
            {
                "observation": abbreviate(orjson.loads(observation), _VIEWS_BYTES // players),
                "legal_actions": abbreviate(mask, _MASKS_BYTES // max(1, len(frame.movers))),
            }
            for observation, mask in zip(frame.observations, frame.legal_actions, strict=True)
        ]
        step = {
            "turn": frame.turn,
            "action": move,
            "state": abbreviate(orjson.loads(frame.state), _STATE_BYTES),
            "views": views,
            "rewards": frame.rewards,
            "terminal": frame.terminal,
            "log": abbreviate(log, _LOG_BYTES),
        }
        self._room -= size_of(step) + 1
        if steps and (self._room < 0 or time.monotonic() > self._deadline):
            self._page["next_cursor"] = frame.turn
        else:
            steps.append(step)


def _fault(error: GameError, turn: int | None, move: Move | None, log: list[str]) -> dict[str, Any]:
    return {
        "function": error.function,
        "line": error.line,
        "message": str(error),
        "turn": turn,
        "action": move,
        "log": abbreviate(log, _LOG_BYTES),
    }
