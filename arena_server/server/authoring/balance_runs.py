"""Measures games' balance in the background and stores the reports."""

import asyncio
import os
from typing import Any

from arena_server.agents.solving.balance_summary import with_summary
from arena_server.data.store import Store
from arena_server.data.store.analyses import AnalysisStore
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.processes.jobs import run_job
from arena_server.engine.scheduling.runs import Run, Runs
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.engine.scheduling.tasks import check_backlog, slot_in
from arena_server.errors import ArenaError

# Raise this when the report's fields or its method change.
_VERSION = 2
_KIND = "balance"
# The job keeps to less CPU time than this, but does not look at it during one move of search.
_LONGEST_RUN_SECONDS = 300

# A report with `status: "ready"`, or another status and what goes with it.
Balance = dict[str, Any]


class BalanceRuns:
    def __init__(self, store: Store) -> None:
        self._analyses = AnalysisStore(store.database)
        self._runs = Runs()
        self.slots = FairSemaphore(max(2, (os.cpu_count() or 1) // 2))

    async def look(self, spec: GameSpec, players: int, seconds: float) -> Balance:
        """Starts nothing, and waits this long for a run that is under way."""
        if run := self._runs.get((spec.code_hash, players)):
            return await run.wait(seconds)
        return await self._stored(spec, players) or {"status": "absent"}

    async def measure(
        self, spec: GameSpec, players: int, seconds: float, *, redo_if_cut_short: bool = False
    ) -> Balance:
        """A stored report or a new one. After `seconds` the run goes on, and a later call finds it."""
        run = self._runs.join((spec.code_hash, players), lambda run: self._run(spec, players, run, redo_if_cut_short))
        return await run.wait(seconds)

    async def close(self) -> None:
        await self._runs.close()

    async def _stored(self, spec: GameSpec, players: int) -> Balance | None:
        report = await asyncio.to_thread(self._analyses.get, spec.code_hash, players, _KIND, _VERSION)
        return {"status": "ready", **with_summary(report)} if report else None

    async def _run(self, spec: GameSpec, players: int, run: Run, redo_if_cut_short: bool) -> Balance:
        stored = await self._stored(spec, players)
        if stored and not (redo_if_cut_short and stored["cut_short"]):
            return stored
        arguments = {"source": spec.source, "foreign": spec.foreign, "players": players}
        try:
            check_backlog(self.slots, "balance reports")
            async with slot_in(self.slots):
                report = await run_job(
                    "arena_server.agents.solving.balance:measure",
                    arguments,
                    seconds=_LONGEST_RUN_SECONDS,
                    progress=run.note,
                )
            await asyncio.to_thread(self._analyses.put, spec.code_hash, players, _KIND, _VERSION, report)
        except ArenaError as error:
            return {"status": "failed", "message": error.message}
        return {"status": "ready", **report}
