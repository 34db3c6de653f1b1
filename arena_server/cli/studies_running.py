"""Creates a study for `arena study`, with no server running."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from arena_server.agents.llm.config import Model
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.catalog.foreign import foreign_edition
from arena_server.data.catalog.library import Library
from arena_server.data.catalog.resolver import is_file, shipped_files, stored_edition
from arena_server.data.solutions import Solutions
from arena_server.data.store import Store
from arena_server.data.store.studies import Study, StudyStore
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError
from arena_server.server.matches.opponents import Opponents
from arena_server.server.studies.design import CONSENT_CHARS, Design, Designer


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
        designer = Designer(StudyStore(store.database), Library(store.environments, worker), opponents)
        return designer.create(_edition(store, worker, game), design)


def _edition(store: Store, worker: Worker, game: str) -> Edition:
    if is_foreign(game):
        return foreign_edition(game)
    if is_file(game):
        raise ArenaError("invalid_arguments", f"Run `arena publish {game}` first, and give the id that it prints.")
    if game in shipped_files() and store.environments.get(game) is None:  # No server has used this store yet.
        install_shipped_games(store.environments, worker)
    return stored_edition(store, game)
