"""Moves that this server has read and not yet answered. One that came in time keeps its match from timing out."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from arena_server.data.callers import Caller
from arena_server.engine.match import Match


@dataclass(eq=False)
class QueuedMove:
    table_id: Callable[[], str | None]  # None until its secret has been looked up, which may have to queue too.
    arrived_at: float | None = None

    def may_be_for(self, match: Match, before: float) -> bool:
        return self.arrived_at is not None and self.arrived_at < before and self.table_id() in (None, *match.tables)


CURRENT_MOVE: ContextVar[QueuedMove | None] = ContextVar("current_move", default=None)


def arrival_of(caller: Caller) -> float:
    move = CURRENT_MOVE.get()
    return (move and move.arrived_at) or caller.arrived_at
