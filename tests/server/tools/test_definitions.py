import json
import sqlite3
from contextlib import closing

import pytest
from jsonschema import Draft202012Validator

from arena_server import assets
from arena_server.server.tools import TOOLS
from tests.support.games import game_source
from tests.support.server import Server


@pytest.mark.parametrize("name", TOOLS)
def test_a_tool_is_described_within_clients_limits(name):
    tool = TOOLS[name].describe()
    schema = tool["inputSchema"]
    Draft202012Validator.check_schema(schema)
    assert tool["title"]
    assert 0 < len(tool["description"]) <= 500
    assert schema["type"] == "object"
    assert "anyOf" not in schema
    assert "$ref" not in json.dumps(schema)
    assert all(0 < len(one["description"]) <= 150 for one in schema["properties"].values())


def test_the_annotations_are_true(tmp_path):
    """Read-only tools leave the store as it was, and authored text comes only from tools that say so."""
    source = game_source({"name": "AUTHORED", "rules": "AUTHORED"})

    def stored():
        with closing(sqlite3.connect(tmp_path / "arena.db")) as real, closing(sqlite3.connect(":memory:")) as copy:
            real.backup(copy)
            # A report is a cache, which a check that a busy machine cut short may write twice.
            copy.execute("UPDATE revisions SET report = NULL")
            return list(copy.iterdump())

    with Server(tmp_path) as server:
        agent = server.table()
        agent.start_match(environment=agent.draft(source), seats=["agent", "random"])
        agent.leave_match()
        agent.start_generated_release_audit(target="game")
        before = stored()
        for name, tool in TOOLS.items():
            if tool.read_only:
                reply = agent.call(name)
                assert reply["ok"], reply
                assert stored() == before, name
                assert tool.authored_text or "AUTHORED" not in json.dumps(reply)
    assert [name for name, tool in TOOLS.items() if not tool.authored_text] == ["get_authoring_guide"]


def test_listing_and_searching(server):
    agent = server.table()
    listed = agent.list_environments()["environments"]
    assert {"id": "kuhn_poker", "name": "Kuhn poker", "players": 2, "status": "published"} in listed
    found = [one["id"] for one in agent.list_environments(query="FOUR connect")["environments"]]
    assert found == ["connect_four", "openspiel:connect_four", "pettingzoo:connect_four_v3", "textarena:ConnectFour-v0"]
    assert agent.list_environments(query="%")["environments"] == []
    assert agent.list_environments(cursor="1")["environments"] == listed[1:]
    game = agent.get_environment(environment="kuhn_poker")
    assert game["source"] == (assets.ENVIRONMENTS / "kuhn_poker.js").read_text()
    assert game["meta"]["visibility"] == "revealed"
