"""Runs approved audits one at a time, so that however many are asked for, the server runs one browser at most."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import orjson

from arena_server.data.store.audits import Audit, AuditStore
from arena_server.engine.processes.jobs import run_browser_job
from arena_server.errors import ArenaError
from arena_server.lru import LruCache
from arena_server.wakeups import Wakeups

logger = logging.getLogger(__name__)

MOST_QUEUED = 4  # With the one that runs.
RUN_SECONDS = 300
KEPT_BY_TABLE = 10
KEPT_BY_SERVER = 200
STOPPED = "The server stopped before this audit ended. Prepare it again."

_HEARTBEAT_SECONDS = 10
_SILENT_SECONDS = 6 * _HEARTBEAT_SECONDS

# Spends the approval, and returns the job's arguments.
Admit = Callable[[], Awaitable[dict[str, Any]]]


class Queue:
    def __init__(self, store: AuditStore, wakeups: Wakeups) -> None:
        self.progress: dict[str, dict[str, Any]] = {}  # By audit.
        self._store = store
        self._wakeups = wakeups
        self._admitting = asyncio.Lock()
        self._turn = asyncio.Lock()
        self._tasks: dict[str, tuple[str, asyncio.Task[None]]] = {}  # By table: the audit, and its task.
        self._unsaved: set[asyncio.Task[None]] = set()  # Those, and any that are still writing their result.
        self._started_at = time.time()
        self._first_seen = LruCache[float](KEPT_BY_SERVER)  # When each heartbeat was, on the monotonic clock.

    def was_abandoned(self, audit: Audit) -> bool:
        """Its server was killed. Several can share a store, so a restart alone does not show that.

        A heartbeat is timed from when this server first sees it, so a jump of the wall clock changes nothing.
        """
        if audit.status != "running" or audit.id in self.progress:
            return False
        key, now = (audit.id, audit.alive_at), time.monotonic()
        self._first_seen.put(key, seen_at := self._first_seen.get(key) or now)
        return now - seen_at > _SILENT_SECONDS or (audit.alive_at or 0) < self._started_at - _SILENT_SECONDS

    async def add(self, audit: Audit, admit: Admit) -> None:
        async with self._admitting:
            own = self._tasks.get(audit.table_id)
            if own and own[0] != audit.id:  # A second use of the same approval is refused for what it is, below.
                raise ArenaError("rate_limited", "This table has an audit under way. Approve this one after it.")
            if not own and len(self._tasks) >= MOST_QUEUED:
                raise ArenaError("rate_limited", "The server has all the audits that it can take. Try again shortly.")
            arguments = await admit()
            self._advance(audit, "Waiting for its turn", 0)
            task = asyncio.create_task(self._run_and_record(audit, arguments))
            self._tasks[audit.table_id] = (audit.id, task)
            self._unsaved.add(task)
            task.add_done_callback(self._unsaved.discard)

    async def close(self) -> None:
        await asyncio.sleep(0)  # A task that is cancelled before it has begun would record nothing.
        for _, task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._unsaved, return_exceptions=True)

    def _advance(self, audit: Audit, stage: str, fraction: float) -> None:
        self.progress[audit.id] = {"stage": stage, "fraction": fraction}
        self._wakeups.wake(audit.table_id)

    async def _run_and_record(self, audit: Audit, arguments: dict[str, Any]) -> None:
        heartbeat = asyncio.create_task(self._heartbeat(audit))
        outcome: dict[str, Any] = {"verdict": "inconclusive", "problem": STOPPED}
        try:
            outcome = await self._run(audit, arguments)
        except ArenaError as error:
            logger.warning("An audit did not finish: %s", error.message)
            outcome["problem"] = f"The audit did not finish. {error.message}"
        finally:
            heartbeat.cancel()
            del self._tasks[audit.table_id]
            with suppress(ArenaError):  # With no heartbeat, it will show as abandoned.
                await asyncio.to_thread(self._finish, audit, outcome)
            del self.progress[audit.id]
            self._wakeups.wake(audit.table_id)

    async def _run(self, audit: Audit, arguments: dict[str, Any]) -> dict[str, Any]:
        def progress(stage: str, fraction: float) -> None:
            self._advance(audit, stage, fraction)

        async with self._turn:
            done = await run_browser_job(
                "arena_server.audit.job:run", arguments, seconds=RUN_SECONDS, progress=progress
            )
        documents = {name: value and orjson.dumps(value).decode() for name, value in done.items()}
        return {"verdict": done["report"]["verdict"], **documents}

    async def _heartbeat(self, audit: Audit) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            with suppress(ArenaError):
                await asyncio.to_thread(self._store.change, audit.id, alive_at=time.time())

    def _finish(self, audit: Audit, outcome: dict[str, Any]) -> None:
        self._store.change(audit.id, status="finished", alive_at=time.time(), **outcome)
        self._store.prune(started=True, keep=KEPT_BY_TABLE, table_id=audit.table_id)
        self._store.prune(started=True, keep=KEPT_BY_SERVER)
