"""An export as blocks of bytes for a response. Seconds of Python would hold up matches, so they get a process."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from arena_server import limits
from arena_server.data.episodes.archive import archive_lines, stored_episodes
from arena_server.data.exports.formats import Order
from arena_server.data.store import Store
from arena_server.data.store.episodes import EpisodeStore
from arena_server.data.store.urls import is_postgres
from arena_server.engine.processes.confinement import FILE_VARIABLES, ONE_THREAD, child_environment
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.engine.scheduling.tasks import place_in
from arena_server.errors import ArenaError

AT_ONCE = 4
_QUEUE_SECONDS = 30
_SMALL_ROWS = 500  # An archive of fewer takes less of the server than starting a process would.
_BLOCK_BYTES = 64 * limits.KIB
_NICENESS = 10
# libpq takes from these whatever the database's address leaves out.
_POSTGRES_VARIABLES = ("PG*", "KRB5*", "SSL_CERT_*")
# Arrow's own allocator reserves a gigabyte at once, which would count against the memory limit.
_SETTINGS = ONE_THREAD | {"ARROW_DEFAULT_MEMORY_POOL": "system"}


@dataclass(frozen=True)
class Reader:
    """Who asks. The operator gets every game's source, and anyone else what is published or their table's."""

    table_id: str | None = None
    is_operator: bool = False


class Downloads:
    def __init__(self, store: Store, data_folder: Path) -> None:
        self._store = store
        self._data_folder = data_folder
        self._slots = FairSemaphore(AT_ONCE)

    async def blocks(self, order: Order, reader: Reader) -> AsyncGenerator[bytes, None]:
        """At least one block, or an ArenaError. Close it, so that its process ends."""
        if (small := await asyncio.to_thread(self._small_archive, order)) is not None:
            yield small
            return
        job = {**asdict(order), "reader": reader.table_id, "is_operator": reader.is_operator}
        job["data_folder"] = str(self._data_folder)  # Where the key that signs a folder is.
        job["memory"] = limits.JOB_MEMORY_BYTES
        async with self._slot():
            with tempfile.TemporaryDirectory(prefix="arena-export-", ignore_cleanup_errors=True) as scratch:
                refusal = Path(scratch) / "refusal.json"
                job |= {"database_url": self._store.database.url, "scratch": scratch, "refusal": str(refusal)}
                async with _started(job) as process:
                    assert process.stdout is not None
                    while block := await process.stdout.read(_BLOCK_BYTES):
                        yield block
                    if await process.wait():
                        stopped = ["unavailable", "The process that made this export stopped early. Try again."]
                        raise ArenaError(*(json.loads(refusal.read_text()) if refusal.exists() else stopped))

    def _small_archive(self, order: Order) -> bytes | None:
        store = EpisodeStore(self._store.database)
        if (order.format, order.shape) != ("jsonl", "file") or sum(store.size(order.wanted)) > _SMALL_ROWS:
            return None
        return b"".join(archive_lines(stored_episodes(store, order.wanted)))

    @asynccontextmanager
    async def _slot(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            try:
                await held.enter_async_context(place_in(self._slots, _QUEUE_SECONDS))
            except TimeoutError:
                raise ArenaError("rate_limited", "Too many exports are under way. Try again in a minute.") from None
            yield


@asynccontextmanager
async def _started(job: dict[str, Any]) -> AsyncIterator[asyncio.subprocess.Process]:
    pipe = asyncio.subprocess.PIPE
    database = _POSTGRES_VARIABLES if is_postgres(job["database_url"]) else ()
    environment = child_environment(*FILE_VARIABLES, *database) | _SETTINGS
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", f"{__package__}.child", stdin=pipe, stdout=pipe, env=environment, process_group=0
    )
    try:
        with suppress(OSError):  # From here, so that its imports are at low priority too.
            os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
        assert process.stdin is not None
        process.stdin.write(json.dumps(job).encode())
        process.stdin.close()
        yield process
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
        shutil.rmtree(job["scratch"], ignore_errors=True)  # Now, since a server that is stopping may not get further.
        await process.communicate()  # Waiting alone would never end while the pipe holds unread bytes.
