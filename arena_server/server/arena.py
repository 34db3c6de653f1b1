"""One running server's parts, wired together."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from arena_server.agents.llm.config import Model
from arena_server.audit.workbench import Workbench
from arena_server.checks.paint.boards import Boards
from arena_server.checks.paint.painter import Painter
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.catalog.library import Library
from arena_server.data.episodes.replay import Replays
from arena_server.data.policies.catalog import PolicyCatalog
from arena_server.data.proofs import Keyring
from arena_server.data.ratings.ladder import Ladders
from arena_server.data.solutions import Solutions
from arena_server.data.store import Store
from arena_server.engine.sandbox.pool import WorkerPool
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.engine.scheduling.threads import FairThreads
from arena_server.engine.source.loading import SourceEditor
from arena_server.errors import ArenaError
from arena_server.server.authoring.balance_runs import BalanceRuns
from arena_server.server.authoring.check_runs import CheckRuns
from arena_server.server.authoring.drafts import Drafts
from arena_server.server.authoring.publishing import Publishing
from arena_server.server.authoring.watch import Watcher
from arena_server.server.limits.admission import Admission
from arena_server.server.limits.quotas import Quotas
from arena_server.server.limits.stored_quotas import StoredQuotas
from arena_server.server.matches.bot_turns import BotTurns
from arena_server.server.matches.clock import Clock
from arena_server.server.matches.league import League, LeagueBudget
from arena_server.server.matches.lists import MatchLists
from arena_server.server.matches.moves import Moves
from arena_server.server.matches.opponents import Opponents
from arena_server.server.matches.rematch import Rematches
from arena_server.server.matches.reviews import Reviews
from arena_server.server.matches.scheduler import Scheduler
from arena_server.server.matches.seating import Seating
from arena_server.server.matches.service import MatchService
from arena_server.server.matches.tables import Tables
from arena_server.server.studies.participation import Participation
from arena_server.wakeups import Wakeups

# These threads mostly wait on a worker or the disk, so there are many more of them than cores.
_THREADS = 64
_THREADS_PER_TENANT = 8
_LADDER_THREADS = 4
_POLICY_TRIALS = 3
_OUTSIDE_POLL_SECONDS = 0.25


class Arena:
    def __init__(
        self,
        database_url: str,
        data_folder: Path,
        *,
        abandon_after_seconds: float,
        watch: Path | None = None,
        operator_token: str | None = None,
        models: Mapping[str, Model] | None = None,
        quotas: Quotas | None = None,
        review_games: bool = False,
        league: LeagueBudget | None = None,
    ) -> None:
        self.quotas = quotas or Quotas()
        self.review_games = review_games
        self.data_folder = data_folder
        self.keyring = Keyring(data_folder)
        self.operator_token = operator_token
        self.store = Store(database_url)
        self.wakeups = Wakeups()
        self.admission = Admission(self.quotas)
        self.stored_quotas = stored_quotas = StoredQuotas(self.quotas, self.store.usage)
        self.match_workers = WorkerPool()
        # Previews, traces and replays have workers of their own, so that they never hold up a move.
        self.workshop_workers = WorkerPool(2)
        self.tables = Tables(self.store.tables, self.wakeups, self.admission.new_table)
        self.library = Library(self.store.environments, self.match_workers)
        clock = Clock(abandon_after_seconds, lambda: self.store.database.working_since)
        self.match_service = MatchService(self.store.matches, self.library, self.wakeups, clock)
        self.solutions = Solutions(self.store)
        self.policies = PolicyCatalog(self.store.policies, data_folder)
        self.policy_trials = FairSemaphore(_POLICY_TRIALS)
        self.opponents = Opponents(self.solutions, models or {}, self.policies)
        self.bot_turns = BotTurns(self.match_service, self.library, self.opponents, self.admission)
        self.seating = Seating(
            self.match_service, self.library, self.store.tables, self.opponents, self.admission, stored_quotas
        )
        self.participation = Participation(self.store, self.library, self.seating, self.opponents, self.wakeups)
        self.rematches = Rematches(self.match_service, self.seating, self.library, self.tables)
        self.moves = Moves(self.match_service)
        self.match_lists = MatchLists(self.store.matches, self.library)
        self.replays = Replays(self.store.matches)
        self.reviews = Reviews(self.store, self.library)
        self.boards = Boards()
        self.painter = Painter()
        self.editor = SourceEditor()
        self.drafts = Drafts(self.store.environments, self.workshop_workers, stored_quotas)
        self.check_runs = CheckRuns(self.store.environments, self.wakeups)
        self.publishing = Publishing(self.store.environments, self.wakeups)
        self.balance_runs = BalanceRuns(self.store)
        self.ladders = Ladders(self.store)
        # A large ladder takes seconds to rebuild, and all who ask for it meanwhile wait.
        self.ladder_threads = FairThreads(_LADDER_THREADS)
        self.workbench = Workbench(self.store.audits, self.library, self.workshop_workers, self.wakeups, data_folder)
        self.league = league and League(self.store, self.library, self.policies, self.ladders, league)
        self._watch = watch

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        threads = FairThreads(_THREADS, _THREADS_PER_TENANT, by_role=True)
        loop.set_default_executor(threads)
        await asyncio.to_thread(self._prepare)
        scheduler = Scheduler(self.bot_turns, self.wakeups, self.store.database)
        background = (scheduler.watch_the_time(), scheduler.run(), self._follow_other_processes())
        tasks = [asyncio.create_task(work) for work in background]
        tasks.append(asyncio.create_task(self.check_runs.update_old_reports(self.library)))
        if self.league:
            tasks.append(asyncio.create_task(self.league.run()))
        if self._watch:
            watcher = Watcher(
                self._watch, self.store.environments, self.workshop_workers, self.check_runs, self.wakeups
            )
            tasks.append(asyncio.create_task(watcher.run(await asyncio.to_thread(watcher.scan))))
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
            await self.check_runs.close()
            await self.balance_runs.close()
            await self.reviews.close()
            await self.workbench.queue.close()
            await self.painter.close()
            self._stop_bots()
            self.workshop_workers.stopping = True
            scheduler.close()
            threads.shutdown(cancel_futures=True)  # A move that has begun is finished and committed.
            self.close()

    def close(self) -> None:
        self._stop_bots()
        self.ladder_threads.shutdown(cancel_futures=True)
        self.match_workers.close()
        self.workshop_workers.close()
        self.store.close()

    def _stop_bots(self) -> None:
        self.opponents.close()
        self.solutions.close()
        if self.league:
            self.league.close()

    async def _follow_other_processes(self) -> None:
        """Other servers, `arena mcp` and the operator's commands write to the same store."""
        while not self.store.database.lost:
            with suppress(ArenaError):
                topics = await asyncio.to_thread(self.store.database.changes_elsewhere, _OUTSIDE_POLL_SECONDS)
                if topics is None:
                    self.wakeups.wake_all()
                else:
                    self.wakeups.wake(*topics)
        self.wakeups.wake_all()  # So that whoever waits is told.

    def _prepare(self) -> None:
        install_shipped_games(self.store.environments, self.workshop_workers)
        # The stored deadlines came from the last run's clock and settings.
        self.store.matches.make_all_due(time.time())
