"""Changes the catalogue for `arena publish` and `withdraw`."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any

from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.files import record_file
from arena_server.data.catalog.resolver import existing_store, find_game, is_file, stored_edition
from arena_server.data.proofs import Keyring
from arena_server.data.store import Store
from arena_server.engine.games.foreign.descriptions import no_source
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError
from arena_server.server.authoring.check_runs import save_report
from arena_server.server.authoring.drafts import slug
from arena_server.server.authoring.game_proof import proving
from arena_server.server.authoring.publishing import Publishing
from arena_server.wakeups import Wakeups


def find_source(game: str, database_url: str) -> str:
    if is_foreign(game):
        raise no_source(game, "checked or published")
    return find_game(game, database_url).spec.source


def publish(game: str, source: str, report: dict[str, Any], database_url: str, data_folder: Path) -> Edition:
    """Publishes exactly the source that the report is about."""
    with closing(Store(database_url)) as store:
        if is_file(game):
            with Worker() as worker:
                edition = record_file(store.environments, worker, _file_id(Path(game)), source, "authored")
        else:
            edition = stored_edition(store, game)
        if edition.environment.origin == "watched":
            raise ArenaError("invalid_arguments", f'"{game}" comes from a watched folder. Publish its file instead.')
        if edition.environment.origin == "imported":
            problem = f'"{game}" came with imported matches, and is kept only to replay them.'
            raise ArenaError("invalid_arguments", f"{problem} Publish its file instead.")
        if edition.revision.source != source:
            raise ArenaError("stale_revision", f'"{game}" was edited while it was checked. Run this again.')
        save_report(store.environments, edition, report)
        with proving(store.game_proofs, Keyring(data_folder), edition, report, "operator"):
            store.environments.publish(edition.id, edition.number, time.time(), if_pending=False)
        return edition


def _file_id(path: Path) -> str:
    """The suffix keeps it apart from shipped games, and from the same file while its folder is watched."""
    return f"{slug(path.stem)}-house"


def withdraw(environment_id: str, database_url: str) -> None:
    if is_foreign(environment_id):
        raise no_source(environment_id, "withdrawn")
    with existing_store(database_url, environment_id, to_write=True) as store:
        Publishing(store.environments, Wakeups()).withdraw(stored_edition(store, environment_id), "operator")
