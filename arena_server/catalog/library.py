"""Finds environments for a table. Another table's draft looks exactly like one that does not exist."""

from functools import lru_cache
from typing import Any

from arena_server.catalog.editions import Edition
from arena_server.errors import ArenaError
from arena_server.games.protocol import Game
from arena_server.sandbox.calls import Sandbox
from arena_server.store.environments import EnvironmentStore
from arena_server.store.tables import Table

_HISTORY_SHOWN = 50


class Library:
    def __init__(self, environments: EnvironmentStore, sandbox: Sandbox) -> None:
        self._environments = environments
        self._sandbox = sandbox
        self.game = lru_cache(maxsize=256)(self._load_game)

    def find(self, table: Table, environment_id: str | None = None, revision: int | None = None) -> Edition:
        """The owner gets the newest revision and any other, and everyone else only those that are published."""
        environment_id = environment_id or table.environment_id
        if environment_id is None:
            raise ArenaError("not_found", "This table has no current game. Pass `environment`: see list_environments.")
        environment = self._environments.get(environment_id)
        own = environment is not None and environment.owner_table == table.id
        newest = environment and (environment.head_revision if own else environment.public_revision)
        if not environment or not newest:
            raise ArenaError("not_found", f'There is no game "{environment_id}" here. list_environments has the ids.')
        found = self._environments.revision(environment_id, revision or newest)
        if not found or not (own or found.is_public or environment.origin == "watched"):
            raise ArenaError("not_found", f'"{environment_id}" has no revision {revision}. The newest is {newest}.')
        return Edition(environment, found)

    def pinned(self, environment_id: str, revision: int) -> Edition:
        """What a match was started with, whoever may see it now."""
        environment = self._environments.get(environment_id)
        found = self._environments.revision(environment_id, revision)
        assert environment is not None
        assert found is not None
        return Edition(environment, found)

    def browse(self, table: Table, query: str, offset: int, limit: int) -> tuple[list[Edition], bool]:
        """A page of editions, and whether more follow."""
        found = self._environments.visible_to(table.id, query, offset, limit + 1)
        return [self.pinned(*key) for key in found[:limit]], len(found) > limit

    def history(self, table: Table, edition: Edition) -> list[dict[str, Any]]:
        sees_all = edition.environment.owner_table == table.id or edition.environment.origin == "watched"
        return self._environments.history(edition.id, _HISTORY_SHOWN, published_only=not sees_all)

    def playable(self, edition: Edition) -> Game:
        if problem := edition.why_unplayable:
            raise ArenaError("game_error", f'"{edition.id}" cannot be played until it passes V0. {problem}')
        return self.game(edition.id, edition.number)

    def _load_game(self, environment_id: str, revision: int) -> Game:
        return self.pinned(environment_id, revision).load(self._sandbox)
