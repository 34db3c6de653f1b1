"""Games that come from the operator's files and belong to no table."""

import time
from dataclasses import replace

from arena_server.data.catalog.editions import Edition, new_revision
from arena_server.data.catalog.resolver import earlier_files, shipped_files
from arena_server.data.store.environments import Environment, EnvironmentStore, Origin
from arena_server.engine.sandbox.calls import Sandbox
from arena_server.errors import ArenaError


def record_file(store: EnvironmentStore, sandbox: Sandbox, environment_id: str, source: str, origin: Origin) -> Edition:
    """Adds a revision if the source has changed. Earlier ones stay, because matches are pinned to them."""
    while True:
        environment = store.get(environment_id)
        if environment is None:
            store.add(Environment(environment_id, origin, time.time()), new_revision(sandbox, environment_id, source))
            continue
        if environment.origin != origin or environment.owner_table:
            raise ArenaError("forbidden", f'The id "{environment_id}" belongs to another game. Choose another.')
        head = store.revision(environment_id, environment.head_revision)
        assert head is not None
        if head.source == source:
            return Edition(environment, head)
        store.add_revision(new_revision(sandbox, environment_id, source, head))


def _record_earlier_revisions(store: EnvironmentStore, sandbox: Sandbox, game_id: str) -> None:
    """A revision is then the same code in a new store as in an upgraded one, and old matches can join it."""
    revision = None
    for path in earlier_files(game_id):
        revision = replace(new_revision(sandbox, game_id, path.read_text("utf-8"), revision), published_at=time.time())
        if revision.revision > 1:
            store.add_revision(revision)
        elif not store.add(Environment(game_id, "shipped", time.time()), revision):
            return  # Another process is doing the same.


def install_shipped_games(store: EnvironmentStore, sandbox: Sandbox) -> None:
    for game_id, path in shipped_files().items():
        if store.get(game_id) is None:
            _record_earlier_revisions(store, sandbox, game_id)
        edition = record_file(store, sandbox, game_id, path.read_text("utf-8"), "shipped")
        if edition.environment.public_revision != edition.number and not edition.environment.withdrawn_by:
            store.publish(edition.id, edition.number, time.time(), if_pending=False)
