"""A table's audits. A client only ever picks among built-in targets: it names no address and no adapter."""

import asyncio
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from arena_server.audit import queue
from arena_server.audit.approvals import Approvals, browser_session, commitments_of
from arena_server.audit.browser import require_browser
from arena_server.audit.commitments import Commitments, Plan
from arena_server.audit.json_values import timestamp
from arena_server.audit.targets.checkout import RELEASES
from arena_server.audit.targets.game import game_release, plan_game
from arena_server.audit.targets.site import SiteAdapter
from arena_server.data.callers import Caller, pseudonym
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.library import Library
from arena_server.data.store.audits import Audit, AuditStore
from arena_server.data.store.tables import Table
from arena_server.engine.sandbox.calls import Sandbox
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError
from arena_server.wakeups import Wakeups

_PLANNED_AT_ONCE = 2
_PREPARED_BY_TABLE = 5
_PREPARED_BY_SERVER = 1000


class Workbench:
    def __init__(
        self, store: AuditStore, library: Library, sandbox: Sandbox, wakeups: Wakeups, data_folder: Path
    ) -> None:
        self.store = store
        self.approvals = Approvals(store)
        self.queue = queue.Queue(store, wakeups)
        self._library = library
        self._sandbox = sandbox
        self._wakeups = wakeups
        self._data_folder = data_folder
        self._planning = threading.Semaphore(_PLANNED_AT_ONCE)

    def prepare_checkout(self, table: Table, release: str) -> Audit:
        adapter = SiteAdapter(RELEASES[release])
        return self._prepare(
            table, f"Checkout, {release} release", {"release": release}, adapter.plan(), adapter.release()
        )

    def prepare_game(
        self, table: Table, edition: Edition, tools: Sequence[Mapping[str, Any]], seed: str, most: int
    ) -> Audit:
        # Waiting for a turn would hold one of the threads that moves need.
        if not self._planning.acquire(blocking=False):
            raise ArenaError("rate_limited", "The server is preparing other audits. Try again in a few seconds.")
        try:
            plan = plan_game(edition.id, edition.load(self._sandbox), tools, seed=seed, most=most)
        finally:
            self._planning.release()
        return self._prepare(
            table, edition.revision.name, {"environment": edition.id}, plan, game_release(edition.spec)
        )

    def find(self, table: Table, audit_id: str | None) -> Audit:
        for audit in self.store.of_table(table.id):
            if audit_id in (None, audit.id):
                return audit
        raise ArenaError("not_found", "This table has no such audit. Call start_generated_release_audit.")

    def discard(self, table: Table, audit_id: str) -> None:
        if not self.store.discard(self.find(table, audit_id).id):
            raise ArenaError("approval_used", "This audit has started, and can no longer be discarded.")
        self._wakeups.wake(table.id)

    async def run(self, caller: Caller, capability: str, intent: Any) -> None:
        target: dict[str, Any] = {}

        def release_now(audit: Audit) -> str:
            # What is run is what was hashed, even if the game is edited in between.
            target.update(orjson.loads(audit.target))
            if "release" in target:
                return SiteAdapter(RELEASES[target["release"]]).release()
            spec = self._library.find(caller.table, target["environment"]).spec
            target.update(source=spec.source, foreign=spec.foreign)
            return game_release(spec)

        audit = await asyncio.to_thread(self.approvals.check, caller, capability, intent, release_now)

        async def admit() -> dict[str, Any]:
            approval = await asyncio.to_thread(self.approvals.spend, audit)
            return {
                "target": target,
                "commitments": orjson.loads(audit.commitments),
                "approval": approval.as_json(),
                "data_folder": str(self._data_folder),
            }

        await self.queue.add(audit, admit)

    def summary(self, audit: Audit) -> dict[str, Any]:
        status: str = audit.status
        verdict, problem = audit.verdict, audit.problem
        if self.queue.was_abandoned(audit):
            status, verdict, problem = "finished", "inconclusive", queue.STOPPED
        elif status in ("awaiting_approval", "approved"):
            # An approval that was given and never used is as good as none.
            status = "expired" if timestamp(time.time()) > commitments_of(audit).expires_at else "awaiting_approval"
        return {
            "audit_id": audit.id,
            "title": audit.title,
            "created_at": audit.created_at,
            "status": status,
            "progress": self.queue.progress.get(audit.id) if status == "running" else None,
            "verdict": verdict,
            "problem": problem,
        }

    def _prepare(self, table: Table, title: str, target: dict[str, str], plan: Plan, release: str) -> Audit:
        require_browser()
        commitments = Commitments.of(plan, release, str(pseudonym(table, "agent")), browser_session(table))
        documents = orjson.dumps(target).decode(), commitments.model_dump_json()
        self.store.add(audit := Audit(new_token("d"), table.id, title, *documents, time.time()))
        self.store.prune(started=False, keep=_PREPARED_BY_TABLE, table_id=table.id)
        self.store.prune(started=False, keep=_PREPARED_BY_SERVER)
        self._wakeups.wake(table.id)
        return audit
