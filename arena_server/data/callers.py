"""Who is calling, and the pseudonyms under which they appear in the data."""

import hashlib
import time
from dataclasses import dataclass, field
from typing import Literal

from arena_server.data.store.tables import Table
from arena_server.engine.match import Match

Role = Literal["human", "agent"]
Route = Literal["human_ui", "webmcp", "mcp", "http"]


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def pseudonym(table: Table, role: Role) -> str | None:
    """A person keeps theirs across tables. There is none until someone has opened the page."""
    source = table.person_hash if role == "human" else table.id
    return source and role[0] + digest(f"player/{source}")[:16]


def table_pseudonym(table_id: str) -> str:
    """For the server's log. It cannot be matched with the players' pseudonyms in an export."""
    return digest(f"log/{table_id}")[:12]


@dataclass(frozen=True)
class Caller:
    """Set by the server from the secret and the route, and never from what a request says."""

    table: Table
    interface: Route
    base_url: str
    arrived_at: float = field(default_factory=time.time)
    tab: str | None = None  # The page's own word for the tab that called. It grants nothing.

    @property
    def role(self) -> Role:
        return "human" if self.interface == "human_ui" else "agent"

    @property
    def player_id(self) -> str | None:
        return pseudonym(self.table, self.role)

    def seat_in(self, match: Match) -> int | None:
        seats = enumerate(match.seats)
        return next((n for n, seat in seats if (seat.table_id, seat.kind) == (self.table.id, self.role)), None)
