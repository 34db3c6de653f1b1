"""One revision of one environment."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from arena_server.data.catalog.reports import read_report
from arena_server.data.store.environments import Environment, Revision
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.meta import Meta, Utility
from arena_server.engine.sandbox.calls import GameError, Program, Sandbox
from arena_server.engine.state import Game
from arena_server.engine.utility import SHIPPED_UTILITY


@dataclass(frozen=True)
class Edition:
    environment: Environment
    revision: Revision

    @property
    def id(self) -> str:
        return self.environment.id

    @property
    def number(self) -> int:
        return self.revision.revision

    @property
    def is_foreign(self) -> bool:
        return self.environment.origin == "foreign"

    @property
    def from_client(self) -> bool:
        return self.environment.owner_table is not None or self.environment.origin == "imported"

    @cached_property
    def spec(self) -> GameSpec:
        return GameSpec(self.revision.source, self.is_foreign, trusted=not self.from_client)

    @cached_property
    def meta(self) -> Meta | None:
        return Meta.model_validate_json(self.revision.meta) if self.revision.meta else None

    @cached_property
    def report(self) -> dict[str, Any] | None:
        return read_report(self.revision.report) if self.revision.report else None

    @property
    def status(self) -> Literal["draft", "awaiting_review", "refused", "published", "withdrawn", "local", "external"]:
        if self.is_foreign:
            return "external"
        if self.environment.origin == "watched":
            return "local"
        if self.environment.submitted_revision == self.number:
            return "awaiting_review" if self.environment.waiting_revision else "refused"
        if self.revision.published_at is None:
            return "draft"
        return "published" if self.revision.is_public else "withdrawn"

    @property
    def validated(self) -> bool:
        """Passed the checks at publishing depth. `make test-all` holds every shipped game to that."""
        passed = self.report is not None and self.report["ok"] and self.report["depth"] == "full"
        return passed or self.environment.origin == "shipped"

    @property
    def utility(self) -> Utility | None:
        """As declared, or else as the checks measured it."""
        measured = SHIPPED_UTILITY.get(self.id) if self.environment.origin == "shipped" else None
        return (self.meta and self.meta.utility) or measured or (self.report or {}).get("utility")

    @property
    def ranking_utility(self) -> Utility | None:
        """Random play that always draws looks cooperative, so unless that is declared, the matches decide."""
        is_declared = self.meta is not None and self.meta.utility is not None
        return self.utility if is_declared or self.utility != "cooperative" else None

    @property
    def why_unplayable(self) -> str | None:
        loading = self.report["checks"][0] if self.report else None
        if loading and loading["status"] == "fail":
            return str(loading["message"])
        return None if self.meta else "Its source does not load."

    def load(self, sandbox: Sandbox) -> Game:
        return self.spec.load(sandbox, self.meta)

    def summary(self) -> dict[str, Any]:
        players = self.meta.players if self.meta else None
        return {"id": self.id, "name": self.revision.name, "players": players, "status": self.status}


def new_revision(sandbox: Sandbox, environment_id: str, source: str, parent: Revision | None = None) -> Revision:
    """A source that does not load is kept all the same, so that its author can mend it."""
    try:
        meta = JavaScriptGame.load(sandbox, source).meta
    except GameError:
        meta = None
    return Revision(
        environment_id=environment_id,
        revision=parent.revision + 1 if parent and parent.environment_id == environment_id else 1,
        source=source,
        code_hash=Program(source).code_hash,
        name=meta.name if meta else parent.name if parent else Meta().name,
        meta=meta.model_dump_json() if meta else None,
        created_at=time.time(),
        parent_environment=parent.environment_id if parent else None,
        parent_revision=parent.revision if parent else None,
    )
