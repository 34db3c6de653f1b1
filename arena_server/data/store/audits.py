"""Rows for the audits that tables have prepared."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, cast

from sqlalchemy import ColumnElement, delete, insert, select, update

from arena_server.data.store.database import Queries
from arena_server.data.store.schema import audits

Status = Literal["awaiting_approval", "approved", "running", "finished"]

_UNSTARTED = audits.c.status.in_(("awaiting_approval", "approved"))


@dataclass(frozen=True)
class Audit:
    """All but the report and the proof, which are large."""

    id: str
    table_id: str
    title: str
    target: str  # As JSON: which built-in target, and which release or game.
    commitments: str
    created_at: float
    status: Status = "awaiting_approval"
    capability_hash: str | None = None
    approved_at: float | None = None
    alive_at: float | None = None  # When the server that runs it last said that it still does.
    verdict: str | None = None
    problem: str | None = None  # Why a finished audit has no report.


class AuditStore(Queries):
    def add(self, audit: Audit) -> None:
        self._database.write(insert(audits).values(asdict(audit)))

    def find(self, field: Literal["id", "capability_hash"], value: str) -> Audit | None:
        return next(iter(self._newest(audits.c[field] == value)), None)

    def of_table(self, table_id: str) -> list[Audit]:
        """The newest comes first."""
        return self._newest(audits.c.table_id == table_id)

    def document(self, audit_id: str, name: Literal["report", "proof"]) -> str | None:
        return cast(str | None, self._database.value(select(audits.c[name]).where(audits.c.id == audit_id)))

    def approve(self, audit_id: str, capability_hash: str, now: float) -> bool:
        """It replaces any capability given before. False if the audit has started."""
        change = update(audits).where(audits.c.id == audit_id, _UNSTARTED)
        values = {"status": "approved", "capability_hash": capability_hash, "approved_at": now}
        return self._database.write(change.values(values)) == 1

    def spend(self, capability_hash: str, now: float) -> bool:
        """One statement, so of any number of racing uses, in any processes, one gets True."""
        change = update(audits).where(audits.c.capability_hash == capability_hash, audits.c.status == "approved")
        return self._database.write(change.values(status="running", alive_at=now)) == 1

    def change(self, audit_id: str, **values: Any) -> None:
        self._database.write(update(audits).where(audits.c.id == audit_id).values(values))

    def discard(self, audit_id: str) -> bool:
        """False if it has started."""
        return self._database.write(delete(audits).where(audits.c.id == audit_id, _UNSTARTED)) == 1

    def prune(self, *, started: bool, keep: int, table_id: str | None = None) -> None:
        """The two kinds are counted apart, so that preparing audits cannot push out a proof."""
        wanted = [~_UNSTARTED if started else _UNSTARTED, *([audits.c.table_id == table_id] if table_id else [])]
        order = audits.c.alive_at if started else audits.c.created_at
        kept = select(audits.c.id).where(*wanted).order_by(order.desc()).limit(keep)
        self._database.write(delete(audits).where(*wanted, audits.c.id.not_in(kept)))

    def _newest(self, wanted: ColumnElement[bool]) -> list[Audit]:
        query = select(*(audits.c[field.name] for field in fields(Audit))).where(wanted)
        return [Audit(**row) for row in self._database.rows(query.order_by(audits.c.created_at.desc()))]
