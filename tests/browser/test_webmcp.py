import json
import socket

import pytest
from mcp import StdioServerParameters
from playwright.sync_api import expect

from arena_server.server.tools import EVERY_SCREENS_TOOLS
from tests.support.browser import board, headline, mcp_address, return_to_match, start_from_page
from tests.support.games import PICKING_GAME, SECRET_GAME, questions_on
from tests.support.mcp import mcp_agent
from tests.support.server import Server

# A stand-in for older builds and polyfills: the other API name, and no second argument to execute.
OLDER_API_SHIM = "window.shimmed = {}; navigator.modelContext = { registerTool(tool) { shimmed[tool.name] = tool; } };"


def test_the_browser_holds_the_same_table_of_tools(agent):
    agent.until(lambda: len(agent.tools) == len(EVERY_SCREENS_TOOLS))
    for name, tool in EVERY_SCREENS_TOOLS.items():
        registered = agent.tools[name]
        assert (registered["description"], registered["inputSchema"]) == (
            tool.description,
            tool.describe()["inputSchema"],
        )
        hints = registered["annotations"]
        assert (hints["readOnly"], hints["untrustedContent"]) == (tool.read_only, tool.authored_text)


def test_errors_come_back_as_data(agent):
    assert "seats" in agent.refused("start_match", environment="kuhn_poker", seats="human")["message"]


def test_the_page_has_repainted_when_a_write_returns(page, agent):
    agent.start_match(environment="tic_tac_toe", seats=["agent", "human"])
    assert headline(page).all_text_contents() == ["Waiting for your agent"]
    agent.move("4")
    assert headline(page).all_text_contents() == ["Your turn"]
    assert board(page).get_by_label("Row 2, column 2: X").count() == 1


def test_cancelling_a_call_aborts_its_fetch(page, agent):
    agent.start_match(environment="tic_tac_toe")
    with page.expect_request("**/wait_for_turn"):
        waiting = agent.begin("wait_for_turn", timeout_seconds=50)
    with page.expect_event("requestfailed") as failed:
        agent.session.send("WebMCP.cancelInvocation", {"invocationId": waiting})
    assert (failed.value.url.rpartition("/")[2], failed.value.failure) == ("wait_for_turn", "net::ERR_ABORTED")


def test_a_wait_outlives_the_persons_browsing(page, agent):
    agent.start_match(environment="tic_tac_toe")
    waiting = agent.begin("wait_for_turn", timeout_seconds=50)
    page.get_by_role("link", name="Games").click()
    return_to_match(page, "Tic-tac-toe")
    board(page).locator('[data-action="0"]').click()
    assert agent.finish(waiting)["your_turn"]


def test_leaving_the_page_unregisters_the_tools(page, agent):
    agent.until(lambda: agent.tools)
    page.evaluate("dispatchEvent(new PageTransitionEvent('pagehide'))")
    agent.until(lambda: not agent.tools)
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    assert agent.list_environments()["environments"]


def test_without_webmcp_the_page_says_how_to_get_it(launch, server):
    page = launch("--disable-features=WebMCP").new_page()
    page.goto(server.url)
    expect(page.locator("#webmcp")).to_contain_text("--enable-features=WebMCP")
    assert "/mcp/" in mcp_address(page)
    page.add_init_script(OLDER_API_SHIM)
    page.reload()
    expect(page.locator("#webmcp")).to_contain_text("WebMCP is on")
    assert page.evaluate("shimmed.list_environments.execute({})")["ok"]


def test_the_page_never_shows_the_agents_secrets(page, agent):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda payload: frames.append(payload)))
    page.reload()
    page.locator("#webmcp").wait_for()
    agent.create_environment(source=SECRET_GAME)
    secret = agent.start_match(seats=["agent", "human", "random"])["observation"]["mine"]
    agent.move(f"say {secret}", rationale="PLANTED-REASON")
    painted = agent.inspect_view()
    assert (painted["painted"], painted["seat"]) == (True, 0)
    assert secret in "".join(painted["grid"])
    expect(headline(page)).to_have_text("Your turn")
    shown = "".join(frame.content() for frame in page.frames) + "".join(frames)
    assert "Your agent" in shown
    assert secret not in shown
    assert "PLANTED-REASON" not in shown
    agent.leave_match()
    expect(page.locator(".trajectory")).to_contain_text("PLANTED-REASON")


def test_an_mcp_agent_gets_its_paint_from_the_open_page(visit, server):
    page = visit(server.url, color_scheme="dark")
    with mcp_agent(mcp_address(page)) as agent:
        view = agent.preview_view(environment="connect_four", actions=["3"])
        agent.create_environment(source=PICKING_GAME)
        picked = agent.preview_view(picks=["knight", "left"])
    assert (questions_on(picked), "#1e2321" in json.dumps(picked["colours"])) == (["Where?", "Sure?"], True)
    assert view["painted"]
    assert "#1e2321" in json.dumps(view["colours"])  # The dark theme, which only the page would use.


@pytest.mark.slow
def test_at_a_plain_http_name_the_page_plays_and_says_why_there_is_no_webmcp(launch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with Server(tmp_path, "--public-url", f"http://arena.test:{port}", port=port) as server:
        flags = ("--enable-features=WebMCP", "--host-resolver-rules=MAP arena.test 127.0.0.1", "--no-proxy-server")
        page = launch(*flags).new_page()
        page.goto(server.url)
        expect(page.locator("#webmcp")).to_contain_text("only over https or on localhost")
        assert mcp_address(page).startswith(f"http://arena.test:{port}/mcp/")
        start_from_page(page, "Kuhn poker")
        expect(headline(page)).to_have_text("Your turn")


def test_a_compact_paint_comes_from_the_page_too(agent):
    view = agent.preview_view(environment="tic_tac_toe", compact=True)
    assert view["painted"]
    assert [row[0] for group in view["controls"] for row in group["rows"]] == list("012345678")


def test_the_page_paints_the_board_after_picks(agent):
    agent.create_environment(source=PICKING_GAME)
    view = agent.preview_view(picks=["knight", "left"])
    assert (view["painted"], questions_on(view), view["warnings"]) == (True, ["Where?", "Sure?"], [])


@pytest.mark.slow
def test_each_clients_configuration_leads_to_this_table(page):
    address = mcp_address(page)
    page.get_by_text("Set up your client").click()
    choice, field = page.get_by_label("Your client", exact=True), page.get_by_label("configuration")

    def shown(client):
        choice.select_option(client)
        return field.input_value()

    for client in ("Claude Code", "Codex", "Gemini CLI"):
        assert shown(client).endswith(f' "{address}"')
    assert json.loads(shown("Cursor")) == {"mcpServers": {"arena": {"url": address}}}
    assert json.loads(shown("VS Code")) == {"servers": {"arena": {"type": "http", "url": address}}}
    over_stdio = json.loads(shown("Claude Desktop, or stdio"))["mcpServers"]["arena"]
    choice.select_option("Hosted: claude.ai, ChatGPT")
    expect(page.get_by_text("needs a public https address. This is not one")).to_be_visible()
    expect(field).to_have_count(0)
    with mcp_agent(StdioServerParameters(**over_stdio, env={"PATH": ""})) as agent:
        agent.open_environment(environment="othello")
    expect(page.get_by_role("heading", name="Othello", level=1)).to_be_visible()
