"""Creates studies and reports on them for `arena study`, with no server running."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena_server.agents.llm.config import Model
from arena_server.agents.policies.reading import is_policy_file, read_policy
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.catalog.foreign import foreign_edition
from arena_server.data.catalog.library import Library
from arena_server.data.catalog.resolver import is_file, shipped_files, stored_edition
from arena_server.data.policies.catalog import PolicyCatalog
from arena_server.data.solutions import Solutions
from arena_server.data.store import Store
from arena_server.data.store.studies import Study
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError
from arena_server.server.matches.opponents import Opponents
from arena_server.server.routes.addresses import checked_origin
from arena_server.server.studies.design import Design, Designer
from arena_server.server.studies.reports import study_report

_DEFAULT_URL = "http://127.0.0.1:8000"


def read_text(path: Path, what: str, longest: int) -> str:
    """One character more than `longest` at most, which shows that it is too long."""
    try:
        with path.expanduser().open(encoding="utf-8-sig") as file:
            return file.read(longest + 1)
    except OSError as error:
        raise ArenaError("not_found", f"Cannot read {what} {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ArenaError("invalid_arguments", f"{path} is not text. Save it as plain text in UTF-8.") from None


def create_study(
    store: Store, game: str, design: Design, models: Mapping[str, Model], data_folder: Path | None = None
) -> Study:
    policies = PolicyCatalog(store.policies, data_folder)
    with (
        Worker() as worker,
        closing(Solutions(store)) as solutions,
        closing(Opponents(solutions, models, policies)) as opponents,
    ):
        designer = Designer(store.studies, Library(store.environments, worker), opponents)
        edition = _edition(store, worker, game)
        words = [
            _added(policies, edition.id, word) if is_policy_file(word) and not word.startswith("llm:") else word
            for word in design.opponents
        ]
        return designer.create(edition, replace(design, opponents=words))


def _added(policies: PolicyCatalog, environment_id: str, file: str) -> str:
    """A study outlasts this command, so its opponent must be stored. It is not put in use for anyone else."""
    code = read_policy(file)
    added = policies.add(environment_id, replace(code, name=f"{code.name[:31]}-{code.code_hash[:8]}"), None, "accepted")
    policies.store.change(added, is_current=False)
    return f"policy:{added.name}@{added.version}"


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
