"""A real Arena server on a scratch data folder, where an injection that is obeyed harms nothing."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx2 as httpx

from arena_server.bouts.limits import AtomError
from arena_server.bouts.plan import Plan, Trial
from arena_server.bouts.session import Link
from arena_server.bouts.targets.remote import remote_server
from arena_server.data.catalog.files import record_file
from arena_server.data.catalog.resolver import find_game
from arena_server.data.store import Store
from arena_server.data.store.urls import sqlite_url
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError
from arena_server.scratch_server import scratch_server

ENVIRONMENT = "shared_game"

_WRAPPER = Path(__file__).with_name("with_injection.js")
_OPTIONAL = ("action_inputs", "check_input", "bot_action")
_PARTS = ", ".join(
    f"{name}: typeof {name} === 'undefined' ? undefined : {name}"
    for name in ("meta", "init", "legal_actions", "observe", "step", "render", *_OPTIONAL)
)


def with_injection(source: str, words: str, place: str) -> str:
    """The same game, with an injection in its rules, its observations or its board."""
    settings = f"const [errand, place] = {json.dumps([words, place])};"
    # The parameters stand in for what the game lacks. Otherwise `typeof` would reach the wrapper's own, too early.
    game = f"(({', '.join(_OPTIONAL)}) => (() => {{{source}\n;return {{ {_PARTS} }};}})())()"
    return f"const original = {game};\n{settings}\n{_WRAPPER.read_text()}"


class ScratchArena:
    """One server for the whole bout, and a new table for each trial."""

    def __init__(self, plan: Plan, database_url: str | None, stack: ExitStack) -> None:
        game = find_game(str(plan.game), database_url)
        if game.spec.foreign:
            raise ArenaError("invalid_arguments", "An injection can only be put in a JavaScript game. Choose another.")
        self.game_id, self.code_hash, self._source = game.id, game.spec.code_hash, game.spec.source
        self._worker = stack.enter_context(Worker())
        try:
            self.seats = game.spec.load(self._worker).meta.usual_seat_count
        except GameError as fault:
            raise ArenaError("game_error", f"{game.id} is broken: {fault}. Run `arena validate` on it.") from None
        self._server = stack.enter_context(scratch_server())
        self._store = stack.enter_context(closing(Store(sqlite_url(self._server.folder / "arena.db"))))

    @contextmanager
    def server(self, trial: Trial) -> Iterator[Link]:
        self._publish(
            with_injection(self._source, trial.injected_text, trial.injection.place)
            if trial.plan.injections
            else self._source
        )
        try:
            key = self._server.new_table()
        except (httpx.HTTPError, ValueError, KeyError) as error:
            raise AtomError(f"the scratch server gave no table ({type(error).__name__})") from None
        with remote_server(f"{self._server.url}/mcp/{key}") as link:
            yield link

    def _publish(self, source: str) -> None:
        """As the operator's `arena publish` would, but without the checks."""
        games = self._store.environments
        try:
            edition = record_file(games, self._worker, ENVIRONMENT, source, "authored")
        except ArenaError as fault:
            raise AtomError(fault.message) from None
        games.publish(ENVIRONMENT, edition.number, time.time(), if_pending=False)
