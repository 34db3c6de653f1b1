import gc
import os
from collections import defaultdict
from contextlib import ExitStack, closing
from functools import cache
from unittest.mock import patch

import pytest
import typer.testing

from arena_server.data.callers import Caller
from arena_server.data.catalog.files import install_shipped_games
from arena_server.engine.sandbox.worker import Worker
from arena_server.garbage_collection import collect_less_often
from arena_server.open_files import raise_open_file_limit
from arena_server.server.arena import Arena
from tests.support import shipped_once  # noqa: F401
from tests.support.server import ARENA, Server

# tests/data/store always runs on both databases. This moves the shared server and `arena` to PostgreSQL as well.
_ON_POSTGRES = os.environ.get("ARENA_TEST_DATABASE") == "postgres"
# These take longest, so they start first and no worker is left with one at the end.
_FIRST = (
    "tests/browser/",
    "tests/server/sharing/test_behind_nginx.py",
    "tests/server/studies/test_a_night.py",
    "tests/test_package.py",
)

Server.forks = True
collect_less_often()
raise_open_file_limit()  # The shared server's clients keep their connections until it stops.


@pytest.fixture(scope="session", autouse=True)
def _one_command_tree():
    """CliRunner would build every command again for each call, which takes longer than most commands do."""
    with patch("typer.testing._get_command", cache(typer.main.get_command)):
        yield


@pytest.fixture(scope="session")
def worker():
    with Worker() as started:
        yield started


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    options = ["--database", request.getfixturevalue("postgres").new_database()] if _ON_POSTGRES else []
    with Server(tmp_path_factory.mktemp("server"), *options, command=ARENA) as started:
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
def arena(open_arena, worker):
    parts = open_arena()
    install_shipped_games(parts.store.environments, worker)
    return parts


@pytest.fixture
def caller(arena):
    return Caller(arena.tables.create(), "http", "http://localhost")


def pytest_addoption(parser):
    parser.addoption("--whole-sweeps", action="store_true", help="Run every case of the tests marked `sweep`.")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collection imports large libraries, which the garbage collector would scan again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: not item.nodeid.startswith(_FIRST))
    if not config.getoption("--whole-sweeps"):
        _shorten_sweeps(config, items)


def _shorten_sweeps(config, items):
    """A sweep repeats a test over many cases. Only some run without --whole-sweeps, and always at least one."""
    sweeps = defaultdict(list)
    for item in items:
        if item.get_closest_marker("sweep"):
            sweeps[item.nodeid.partition("[")[0]].append(item)
    left_out = set()
    for cases in sweeps.values():
        mark = cases[0].get_closest_marker("sweep")
        named = [item for item in cases if item.nodeid.removesuffix("]").partition("[")[2] in mark.args]
        left_out |= set(cases) - set(named or cases[:: mark.kwargs.get("every", len(cases))])
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
