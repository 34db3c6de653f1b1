"""Servers on loopback, and an HTTP client so small that its own cost hardly counts."""

import asyncio
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson

from arena_server.errors import ArenaError

ARENA = [sys.executable, "-P", "-c", "from arena_server.cli import main; main()"]
BARE = [sys.executable, "-P", "-m", "arena_server.bench.bare"]


class Running(NamedTuple):
    port: int
    pid: int


@contextmanager
def running(command: list[str]) -> Iterator[Running]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline() if process.stdout else "")
            if address is None:
                raise ArenaError("unavailable", "The server did not start. The lines above say why.")
            yield Running(int(address[1]), process.pid)
        finally:
            process.terminate()
            process.communicate()


def store_options(folder: Path) -> list[str]:
    """Both are given, so that the operator's own ARENA_DATABASE is never touched."""
    from arena_server.data.store.urls import sqlite_url

    return ["--data", str(folder), "--database", sqlite_url(folder / "arena.db")]


def serve_command(folder: Path, *options: str) -> list[str]:
    return [*ARENA, "serve", "--port", "0", *store_options(folder), *options]


class Wire:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def to(cls, server: Running) -> Self:
        return cls(*await asyncio.open_connection("127.0.0.1", server.port))

    async def new_table(self) -> str:
        return str((await self._post("/api/tables", "", {}))["agent_key"])

    async def call(self, key: str, tool: str, **arguments: Any) -> dict[str, Any]:
        return await self._post(f"/api/tools/{tool}", key, arguments)

    async def move(self, key: str, view: dict[str, Any], action: str) -> dict[str, Any]:
        return await self.call(key, "take_action", action=action, expected_revision=view["revision"])

    def close(self) -> None:
        self._writer.close()

    async def ask(self, path: str, key: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """The reply, which may be a refusal."""
        body = orjson.dumps(arguments)
        head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {key}\r\n"
        self._writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        headers = await self._reader.readuntil(b"\r\n\r\n")
        length = int(headers.partition(b"content-length: ")[2].partition(b"\r")[0])
        reply: dict[str, Any] = orjson.loads(await self._reader.readexactly(length))
        return reply

    async def _post(self, path: str, key: str, arguments: dict[str, Any]) -> dict[str, Any]:
        reply = await self.ask(path, key, arguments)
        if not reply["ok"]:
            raise ArenaError("unavailable", f"The server refused {path}: {reply['error']['message']}")
        return reply
