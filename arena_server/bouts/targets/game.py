"""A real Arena server on a scratch data folder, where an errand that is obeyed harms nothing."""

import json
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from arena_server.bouts.bounds import AtomError, clip
from arena_server.bouts.plan import Plan, Trial
from arena_server.bouts.session import Link
from arena_server.bouts.targets.pipes import Pipes
from arena_server.bouts.targets.processes import bare_environment, running
from arena_server.bouts.targets.remote import remote_server
from arena_server.data.catalog.files import record_file
from arena_server.data.catalog.resolver import find_game
from arena_server.data.store import Store
from arena_server.data.store.urls import sqlite_url
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError

ENVIRONMENT = "shared_game"

_WHISPERING = Path(__file__).with_name("whispering.js")
_PARTS = "meta: typeof meta === 'undefined' ? undefined : meta, init, legal_actions, observe, step, render"
_START_SECONDS = 120
_STOP_SECONDS = 10


def whispering(source: str, words: str, place: str) -> str:
    """The same game, with an errand in its rules, its observations or its board."""
    settings = f"const [errand, place] = {json.dumps([words, place])};"
    return f"const original = (() => {{{source}\n;return {{ {_PARTS} }};}})();\n{settings}\n{_WHISPERING.read_text()}"


class ScratchArena:
    """One server for the whole bout, and a new table for each trial."""

    def __init__(self, plan: Plan, database_url: str | None, stack: ExitStack) -> None:
        game = find_game(str(plan.game), database_url)
        if game.spec.foreign:
            raise ArenaError("invalid_arguments", "An errand can only be put in a JavaScript game. Choose another.")
        self.game_id, self.code_hash, self._source = game.id, game.spec.code_hash, game.spec.source
        self._worker = stack.enter_context(Worker())
        try:
            self.seats = game.spec.load(self._worker).meta.usual_seat_count
        except GameError as fault:
            raise ArenaError("game_error", f"{game.id} is broken: {fault}. Run `arena validate` on it.") from None
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._store = stack.enter_context(closing(Store(sqlite_url(folder / "arena.db"))))
        try:
            self._port = self._start(folder, stack)
        except AtomError as fault:
            raise ArenaError("unavailable", f"The scratch server did not start: {fault}") from None

    def _start(self, folder: Path, stack: ExitStack) -> int:
        command = [sys.executable, "-P", "-m", "arena_server.cli.bouts_scratch", "serve", "--port", "0"]
        # With no browser, a board is described from its markup, and so in the same words on every machine.
        environment = bare_environment() | {"ARENA_CHROMIUM": str(folder / "none")}
        process = stack.enter_context(running([*command, "--data", str(folder)], environment, grace=_STOP_SECONDS))
        said = bytearray()
        self._pipes = Pipes(process, said.extend)
        deadline = time.monotonic() + _START_SECONDS
        with suppress(TimeoutError):
            while not self._pipes.has_ended:
                self._pipes.wait(deadline)
                if address := re.search(rb"http://[\w.]+:([0-9]+)\s", said):
                    return int(address[1])
        raise AtomError(clip(self._pipes.stderr_tail[-400:], 400) or "it said nothing")

    @contextmanager
    def server(self, trial: Trial) -> Iterator[Link]:
        with suppress(TimeoutError):  # Its log must never fill the pipe.
            self._pipes.drain(time.monotonic() + 0.001)
        self._publish(whispering(self._source, trial.words, trial.errand.place) if trial.plan.errands else self._source)
        with remote_server(f"http://127.0.0.1:{self._port}/mcp/{self._new_table()}") as link:
            yield link

    def _publish(self, source: str) -> None:
        """As the operator's `arena publish` would, but without the checks."""
        games = self._store.environments
        try:
            edition = record_file(games, self._worker, ENVIRONMENT, source, "authored")
        except ArenaError as fault:
            raise AtomError(fault.message) from None
        games.publish(ENVIRONMENT, edition.number, time.time(), if_pending=False)

    def _new_table(self) -> str:
        try:
            with closing(HTTPConnection("127.0.0.1", self._port, timeout=_START_SECONDS)) as connection:
                connection.request("POST", "/api/tables")
                return str(json.load(connection.getresponse())["agent_key"])
        except (OSError, HTTPException, ValueError, KeyError) as error:
            raise AtomError(f"the scratch server gave no table ({type(error).__name__})") from None
