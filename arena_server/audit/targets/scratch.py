"""A server of the audit's own, so that its matches reach no store, ladder or export that anyone keeps."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2 as httpx

from arena_server.audit.agent import PATIENCE_SECONDS, RouteError
from arena_server.engine.games.spec import GameSpec

_COMMAND = (sys.executable, "-P", "-m", "arena_server.server.routes.audited_server")


class ScratchServer:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process
        started = self._answer()
        self.url: str = started["url"]
        self.tap = Path(started["tap"])
        # It speaks plain http on loopback, so there are no certificates to load.
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False, verify=False)

    def offer(self, spec: GameSpec) -> str:
        """Returns the game's id there."""
        print(json.dumps({"source": spec.source, "foreign": spec.foreign}), file=self._process.stdin, flush=True)
        return str(self._answer())

    def open_match(self, game_id: str, players: int, seed: str) -> dict[str, Any]:
        """A match with every seat open, from a table that takes none of them."""
        key = self.http.post("/api/tables").json()["agent_key"]
        setup = {"environment": game_id, "seats": ["open"] * players, "seed": seed}
        response = self.http.post("/api/tools/start_match", json=setup, headers={"Authorization": f"Bearer {key}"})
        reply: dict[str, Any] = response.json()
        if not reply["ok"]:
            raise RouteError(f"The match did not start. {reply['error']['message']}")
        return reply

    def rows(self, match_id: str) -> list[dict[str, Any]]:
        """The episode row and its step rows. There are none while the match is live."""
        response = self.http.get("/api/episodes", params={"match_id": match_id})
        return list(map(json.loads, response.content.splitlines())) if response.status_code == 200 else []

    def _answer(self) -> Any:
        assert self._process.stdout is not None
        if not (line := self._process.stdout.readline()):
            raise RouteError("The audit's own server stopped. Its errors are on standard error.")
        return json.loads(line)


@contextmanager
def scratch_server(command: Sequence[str] = _COMMAND) -> Iterator[ScratchServer]:
    # In a session of its own, Ctrl-C does not reach it. It stops, and tidies up, when this end of its input closes.
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, start_new_session=True)
    try:
        server = ScratchServer(process)
        with server.http:
            yield server
    finally:
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=PATIENCE_SECONDS)
        process.kill()
