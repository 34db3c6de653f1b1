"""Arguments as real clients send them, and schemas as they read them."""

import json
import re

import pytest
from google.genai import _mcp_utils, types

from arena_server.errors import ArenaError
from arena_server.server.tools import TOOLS
from tests.support.mcp import mcp_agent
from tests.support.server import Person

REQUIRED = {"take_action": {"action": "a", "expected_revision": 1}, "update_environment": {"expected_revision": 1}}


def parsed(tool, name, value):
    return getattr(TOOLS[tool].arguments.parse({**REQUIRED.get(tool, {}), name: value}), name)


@pytest.mark.parametrize(
    ("tool", "name", "sent", "meant"),
    [
        ("take_action", "expected_revision", "4", 4),
        ("take_action", "expected_revision", "4.0", 4),
        ("take_action", "action", 3, "3"),
        ("take_action", "action", 3.0, "3"),
        ("wait_for_turn", "timeout_seconds", "0.5", 0.5),
        ("start_match", "seats", '["agent","random"]', ["agent", "random"]),
        ("start_match", "seed", 7, 7),
        ("list_environments", "cursor", 50, "50"),
        ("export_episodes", "folder", "false", False),
        ("export_episodes", "interface", '["mcp"]', ["mcp"]),
        ("trace_episode", "actions", "[0, 1]", ["0", "1"]),
        ("trace_episode", "actions", [[0, None, "1"]], [["0", None, "1"]]),
    ],
)
def test_a_value_in_the_wrong_type_is_read_where_there_is_no_doubt(tool, name, sent, meant):
    assert repr(parsed(tool, name, sent)) == repr(meant)


@pytest.mark.parametrize("text", ["007", "7", "1e3", "true", "null", '["a"]', '"a"', '{"a": 1}'])
def test_text_stays_text(text):
    for place in ("take_action action", "take_action rationale", "start_match seed", "update_environment source"):
        assert parsed(*place.split(), text) == text
    assert parsed("trace_episode", "actions", [text, [text]]) == [text, [text]]


@pytest.mark.parametrize(
    ("tool", "name", "values"),
    [
        ("take_action", "expected_revision", ["four", "4.5", "", "-1", "true", "null", "[4]", '"4"', "NaN", "1e999"]),
        ("take_action", "action", [True, 2.5, ["3"], {"action": "3"}]),
        ("take_action", "surprise", ["1"]),
        ("start_match", "seats", ["agent", "agent,random", '["agent"', '{"0": "agent"}', "[true]", "[" * 5000]),
        ("start_match", "seed", [True, 1.5, [1]]),
        ("start_match", "move_seconds", [0, "0"]),
        ("preview_view", "seat", [16, "16"]),
        ("export_episodes", "folder", ["1", 1, "no"]),
        ("create_environment", "source", [0, {"meta": {}}]),
    ],
)
def test_nonsense_is_refused(tool, name, values):
    for value in values:
        with pytest.raises(ArenaError, match=name) as refused:
            parsed(tool, name, value)
        assert refused.value.code == "invalid_arguments"


def test_every_surface_reads_them(server):
    agent, webmcp = server.table(), Person(server)
    webmcp.prefix = "/api/page/tools"
    with mcp_agent(agent.mcp_url) as mcp:
        for caller in (agent, mcp, webmcp):
            view = caller.start_match(environment="tic_tac_toe", seats='["agent","random"]')
            move = {"action": 4, "expected_revision": str(view["revision"])}
            assert caller.take_action(**move, rationale="[4]")["observation"]["board"][4] == "X"
            assert caller.take_action(**move)["duplicate"]
            caller.leave_match()
            step = server.episode(view["match_id"])[1][0]
            assert (step["action"], step["rationale"]) == ("4", "[4]")


def test_googles_sdk_converts_every_tool(server):
    with mcp_agent(server.table().mcp_url) as agent:
        listed = agent.portal.call(agent.client.list_tools).tools
    # What the SDK runs on an MCP session's tools before it sends a request.
    converted = [tool.function_declarations[0] for tool in _mcp_utils.mcp_to_gemini_tools(listed)]
    assert [declaration.name for declaration in converted] == list(TOOLS)
    for tool, declaration in zip(listed, converted, strict=True):
        schema = tool.input_schema
        assert list(declaration.parameters.properties) == list(schema["properties"])
        assert declaration.parameters.required == schema.get("required")
        types.Schema.model_validate(schema)  # This refuses any keyword that Gemini does not know.
        assert not re.search(r'exclusiveM|additionalProperties|"type": \[', json.dumps(schema))
