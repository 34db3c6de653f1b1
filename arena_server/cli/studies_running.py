"""Creates studies and reports on them for `arena study`, with no server running."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from arena_server.agents.llm.config import Model
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.catalog.foreign import foreign_edition
from arena_server.data.catalog.library import Library
from arena_server.data.catalog.resolver import is_file, shipped_files, stored_edition
from arena_server.data.solutions import Solutions
from arena_server.data.store import Store
from arena_server.data.store.studies import Study
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError
from arena_server.server.matches.opponents import Opponents
from arena_server.server.routes.addresses import checked_origin
from arena_server.server.studies.design import CONSENT_CHARS, Design, Designer
from arena_server.server.studies.reports import study_report

_DEFAULT_URL = "http://127.0.0.1:8000"


def read_consent(path: Path) -> str:
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            return file.read(CONSENT_CHARS + 1)
    except OSError as error:
        raise ArenaError("not_found", f"Cannot read the consent text {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ArenaError("invalid_arguments", f"{path} is not text. Save it as plain text in UTF-8.") from None


def create_study(store: Store, game: str, design: Design, models: Mapping[str, Model]) -> Study:
    with Worker() as worker, closing(Solutions(store)) as solutions, closing(Opponents(solutions, models)) as opponents:
        designer = Designer(store.studies, Library(store.environments, worker), opponents)
        return designer.create(_edition(store, worker, game), design)


def public_origin(public_url: str | None) -> str | None:
    return None if public_url is None else checked_origin(public_url, "--public-url")


def report_of(store: Store, study: Study, origin: str | None) -> dict[str, Any]:
    return study_report(store.studies, study, origin or store.database.last_url() or _DEFAULT_URL)


def _edition(store: Store, worker: Worker, game: str) -> Edition:
    if is_foreign(game):
        return foreign_edition(game)
    if is_file(game):
        raise ArenaError("invalid_arguments", f"Run `arena publish {game}` first, and give the id that it prints.")
    if game in shipped_files() and store.environments.get(game) is None:  # No server has used this store yet.
        install_shipped_games(store.environments, worker)
    return stored_edition(store, game)
