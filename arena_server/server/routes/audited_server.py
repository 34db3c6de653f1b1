"""The real server on a store that is thrown away, for a game's audit to play on. scratch_server.py starts it.

It prints its address, answers each game that it is sent with the game's id, and stops when its input closes.
"""

import asyncio
import json
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from typing import IO, Any

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena_server.data.catalog.files import record_file
from arena_server.data.store.urls import sqlite_url
from arena_server.engine.games.spec import GameSpec
from arena_server.server.arena import Arena
from arena_server.server.routes.addresses import Addresses
from arena_server.server.routes.serving import ArenaServer, listen

_RECORDED = ("/api/page/person/", "/api/page/tools/")


class TrafficRecorder:
    """Records the requests and replies of the page's two routes, unchanged. Each is recorded before it is sent."""

    def __init__(self, app: ASGIApp, file: IO[str]) -> None:
        self._app = app
        self._file = file
        self._requests = count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await self._socket(scope, receive, send)
        elif scope["type"] == "http" and scope["path"].startswith(_RECORDED):
            await self._request(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _socket(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if match := json.loads(message.get("text") or "{}").get("state", {}).get("match"):
                self._write(scope, "push", view=match["view"])
            await send(message)

        await self._app(scope, receive, sending)

    async def _request(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, request = bytearray(), next(self._requests)
        route, name = scope["path"].split("/")[-2:]

        async def receiving() -> Message:
            body.extend((message := await receive()).get("body", b""))
            return message

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.body":
                given, reply = _json(body), _json(message["body"])
                self._write(scope, "reply", request=request, route=route, name=name, given=given, reply=reply)
            await send(message)

        self._write(scope, "began", request=request)
        try:
            await self._app(scope, receiving, sending)
        finally:
            self._write(scope, "ended", request=request)

    def _write(self, scope: Scope, kind: str, **fields: Any) -> None:
        line = {"kind": kind, "visitor": Headers(scope=scope).get("cookie"), "at": time.time(), **fields}
        print(json.dumps(line), file=self._file, flush=True)


def _json(raw: bytes | bytearray) -> Any:
    try:
        return json.loads(raw)
    except ValueError:
        return {}


def _offer_games(arena: Arena) -> None:
    for line in sys.stdin:
        spec = GameSpec(**json.loads(line))
        game_id = spec.source
        if not spec.foreign:
            game_id = f"audited-{spec.code_hash[:16]}"
            edition = record_file(arena.store.environments, arena.workshop_workers, game_id, spec.source, "authored")
            arena.store.environments.publish(game_id, edition.number, time.time(), if_pending=False)
        print(json.dumps(game_id), flush=True)


async def _serve(folder: Path) -> None:
    with listen("127.0.0.1", 0) as listener, (traffic := folder / "traffic.jsonl").open("w") as file:
        arena = Arena(sqlite_url(folder / "arena.db"), folder, abandon_after_seconds=24 * 3600)
        server = ArenaServer(arena, Addresses("127.0.0.1"), listener)
        server.config.app = TrafficRecorder(server.config.app, file)  # type: ignore[arg-type]
        serving = await server.start()
        try:
            print(json.dumps({"url": server.url, "traffic": str(traffic)}), flush=True)
            await asyncio.to_thread(_offer_games, arena)
        finally:
            server.should_exit = True
            await serving


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="arena-audit-") as folder:
        asyncio.run(_serve(Path(folder)))


if __name__ == "__main__":
    main()
