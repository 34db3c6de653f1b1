"""Counts of what a table keeps in the store, for its quotas."""

from typing import Any

from sqlalchemy import Select, func, select

from arena_server.data.store.database import Queries
from arena_server.data.store.schema import attendance, environments, invites, matches, revisions

_LIVE = select(func.count()).select_from(matches).where(matches.c.ended_at.is_(None))


class Usage(Queries):
    def server_live_matches(self) -> int:
        return self._total(_LIVE)

    def live_matches(self, table_id: str) -> int:
        attended = _LIVE.join(attendance, attendance.c.match_id == matches.c.id)
        return self._total(attended.where(attendance.c.table_id == table_id))

    def drafts(self, table_id: str) -> int:
        return self._total(
            select(func.count()).select_from(environments).filter_by(owner_table=table_id, deleted_at=None)
        )

    def revisions(self, table_id: str) -> int:
        """Those that a deleted game's matches keep count too, since they take the same room."""
        stored = select(func.count()).select_from(revisions.join(environments))
        return self._total(stored.where(environments.c.owner_table == table_id))

    def attends(self, table_id: str, invite: str) -> bool:
        """Whether the table is already in the match that the invite is for."""
        query = select(invites.c.code).join(attendance, attendance.c.match_id == invites.c.match_id)
        return bool(self._database.row(query.where(invites.c.code == invite, attendance.c.table_id == table_id)))

    def _total(self, query: Select[Any]) -> int:
        return int(self._database.value(query) or 0)
