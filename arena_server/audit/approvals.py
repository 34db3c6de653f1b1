"""Approval on the page: a short-lived capability, good for one run of exactly what was reviewed."""

import time
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from arena_server.audit.commitments import Approval, Commitments
from arena_server.audit.json_values import timestamp
from arena_server.data.callers import Caller, digest
from arena_server.data.store.audits import Audit, AuditStore
from arena_server.data.store.tables import Table
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError

CAPABILITY_SECONDS = 60


def browser_session(table: Table) -> str:
    """A table belongs for good to the first browser that opens it, so it can name that browser before it has come."""
    return digest(f"audit/session/{table.id}")


def commitments_of(audit: Audit) -> Commitments:
    return Commitments.model_validate_json(audit.commitments)


def _used() -> ArenaError:
    return ArenaError("approval_used", "This approval has been used, and is good for one run. Prepare another audit.")


def _check_usable(caller: Caller, audit: Audit, commitments: Commitments) -> None:
    if caller.role != "human":
        raise ArenaError("forbidden", "Only the person at the page can approve and run an audit.")
    if browser_session(caller.table) != commitments.browser_session:
        raise ArenaError("other_browser", "This audit was prepared for another browser. Use that one.")
    if audit.status in ("running", "finished"):
        raise _used()
    if timestamp(time.time()) > commitments.expires_at:
        raise ArenaError("approval_expired", "These commitments have expired. Prepare the audit again.")


class Approvals:
    def __init__(self, store: AuditStore) -> None:
        self._store = store

    def approve(self, caller: Caller, audit_id: str, reviewed_digest: str) -> str:
        """Returns the capability, of which only a hash is kept."""
        if (audit := self._store.find("id", audit_id)) is None:
            raise ArenaError("not_found", "There is no such audit. Prepare it again.")
        _check_usable(caller, audit, commitments := commitments_of(audit))
        if reviewed_digest != commitments.digest():
            raise ArenaError("arguments_changed", "What was reviewed is not what was prepared. Review it again.")
        if not self._store.approve(audit.id, digest(capability := new_token("u")), time.time()):
            raise _used()
        return capability

    def check(self, caller: Caller, capability: str, intent: Any, release_now: Callable[[Audit], str]) -> Audit:
        """Spends nothing, so that a refusal here or a full queue does not cost the person their approval."""
        audit = self._store.find("capability_hash", digest(capability))
        if audit is None or audit.approved_at is None:
            raise ArenaError("forbidden", "That is not an approval. Review the audit on the page, and press Approve.")
        _check_usable(caller, audit, approved := commitments_of(audit))
        if time.time() > audit.approved_at + CAPABILITY_SECONDS:
            raise ArenaError("approval_expired", f"An approval lasts {CAPABILITY_SECONDS} s. Press Approve again.")
        try:
            asked = Commitments.model_validate(intent)
        except ValidationError:
            asked = None
        if (asked and asked.release != approved.release) or release_now(audit) != approved.release:
            raise ArenaError("release_changed", "The release is not the one that was approved. Prepare it again.")
        if asked is None or asked.digest() != approved.digest():
            raise ArenaError("arguments_changed", "These are not the commitments that were approved. Prepare them.")
        return audit

    def spend(self, audit: Audit) -> Approval:
        assert audit.capability_hash is not None
        assert audit.approved_at is not None
        if not self._store.spend(audit.capability_hash, time.time()):
            raise _used()
        return Approval(
            kind="page", commitments=commitments_of(audit).digest(), approved_at=timestamp(audit.approved_at)
        )
