from contextlib import closing
from dataclasses import replace
from unittest.mock import patch

import pytest

from arena_server.catalog.files import install_shipped_games
from arena_server.checks.depth import DEPTHS
from arena_server.matches.tables import Caller
from arena_server.sandbox.worker import Worker
from arena_server.tools.arena import Arena
from tests.support.server import Server


@pytest.fixture(scope="session")
def worker():
    with Worker() as started:
        yield started


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture
def arena(tmp_path):
    """The server's parts in this process, with no routes and no background tasks."""
    with closing(Arena(f"sqlite:///{tmp_path}/arena.db", tmp_path, abandon_after_seconds=3600)) as parts:
        install_shipped_games(parts.store.environments, parts.workshop_workers)
        yield parts


@pytest.fixture
def caller(arena):
    return Caller(arena.tables.create(), "http", "http://localhost")


@pytest.fixture(scope="session", autouse=True)
def _untimed_checks():
    """The checks' samples are counted. Only their wall-clock cap could make a verdict depend on the machine."""
    with patch.dict(DEPTHS, {name: replace(depth, seconds=250) for name, depth in DEPTHS.items()}):
        yield
