"""An `arena serve` of the drill's own, which can be killed and started again."""

import asyncio
import os
import re
import secrets
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import httpx2 as httpx

from arena_server.bench.drills.processes import descendants_of, is_running
from arena_server.bench.drills.report import BrokenError, UndecidedError
from arena_server.bench.loopback import Running, serve_command

# Longer than any client waits, so that a busy machine is not taken for a stuck server.
TIMEOUT_SECONDS = 120
_LOG_BYTES_KEPT = 2000


async def until(condition: Callable[[], object], seconds: float = TIMEOUT_SECONDS, pause: float = 0.02) -> bool:
    """Whether it came true in time."""
    deadline = asyncio.get_running_loop().time() + seconds
    while not condition():
        if asyncio.get_running_loop().time() > deadline:
            return False
        await asyncio.sleep(pause)
    return True


class Server:
    def __init__(self, folder: Path, options: Sequence[str] = ()) -> None:
        self.folder = folder
        self.data = folder / "data"
        self.data.mkdir()
        self.running: Running | None = None
        self.tracebacks = 0
        self.log_tail = ""
        self._options = options
        self._token = secrets.token_hex(16)
        self._has_started = False
        self._up = asyncio.Event()
        self._process: asyncio.subprocess.Process | None = None
        self._logging: asyncio.Task[None] | None = None

    @property
    def pid(self) -> int:
        assert self.running is not None
        return self.running.pid

    async def start(self, within: Sequence[str] = ()) -> None:
        """On a new port each time: once a port is free, another program may take it and be sent our requests."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}
        environment |= {"ARENA_OPERATOR_TOKEN": self._token, "TMPDIR": str(self.folder)}
        pipe, command = asyncio.subprocess.PIPE, [*within, *serve_command(self.data, *self._options)]
        process = self._process = await asyncio.create_subprocess_exec(
            *command, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe, env=environment
        )
        assert process.stdout and process.stderr  # noqa: PT018
        self._logging = asyncio.create_task(self._read_log(process.stderr))
        address = None
        with suppress(TimeoutError):
            line = await asyncio.wait_for(process.stdout.readline(), TIMEOUT_SECONDS)
            address = re.search(rb"127\.0\.0\.1:(\d+)", line)
        if address is None:
            await self.close()
            problem = f"The server did not start: {self.log_tail.strip()}"
            raise BrokenError(problem) if self._has_started else UndecidedError(problem)
        self.running = Running(int(address[1]), descendants_of(process.pid)[0] if within else process.pid)
        self._has_started = True
        self._up.set()

    async def when_up(self) -> Running:
        while self.running is None:
            await self._up.wait()
        return self.running

    def kill(self) -> list[int]:
        """Sends SIGKILL to the server alone. Returns its descendants, which are meant to end by themselves."""
        assert self._process is not None
        self.running, orphans = None, descendants_of(self._process.pid)
        self._up.clear()
        self._process.kill()
        return orphans

    async def count_survivors(self, orphans: list[int]) -> int:
        """How many do not end. Those are killed."""
        if await until(lambda: not any(map(is_running, orphans)), TIMEOUT_SECONDS / 2):
            return 0
        return len(_kill_each(orphans))

    async def close(self) -> None:
        """Its data is about to be thrown away, so nothing is asked to stop nicely."""
        if self._process is None:
            return
        if self._process.returncode is None:
            orphans = _kill_each(self.kill())
            await until(lambda: not any(map(is_running, orphans)))
        await self._process.wait()
        if self._logging:
            await self._logging

    def client(self, port: int) -> httpx.AsyncClient:
        # It speaks plain http on loopback, so there are no certificates to load.
        url = f"http://127.0.0.1:{port}"
        return httpx.AsyncClient(base_url=url, timeout=TIMEOUT_SECONDS, trust_env=False, verify=False)

    async def export(self) -> Path:
        """Every finished match, as the operator downloads them."""
        path, headers = self.folder / "export.jsonl", {"Authorization": f"Bearer {self._token}"}
        try:
            async with self.client((await self.when_up()).port) as http:
                response = await http.get("/api/episodes", headers=headers)
        except httpx.TransportError as error:
            raise BrokenError(f"The export was broken off ({type(error).__name__}).") from None
        if not response.is_success:
            raise BrokenError(f"The export was refused: {response.text[:300]}")
        path.write_bytes(response.content)
        return path

    async def _read_log(self, log: asyncio.StreamReader) -> None:
        while line := await log.readline():
            self.tracebacks += b"Traceback" in line
            self.log_tail = (self.log_tail + line.decode(errors="replace"))[-_LOG_BYTES_KEPT:]


def _kill_each(pids: list[int]) -> list[int]:
    for pid in (living := list(filter(is_running, pids))):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return living
