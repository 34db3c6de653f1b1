"""Tables and seating as a server offers them: every way in passes the quotas first."""

from contextlib import nullcontext
from typing import Any

from arena_server.agents.registry import agent_named
from arena_server.data.callers import Caller
from arena_server.data.catalog.editions import Edition
from arena_server.data.store.tables import Table
from arena_server.engine.match import Match
from arena_server.server.limits.admission import Admission, Payer
from arena_server.server.limits.stored_quotas import StoredQuotas
from arena_server.server.matches.seating import Seating, Setup
from arena_server.server.matches.tables import Tables


class TablesWithQuotas(Tables):
    def __init__(self, *parts: Any, admission: Admission) -> None:
        super().__init__(*parts)
        self._admission = admission

    def create(self, person_secret: str | None = None) -> Table:
        self._admission.new_table()
        return super().create(person_secret)


class SeatingWithQuotas(Seating):
    def __init__(self, *parts: Any, admission: Admission, stored_quotas: StoredQuotas) -> None:
        super().__init__(*parts)
        self._admission = admission
        self._stored_quotas = stored_quotas

    def start(self, caller: Caller, edition: Edition, setup: Setup) -> Match:
        with self._stored_quotas.another_match(caller.table.id):
            self._stored_quotas.check_server_has_room(caller.table.id)
            self._check_models(caller, setup)
            return super().start(caller, edition, setup)

    def start_in_study(self, caller: Caller, edition: Edition, setup: Setup, study_id: str, begun: int) -> None:
        """A participant has one live match at most, and a server that others have filled must not end the study."""
        self._check_models(caller, setup, study_id)
        super().start_in_study(caller, edition, setup, study_id, begun)

    def join(self, caller: Caller, code: str, label: str | None) -> Match:
        counted = self._stored_quotas.usage.attends(caller.table.id, code)  # A retry, or a match of the table's own.
        with nullcontext() if counted else self._stored_quotas.another_match(caller.table.id):
            return super().join(caller, code, label)

    def _check_models(self, caller: Caller, setup: Setup, study_id: str | None = None) -> None:
        kinds = setup.seats or ()
        if any(agent_named(kind).model for kind in kinds):
            self._admission.check_model_match(Payer(caller.table.id, "human" in kinds, study_id))
