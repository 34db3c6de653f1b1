from contextlib import closing

import pytest

from arena_server.data.catalog.files import install_shipped_games
from arena_server.server.arena import Arena


@pytest.fixture(scope="package", params=["sqlite", "postgres"])
def arena(request, tmp_path_factory):
    """One on each database for all these tests, each of which makes a study of its own."""
    folder = tmp_path_factory.mktemp("studies")
    on_sqlite = request.param == "sqlite"
    url = f"sqlite:///{folder}/arena.db" if on_sqlite else request.getfixturevalue("postgres").new_database()
    with closing(Arena(url, folder, abandon_after_seconds=3600)) as parts:
        install_shipped_games(parts.store.environments, parts.workshop_workers)
        yield parts


@pytest.fixture(scope="package")
def other_server(arena):
    """A second set of parts on the same store, which shares no lock and no memory with the first."""
    with closing(Arena(arena.store.database.url, arena.data_folder, abandon_after_seconds=3600)) as parts:
        yield parts
