"""Analyses finished matches in the background, for the page's Review."""

import asyncio
import os
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import astuple

import orjson

from arena_server.data.catalog.library import Library
from arena_server.data.episodes import rows
from arena_server.data.episodes.archive import Episode, stored_episodes
from arena_server.data.solutions import SOLVING_SECONDS, WALKING_SECONDS
from arena_server.data.store import Store
from arena_server.data.store.analyses import AnalysisStore
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.engine.match import Match
from arena_server.engine.processes.jobs import run_job
from arena_server.engine.scheduling.runs import Reading, Run, Runs
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.engine.scheduling.tasks import check_backlog, slot_in
from arena_server.errors import ArenaError
from arena_server.lru import LruCache

# Of a game's stored action values. Raise it when they would be misread, as after any change to `InfoState.key`.
_VERSION = 1
_KIND = "values"
_MOST_MOVES = 2000
_SEARCH_SECONDS = 300.0
# Search looks at its time only between decisions.
_LONGEST_RUN_SECONDS = WALKING_SECONDS + SOLVING_SECONDS + 2 * _SEARCH_SECONDS
_BYTES_KEPT = 16 * 2**20


class Reviews:
    """A game's solution is stored. A review is kept only in memory, so the store keeps nothing of a deleted match."""

    def __init__(self, store: Store, library: Library) -> None:
        self._store = store
        self._library = library
        self._analyses = AnalysisStore(store.database)
        self._runs = Runs()
        self._ended = LruCache[Reading](_BYTES_KEPT)
        self._slots = FairSemaphore(max(2, (os.cpu_count() or 1) // 2))

    async def of(self, match: Match, seconds: float) -> Reading:
        """After `seconds` the run goes on, and a later call finds it. A failure is told once, and then tried again."""
        rows.require_public(match)
        if match.length > _MOST_MOVES:
            problem = f"A review takes at most {_MOST_MOVES:,} moves."
            raise ArenaError("too_large", f"{problem} Download the match, and run `arena analyze` on it.")
        key = (match.id, match.started_at, match.seed)
        if not (reading := self._ended.get(key)):
            reading = await self._runs.join(key, lambda run: self._run(key, match, run)).wait(seconds)
        if reading["status"] == "failed":
            self._ended.pop(key)
        return reading

    async def close(self) -> None:
        await self._runs.close()

    async def _run(self, key: Hashable, match: Match, run: Run) -> Reading:
        try:
            check_backlog(self._slots, "reviews")
            async with slot_in(self._slots):
                reading = {"status": "ready", **await self._review(match, run)}
        except ArenaError as error:
            reading = {"status": "failed", "message": error.message}
        self._ended.put(key, reading, len(orjson.dumps(reading)))
        return reading

    async def _review(self, match: Match, run: Run) -> Reading:
        run.note("Starting", 0.0)
        spec = (await asyncio.to_thread(self._library.pinned, match.environment.id, match.environment.revision)).spec
        place = (spec.code_hash, len(match.seats), _KIND, _VERSION)
        arguments = {
            "spec": astuple(spec),
            "episode": await asyncio.to_thread(self._episode, match.id),
            "known": await asyncio.to_thread(self._analyses.get, *place),
            "search_seconds": _SEARCH_SECONDS,
        }
        function = "arena_server.data.analysis.review:review"
        found = await run_job(function, arguments, seconds=_LONGEST_RUN_SECONDS, progress=run.note)
        if found["to_keep"]:
            with suppress(ArenaError):
                await asyncio.to_thread(self._analyses.put, *place, found["to_keep"])
        return dict(found["review"])

    def _episode(self, match_id: str) -> Episode:
        if episodes := list(stored_episodes(self._store.episodes, EpisodeFilter(match_id=match_id))):
            return episodes[0]
        raise ArenaError("not_found", "This match has been deleted.")
