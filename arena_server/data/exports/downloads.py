"""An export as blocks of bytes for a response. Seconds of Python would hold up matches, so they get a process."""

import asyncio
import math
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from arena_server import limits
from arena_server.data.episodes.archive import archive_lines, stored_episodes
from arena_server.data.exports.formats import ExportSpec
from arena_server.data.store import Store
from arena_server.data.store.urls import is_postgres
from arena_server.engine.processes.environment import FILE_VARIABLES
from arena_server.engine.processes.jobs import stream_job
from arena_server.engine.processes.protocol import OUT_OF_MEMORY, OUTPUT, Request
from arena_server.engine.processes.service import ServiceError
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.engine.scheduling.tasks import slot_in
from arena_server.errors import ArenaError

AT_ONCE = 4
_QUEUE_SECONDS = 30
_SMALL_ROWS = 500  # An archive of fewer takes less of the server than starting a process would.
_BLOCK_BYTES = 64 * limits.KIB
_JOB = f"{__package__}.download_job:write_export"
# libpq takes from these whatever the database's address leaves out.
_POSTGRES_VARIABLES = ("PG*", "KRB5*", "SSL_CERT_*")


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

    async def blocks(self, spec: ExportSpec, reader: Reader) -> AsyncGenerator[bytes, None]:
        """At least one block, or an ArenaError. Close it, so that its process ends."""
        if (small := await asyncio.to_thread(self._small_archive, spec)) is not None:
            yield small
            return
        url = self._store.database.url
        variables = (*FILE_VARIABLES, *(_POSTGRES_VARIABLES if is_postgres(url) else ()))
        async with self._slot():
            with tempfile.TemporaryDirectory(prefix="arena-export-", ignore_cleanup_errors=True) as scratch:
                arguments = [asdict(spec), reader.table_id, reader.is_operator, url, str(self._data_folder), scratch]
                request = Request(function=_JOB, arguments=arguments, block_bytes=_BLOCK_BYTES)
                memory = limits.JOB_MEMORY_BYTES
                job = stream_job(request, math.inf, variables=variables, memory_bytes=memory, scratch=scratch)
                try:
                    async with aclosing(job):
                        async for kind, block in job:
                            if kind == OUTPUT:
                                yield block
                except ServiceError as error:
                    raise _failure(error) from None

    def _small_archive(self, spec: ExportSpec) -> bytes | None:
        store = self._store.episodes
        if (spec.format, spec.container) != ("jsonl", "file") or sum(store.size(spec.wanted)) > _SMALL_ROWS:
            return None
        return b"".join(archive_lines(stored_episodes(store, spec.wanted)))

    @asynccontextmanager
    async def _slot(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            try:
                await held.enter_async_context(slot_in(self._slots, _QUEUE_SECONDS))
            except TimeoutError:
                raise ArenaError("rate_limited", "Too many exports are under way. Try again in a minute.") from None
            yield


def _failure(error: ServiceError) -> ArenaError:
    if error.status != OUT_OF_MEMORY:
        return ArenaError("unavailable", "The process that made this export stopped early. Try again.")
    problem = f"This export needed more than {limits.JOB_MEMORY_BYTES >> 20:,} MiB of memory."
    return ArenaError("too_large", f"{problem} Narrow the filters, or ask the operator to run `arena export`.")
