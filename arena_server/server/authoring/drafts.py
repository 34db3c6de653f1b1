"""Creating, forking and updating a table's own games."""

import re
import secrets
import time
import unicodedata
from contextlib import nullcontext
from dataclasses import replace

from arena_server.data.catalog.editions import Edition, new_revision
from arena_server.data.store.environments import Environment, EnvironmentStore, Revision
from arena_server.data.store.tables import Table
from arena_server.engine.games.foreign.descriptions import no_source
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.sandbox.calls import Sandbox
from arena_server.errors import ArenaError
from arena_server.server.limits.stored_quotas import StoredQuotas


def slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "_".join(re.findall(r"[a-z0-9]+", plain))[:40].rstrip("_") or "game"


def require_owner(table: Table, edition: Edition) -> None:
    if edition.is_foreign:
        raise no_source(edition.id, "edited or published")
    if edition.environment.owner_table != table.id:
        raise ArenaError("forbidden", f'"{edition.id}" is not this table\'s. Call fork_environment for a copy that is.')


def require_head(edition: Edition, expected_revision: int) -> None:
    if expected_revision != edition.number:
        raise _stale(edition.id, edition.number)


def _stale(environment_id: str, head: int) -> ArenaError:
    message = f'"{environment_id}" is now at revision {head}. Read it with get_environment and make your edit on that.'
    return ArenaError("stale_revision", message, environment=environment_id, revision=head)


class Drafts:
    def __init__(
        self, environments: EnvironmentStore, sandbox: Sandbox, stored_quotas: StoredQuotas | None = None
    ) -> None:
        self._environments = environments
        self._sandbox = sandbox
        self._stored_quotas = stored_quotas

    def create(self, table: Table, source: str, parent: Revision | None = None) -> Edition:
        if parent and is_foreign(parent.environment_id):
            raise no_source(parent.environment_id, "forked")
        with self._stored_quotas.new_draft(table.id) if self._stored_quotas else nullcontext():
            return self._add(table, source, parent)

    def _add(self, table: Table, source: str, parent: Revision | None) -> Edition:
        first = new_revision(self._sandbox, "", source, parent)
        while True:
            # The suffix keeps ids apart from those of shipped games, present and future.
            identifier = f"{slug(first.name)}-{secrets.token_hex(3)}"
            edition = Edition(
                Environment(identifier, "authored", time.time(), owner_table=table.id),
                replace(first, environment_id=identifier),
            )
            if self._environments.add(edition.environment, edition.revision):
                return edition

    def revise(self, head: Edition, source: str) -> Edition:
        if source == head.revision.source:
            return head
        with (
            self._stored_quotas.new_revision(str(head.environment.owner_table))
            if self._stored_quotas
            else nullcontext()
        ):
            revision = new_revision(self._sandbox, head.id, source, head.revision)
            added = self._environments.add_revision(revision)
        environment = self._environments.get(head.id)
        if environment is None or environment.deleted_at:
            raise ArenaError("not_found", f'The person has just deleted "{head.id}".')
        if not added:
            raise _stale(head.id, environment.head_revision)
        return Edition(environment, revision)
