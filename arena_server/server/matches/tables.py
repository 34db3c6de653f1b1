"""Creating tables, and finding the table that a secret belongs to."""

import time
from collections.abc import Callable
from dataclasses import replace

from arena_server.data.callers import Caller, digest, pseudonym
from arena_server.data.store.tables import Screen, Table, TableStore
from arena_server.engine.seeds import new_token
from arena_server.errors import ArenaError
from arena_server.server.matches.places import showing
from arena_server.wakeups import Wakeups

_TABLES_LISTED = 20


class Tables:
    def __init__(self, store: TableStore, wakeups: Wakeups, check_quota: Callable[[], None] = lambda: None) -> None:
        self._store = store
        self._wakeups = wakeups
        self._check_quota = check_quota

    def create(self, person_secret: str | None = None) -> Table:
        self._check_quota()
        now = time.time()
        table = Table(
            id=new_token("t"),
            agent_key=new_token("k"),
            page_token=new_token("p"),
            export_token=new_token("x"),
            person_hash=person_secret and digest(person_secret),
            created_at=now,
            visited_at=now,
        )
        self._store.add(table)
        return table

    def of_agent(self, agent_key: str) -> Table | None:
        return self._store.find("agent_key", agent_key)

    def of_export_token(self, token: str) -> Table | None:
        return self._store.find("export_token", token)

    def of_person(self, person_secret: str | None) -> Table | None:
        """The table that the person visited last."""
        return next(iter(self._store.of_person(digest(person_secret), 1)), None) if person_secret else None

    def siblings(self, table: Table) -> list[Table]:
        return self._store.of_person(table.person_hash, _TABLES_LISTED) if table.person_hash else [table]

    def seat_person(self, page_token: str, person_secret: str, check: Callable[[Table, str], None]) -> None:
        """A person who had a table keeps it too, and can go back to it. `check` may refuse their pseudonym."""
        table = self._store.find("page_token", page_token)
        if table is None:
            raise ArenaError("not_found", "This link leads to no table. Check that it was copied whole.")
        if table.person_hash is None:
            check(table, str(pseudonym(replace(table, person_hash=digest(person_secret)), "human")))
        previous = self.of_person(person_secret)
        if not self._store.seat_person(table.id, digest(person_secret), time.time()):
            raise ArenaError("forbidden", "Someone else opened this link first, and the table is theirs.")
        self._wakeups.wake((previous or table).id)

    def renew_key(self, table: Table) -> None:
        """The export token goes too, since the old key could read it. Seats belong to the table, and so carry on."""
        self._store.change(table.id, agent_key=new_token("k"), export_token=new_token("x"))
        self._wakeups.wake(table.id)

    def require_current_key(self, caller: Caller) -> None:
        """For a call that has waited, since its key may have been renewed meanwhile."""
        if caller.interface in ("mcp", "http") and self.of_agent(caller.table.agent_key) is None:
            raise ArenaError("forbidden", "This agent key has been renewed. Ask the person for the new one.")

    def show(self, caller: Caller, screen: Screen, name: str = "", **current: str) -> None:
        self._store.change(caller.table.id, **showing(caller, screen, name, **current))
        self._wakeups.wake(caller.table.id)

    def remember_draft(self, caller: Caller, environment_id: str) -> None:
        """Notes which of the table's games the agent is working on, since the person can change the current one."""
        if caller.role == "agent" and caller.table.agent_draft_id != environment_id:
            self._store.change(caller.table.id, agent_draft_id=environment_id)
