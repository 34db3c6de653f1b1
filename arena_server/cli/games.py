"""What a GAME argument names, and the operator's changes to the catalogue."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any

from arena_server import assets
from arena_server.authoring.drafts import slug
from arena_server.authoring.publishing import Publishing
from arena_server.authoring.sources import read_source
from arena_server.authoring.validator import save_report
from arena_server.catalog.editions import Edition
from arena_server.catalog.files import record_file
from arena_server.errors import ArenaError
from arena_server.sandbox.worker import Worker
from arena_server.store import Store
from arena_server.store.database import sqlite_file
from arena_server.wakeups import Wakeups


def _is_file(game: str) -> bool:
    return Path(game).is_file() or "/" in game or game.endswith(".js")


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in sorted(assets.ENVIRONMENTS.glob("*.js"))}


def _unknown(game: str) -> ArenaError:
    return ArenaError("not_found", f'"{game}" is neither a file nor a stored game. Shipped: {", ".join(_shipped())}.')


def _stored(store: Store, environment_id: str) -> Edition:
    """A game that has been published means that revision, and never its owner's private edits since."""
    environment = store.environments.get(environment_id)
    if environment is None:
        raise _unknown(environment_id)
    number = store.environments.last_published(environment_id) or environment.head_revision
    revision = store.environments.revision(environment_id, number)
    assert revision is not None
    return Edition(environment, revision)


def _existing_store(database_url: str, game: str) -> closing[Store]:
    if not sqlite_file(database_url).exists():
        raise _unknown(game)
    return closing(Store(database_url))


def find_source(game: str, database_url: str) -> str:
    if _is_file(game):
        return read_source(Path(game))
    if game in _shipped():
        return _shipped()[game].read_text("utf-8")
    with _existing_store(database_url, game) as store:
        return _stored(store, game).revision.source


def publish(game: str, source: str, report: dict[str, Any], database_url: str) -> Edition:
    """Publishes exactly the source that the report is about."""
    with closing(Store(database_url)) as store:
        if _is_file(game):
            with Worker() as worker:
                edition = record_file(store.environments, worker, _file_id(Path(game)), source, "authored")
        else:
            edition = _stored(store, game)
        if edition.environment.origin == "watched":
            raise ArenaError("invalid_arguments", f'"{game}" comes from a watched folder. Publish its file instead.')
        if edition.revision.source != source:
            raise ArenaError("stale_revision", f'"{game}" was edited while it was checked. Run this again.')
        save_report(store.environments, edition, report)
        store.environments.publish(edition.id, edition.number, time.time(), if_pending=False)
        return edition


def _file_id(path: Path) -> str:
    """The suffix keeps it apart from shipped games, and from the same file while its folder is watched."""
    return f"{slug(path.stem)}-house"


def withdraw(environment_id: str, database_url: str) -> None:
    with _existing_store(database_url, environment_id) as store:
        Publishing(store.environments, Wakeups()).withdraw(_stored(store, environment_id), "operator")
