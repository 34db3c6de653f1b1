"""Which games a table may see. Another table's draft looks exactly like one that does not exist."""

from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.foreign import offer_summary, record_foreign
from arena_server.data.catalog.resolver import find_edition, pinned_edition
from arena_server.data.store.environments import Environment, EnvironmentStore
from arena_server.data.store.tables import Table
from arena_server.engine.games.foreign import offers
from arena_server.engine.sandbox.calls import Sandbox
from arena_server.engine.state import Game
from arena_server.errors import ArenaError

_HISTORY_SHOWN = 50
_MOST_ANCESTORS = 200


class Library:
    def __init__(self, environments: EnvironmentStore, sandbox: Sandbox) -> None:
        self._environments = environments
        self.pinned = partial(pinned_edition, environments)  # Whoever may see it now.
        self.game = lru_cache(maxsize=256)(lambda *pin: self.pinned(*pin).load(sandbox))
        self.spec = lru_cache(maxsize=256)(lambda *pin: self.pinned(*pin).spec)

    def find(self, table: Table, environment_id: str | None = None, revision: int | None = None) -> Edition:
        """The owner gets the newest revision and any other, and everyone else only those that are published."""
        environment_id = environment_id or table.environment_id
        if environment_id is None:
            raise ArenaError("not_found", "This table has no current game. Pass `environment`: see list_environments.")

        def is_visible(edition: Edition) -> bool:
            return edition.revision.is_public or _sees_all(table, edition)

        if found := find_edition(self._environments, environment_id, revision, partial(_newest, table), is_visible):
            return found
        raise ArenaError("not_found", f'There is no game "{environment_id}" here. list_environments has the ids.')

    def browse(self, table: Table, query: str, offset: int, limit: int) -> tuple[list[Edition], bool]:
        """A page of editions, and whether more follow."""
        found = self._environments.visible_to(table.id, query, offset, limit + 1)
        return [self.pinned(*key) for key in found[:limit]], len(found) > limit

    def summaries(self, table: Table, query: str, offset: int, limit: int) -> tuple[list[dict[str, Any]], bool]:
        """As `browse`, but a search goes on into the games of other libraries."""
        editions, more = self.browse(table, query, offset, limit)
        listed = [edition.summary() | self.lineage(table, edition.id) for edition in editions]
        if more or not query.strip():
            return listed, more
        native = offset + len(listed) if listed else len(self._environments.visible_to(table.id, query, 0, offset))
        rest = offers.search(query)[max(0, offset - native) :]
        room = limit - len(listed)
        return listed + [offer_summary(offer) for offer in rest[:room]], len(rest) > room

    def origin(self, table: Table, game_id: str) -> dict[str, Any]:
        """What the page says beside a game's name, which any author can copy."""
        environment = self._environments.get(game_id)
        if environment is None or environment.owner_table is None:
            return {}
        return {"by_visitor": environment.owner_table != table.id, **self.lineage(table, game_id)}

    def lineage(self, table: Table, game_id: str) -> dict[str, Any]:
        """For a fork, `forked_from` is its nearest ancestor that the table can see. A private one is passed over."""
        for _ in range(_MOST_ANCESTORS):
            if (parent := self._environments.parent(game_id)) is None:
                break
            game_id, number = parent
            # The revision that was forked may be private, though the game is not.
            for revision in (number, None):
                with suppress(ArenaError):
                    name = self.find(table, game_id, revision).revision.name
                    return {"forked_from": {"environment": game_id, "revision": revision, "name": name}}
        return {}

    def history(self, table: Table, edition: Edition, limit: int | None = _HISTORY_SHOWN) -> list[dict[str, Any]]:
        sees_all = _sees_all(table, edition)
        rows = self._environments.history(edition.id, limit, published_only=not sees_all)
        return rows if sees_all else list(map(self._without_private_parent, rows))

    def _without_private_parent(self, row: dict[str, Any]) -> dict[str, Any]:
        """An id is made from a name, so a fork must not show that of a game which is not in the gallery."""
        parent = row["parent_environment"] and self._environments.get(row["parent_environment"])
        if not parent or parent.public_revision is None:
            return {**row, "parent_environment": None, "parent_revision": None}
        return row

    def playable(self, edition: Edition) -> Game:
        if problem := edition.why_unplayable:
            raise ArenaError("game_error", f'"{edition.id}" cannot be played until it passes V0. {problem}')
        if edition.is_foreign:
            record_foreign(self._environments, edition)
        return self.game(edition.id, edition.number)


def _newest(table: Table, environment: Environment) -> int | None:
    is_own = environment.owner_table == table.id and not environment.deleted_at
    return environment.head_revision if is_own else environment.public_revision


def _sees_all(table: Table, edition: Edition) -> bool:
    return edition.environment.owner_table == table.id or edition.environment.origin == "watched"
