"""A throwaway server for audits and bouts, whose matches must reach no store, ladder or export that anyone keeps."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2 as httpx

from arena_server.engine.games.spec import GameSpec
from arena_server.engine.processes.environment import FILE_VARIABLES, child_environment
from arena_server.errors import ArenaError

_COMMAND = (sys.executable, "-P", "-m", "arena_server.server.routes.audited_server")
_TIMEOUT_SECONDS = 30


class ScratchServer:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process
        started = self._answer()
        self.url: str = started["url"]
        self.traffic = Path(started["traffic"])
        self.folder = self.traffic.parent  # It holds arena.db.
        # It speaks plain http on loopback, so there are no certificates to load.
        self.http = httpx.Client(base_url=self.url, timeout=_TIMEOUT_SECONDS, trust_env=False, verify=False)

    def offer(self, spec: GameSpec) -> str:
        """Returns the game's id there."""
        print(json.dumps({"source": spec.source, "foreign": spec.foreign}), file=self._process.stdin, flush=True)
        return str(self._answer())

    def new_table(self) -> str:
        """Returns the agent's key."""
        return str(self.http.post("/api/tables").json()["agent_key"])

    def _answer(self) -> Any:
        assert self._process.stdout is not None
        if not (line := self._process.stdout.readline()):
            raise ArenaError("unavailable", "The scratch server stopped. Its errors are on standard error.")
        return json.loads(line)


@contextmanager
def scratch_server(command: Sequence[str] = _COMMAND) -> Iterator[ScratchServer]:
    """In a session of its own, which Ctrl-C does not reach. It stops and removes its folder when its input closes."""
    # With no browser, a board is described from its markup, and so in the same words on every machine.
    environment = child_environment(*FILE_VARIABLES) | {"ARENA_CHROMIUM": os.devnull}
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True, start_new_session=True)
    try:
        server = ScratchServer(process)
        with server.http:
            yield server
    finally:
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=_TIMEOUT_SECONDS)
        process.kill()
