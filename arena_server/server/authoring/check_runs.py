"""Runs the checks on revisions in the background and stores their reports."""

import asyncio
import logging
import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.library import Library
from arena_server.data.catalog.reports import was_cut_short
from arena_server.data.store.environments import EnvironmentStore
from arena_server.engine.games.foreign.descriptions import no_source
from arena_server.engine.processes.jobs import run_job
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.engine.scheduling.tasks import check_backlog, slot_in
from arena_server.engine.utility import measure_by_playing
from arena_server.errors import ArenaError
from arena_server.wakeups import Wakeups, environment_topic

logger = logging.getLogger(__name__)

Depth = Literal["quick", "full"]

# Clients give up on a call at 60 s. A check that takes longer goes on, and the next call finds it.
_LONGEST_WAIT_SECONDS = 45
# This is CPU time, and more than the checks' own limit.
_LONGEST_RUN_SECONDS = 600


@dataclass
class Run:
    depth: Depth
    stage: str = "Waiting for a free core"
    fraction: float = 0.0
    task: asyncio.Task[dict[str, Any]] = field(init=False)


class CheckRuns:
    def __init__(self, environments: EnvironmentStore, wakeups: Wakeups) -> None:
        self._environments = environments
        self._wakeups = wakeups
        self._runs: dict[tuple[str, int, Depth], Run] = {}
        # Runs that were cut short after their callers had stopped waiting. The next call gets that report.
        self._cut_unseen: set[tuple[str, int]] = set()
        self._saving = asyncio.Lock()
        # Each depth has its own queue, so that the check after an edit never waits behind a full one.
        size = max(1, (os.cpu_count() or 1) // 2) + 1
        self.slots = {"quick": FairSemaphore(size), "full": FairSemaphore(size)}

    async def report(self, edition: Edition, depth: Depth) -> dict[str, Any] | None:
        """A stored report of at least this depth, or a new one. None if the check is still running."""
        if edition.is_foreign:
            raise no_source(edition.id, "checked")
        key, report = (edition.id, edition.number), edition.report
        is_deep_enough = report is not None and depth in ("quick", report["depth"])
        if not is_deep_enough or (was_cut_short(report or {}) and key not in self._cut_unseen):
            done, _ = await asyncio.wait([self._run(edition, depth)], timeout=_LONGEST_WAIT_SECONDS)
            if not done:
                return None
            report = done.pop().result()
        self._cut_unseen.discard(key)
        return report

    async def update_old_reports(self, library: Library) -> None:
        """Brings what release 0.1.0 stored up to date."""
        await self._check_cut_reports_again(library)
        for key in await asyncio.to_thread(self._environments.published_without_utility):
            with suppress(ArenaError, GameError):
                await asyncio.to_thread(self._add_utility, library, *key)

    def _add_utility(self, library: Library, environment_id: str, revision: int) -> None:
        game = library.game(environment_id, revision)
        utility = measure_by_playing(game, max(game.meta.seat_counts))
        report = orjson.loads(library.pinned(environment_id, revision).revision.report or "")
        self._environments.save_report(environment_id, revision, orjson.dumps({**report, "utility": utility}).decode())

    async def _check_cut_reports_again(self, library: Library) -> None:
        """A game that passed on a sample that was cut short is not validated until this has passed it."""
        for key in await asyncio.to_thread(self._environments.with_cut_reports):
            try:
                edition = await asyncio.to_thread(library.pinned, *key)
                report = await self._run(edition, "full")
            except ArenaError as error:
                logger.warning("%s@%d could not be checked again: %s", *key, error.message)
                continue
            if not report["ok"]:
                if edition.environment.pending_revision == edition.number:
                    await asyncio.to_thread(self._environments.change, edition.id, pending_revision=None)
                    self._wakeups.wake(environment_topic(edition.id))
                advice = "`arena validate` says why, and `arena withdraw` takes a published game out of the gallery."
                logger.warning("%s@%d had passed on a sample that was cut short, and now does not. %s", *key, advice)

    def _run(self, edition: Edition, depth: Depth) -> asyncio.Task[dict[str, Any]]:
        key = (edition.id, edition.number, depth)
        if key not in self._runs:
            check_backlog(self.slots[depth], "runs of the checks")
            run = self._runs[key] = Run(depth)
            run.task = asyncio.create_task(self._check(edition, run))
            run.task.add_done_callback(lambda _task: self._finished(key))
            self._wakeups.wake(environment_topic(edition.id))
        return self._runs[key].task

    def progress(self, edition: Edition) -> dict[str, Any] | None:
        run = self._runs.get((edition.id, edition.number, "full")) or self._runs.get(
            (edition.id, edition.number, "quick")
        )
        return {"depth": run.depth, "stage": run.stage, "fraction": round(run.fraction, 2)} if run else None

    async def close(self) -> None:
        tasks = [run.task for run in self._runs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _check(self, edition: Edition, run: Run) -> dict[str, Any]:
        def note(stage: str, fraction: float) -> None:
            if stage != run.stage or fraction >= run.fraction + 0.03:
                run.stage, run.fraction = stage, fraction
                self._wakeups.wake(environment_topic(edition.id))

        arguments = {"source": edition.revision.source, "depth": run.depth}
        async with slot_in(self.slots[run.depth]):
            report: dict[str, Any] = await run_job(
                "arena_server.checks.validate:validate", arguments, seconds=_LONGEST_RUN_SECONDS, progress=note
            )
        async with self._saving:
            await asyncio.to_thread(save_report, self._environments, edition, report)
        if was_cut_short(report):
            self._cut_unseen.add((edition.id, edition.number))
        return report

    def _finished(self, key: tuple[str, int, Depth]) -> None:
        del self._runs[key]
        self._wakeups.wake(environment_topic(key[0]))


def save_report(environments: EnvironmentStore, edition: Edition, report: dict[str, Any]) -> None:
    """A quick report never replaces a full one that finished first."""
    stored = environments.revision(edition.id, edition.number)
    if report["depth"] == "full" or not (stored and stored.report and orjson.loads(stored.report)["depth"] == "full"):
        environments.save_report(edition.id, edition.number, orjson.dumps(report).decode())
