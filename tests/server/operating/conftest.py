import asyncio
import shutil
from contextlib import closing

import pytest
from typer.testing import CliRunner

from arena_server.cli import app
from arena_server.data.callers import Caller
from arena_server.data.store.urls import sqlite_url
from arena_server.server.arena import Arena
from arena_server.server.routes.operator_token import operator_token
from arena_server.server.tools import TOOLS
from arena_server.server.tools.definition import call_tool
from tests.support.games import game_source


@pytest.fixture
def run(database_url, tmp_path):
    """The `arena` command in this process, on the store of the `arena` fixture."""

    def invoke(*words, status=0, answer=""):
        variables = {"ARENA_DATA": str(tmp_path), "ARENA_DATABASE": database_url}
        done = CliRunner().invoke(app, list(map(str, words)), input=answer, env=variables, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    return invoke


@pytest.fixture(scope="session")
def _played(tmp_path_factory):
    data = tmp_path_factory.mktemp("played")
    with closing(Arena(sqlite_url(data / "arena.db"), data, abandon_after_seconds=3600)) as arena:
        caller = Caller(arena.tables.create(), "http", "http://localhost")
        game = arena.drafts.create(caller.table, game_source()).id
        for seats in (["random", "random"], ["agent", "open"]):
            assert asyncio.run(call_tool(TOOLS, "start_match", arena, caller, {"environment": game, "seats": seats}))[
                "ok"
            ]
        arena.keyring.jwks()
    operator_token(data)
    return data


@pytest.fixture
def data(_played, tmp_path):
    """A data folder that no server has open, with its keys, a finished match and a live one."""
    return shutil.copytree(_played, tmp_path / "data")
