import os
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from arena_server.catalog.files import install_shipped_games
from arena_server.matches.tables import Caller
from arena_server.sandbox.worker import Worker
from arena_server.tools.arena import Arena
from tests.support.server import Server

# tests/store always runs on both databases. This moves the shared server and `arena` to PostgreSQL as well.
_ON_POSTGRES = os.environ.get("ARENA_TEST_DATABASE") == "postgres"


@pytest.fixture(scope="session")
def worker():
    with Worker() as started:
        yield started


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    options = ["--database", request.getfixturevalue("postgres").new_database()] if _ON_POSTGRES else []
    with Server(tmp_path_factory.mktemp("server"), *options) as started:
        yield started


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Postgres

    with closing(Postgres()) as started:
        yield started


@pytest.fixture
def database_url(request, tmp_path):
    if _ON_POSTGRES:
        return request.getfixturevalue("postgres").new_database()
    return f"sqlite:///{tmp_path}/arena.db"


@pytest.fixture
def open_arena(database_url, tmp_path):
    """The server's parts in this process, with no routes and no background tasks."""
    with ExitStack() as opened:
        yield lambda: opened.enter_context(closing(Arena(database_url, tmp_path, abandon_after_seconds=3600)))


@pytest.fixture
def arena(open_arena):
    parts = open_arena()
    install_shipped_games(parts.store.environments, parts.workshop_workers)
    return parts


@pytest.fixture
def caller(arena):
    return Caller(arena.tables.create(), "http", "http://localhost")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make test`, and run by `make test-slow`")


def pytest_addoption(parser):
    parser.addoption("--whole-sweeps", action="store_true", help="Run every case of the tests marked `sweep`.")


def pytest_collection_modifyitems(config, items):
    """A sweep is slow, mostly because it covers a whole library of games. `make test` gets only some of its cases."""
    places = Counter()

    def is_kept(item):
        if (sweep := item.get_closest_marker("sweep")) is None or config.getoption("--whole-sweeps"):
            return True
        test, _, case = item.nodeid.removesuffix("]").partition("[")
        places[test] += 1
        return case in sweep.args or ("every" in sweep.kwargs and places[test] % sweep.kwargs["every"] == 1)

    kept = dict.fromkeys(filter(is_kept, items))
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = kept
