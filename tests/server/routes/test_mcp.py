import pytest
from mcp import StdioServerParameters

from arena_server import assets, limits
from arena_server.server.tools import TOOLS
from tests.support.mcp import mcp_agent
from tests.support.server import ARENA, Person, Server

ACCEPT = {"Accept": "application/json, text/event-stream"}


def stdio(*options):
    return mcp_agent(StdioServerParameters(command=ARENA, args=["mcp", *map(str, options)]))


def play_out(agent):
    view = agent.start_match(environment="tic_tac_toe", seats=["agent", "random"])
    while not view["done"]:
        view = agent.move()
    return view


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_python_client_plays_a_match(server, mode):
    with mcp_agent(server.table().mcp_url, mode=mode) as agent:
        listed = agent.portal.call(agent.client.list_tools).tools
        assert [tool.name for tool in listed] == list(TOOLS)
        assert all(tool.meta["untrustedContentHint"] is TOOLS[tool.name].authored_text for tool in listed)
        assert agent.refused("take_action", action=4)["code"] == "invalid_arguments"
        assert agent.refused("fly")["code"] == "not_found"
        view = play_out(agent)
    assert {step["interface"] for step in server.episode(view["match_id"])[1]} == {"mcp", "bot"}


def test_mcp_lists_exactly_what_http_lists(server):
    agent = server.table()
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    over_mcp = agent.http.post(agent.mcp_url, json=request, headers=ACCEPT).json()["result"]["tools"]
    for tool in over_mcp:
        del tool["_meta"]
    assert over_mcp == agent.http.get("/api/tools").json()["tools"]


def test_bad_bodies_get_errors(server):
    agent = server.table()
    headers = {**ACCEPT, "Content-Type": "application/json"}
    assert agent.http.post(agent.mcp_url, content=b"{", headers=headers).json()["error"]["code"] == -32700
    oversized = agent.http.post(agent.mcp_url, content=b" " * (limits.REQUEST_BYTES + 1), headers=headers)
    assert oversized.json()["error"]["data"]["error"]["code"] == "too_large"


def test_a_client_carries_on_across_a_restart(tmp_path):
    with Server(tmp_path) as server, mcp_agent(server.table().mcp_url) as agent:
        agent.start_match(environment="tic_tac_toe", seats=["agent", "random"])
        server.kill()
        server.start()
        assert agent.move("4")["observation"]["board"][4] == "X"


def test_stdio_relays_to_a_named_server_and_gives_the_pages_link(server):
    with stdio("--server", server.url) as agent:
        link = agent.open_environment(environment="kuhn_poker")["page_url"]
        assert link in agent.client.instructions
        assert Person(server, link).state()["environment"]["id"] == "kuhn_poker"
        view = play_out(agent)
    assert server.episode(view["match_id"])[1][0]["interface"] == "mcp"


def test_stdio_takes_the_seat_of_an_existing_table(server):
    table = server.table()
    started = table.start_match(environment="kuhn_poker")
    with stdio("--server", table.mcp_url) as agent:
        assert agent.get_observation()["match_id"] == started["match_id"]


@pytest.mark.slow
def test_stdio_starts_its_own_server_and_finds_its_drafts_again(tmp_path, server):
    with stdio("--data", tmp_path) as agent:
        created = agent.create_environment(source=assets.STARTER.read_text())
        assert "ArenaMCP" in server.client(follow_redirects=True).get(created["page_url"]).text
        with stdio("--data", tmp_path) as second:
            assert second.refused("get_environment", environment=created["environment"])["code"] == "not_found"
    with stdio("--data", tmp_path) as agent:
        assert agent.get_environment()["environment"] == created["environment"]


@pytest.mark.slow
def test_stdio_leaves_a_server_on_the_same_data_alone_and_can_play_against_it(tmp_path):
    (tmp_path / "mine.js").write_text(assets.STARTER.read_text())
    with Server(tmp_path / "data", "--watch", tmp_path) as server, stdio("--data", tmp_path / "data") as guest:
        host = server.table()
        guest.join_match(code=host.start_match(environment="mine", seats=["open", "agent"])["invites"][0]["code"])
        with host.person().socket() as page:
            page.recv(30)
            guest.leave_match()
            assert "resigned" in page.recv(30)
