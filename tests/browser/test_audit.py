"""The workbench, with an agent on native WebMCP and on MCP."""

import pytest
from playwright.sync_api import expect

from arena_server.server.tools import WORKBENCH_TOOLS
from tests.audit.support import command_json
from tests.browser.test_accessibility import assert_usable
from tests.support.browser import download, mcp_address, press
from tests.support.mcp import mcp_agent

RUN_MS = 240_000  # An audit runs at low priority.


@pytest.mark.slow
def test_an_agent_prepares_the_person_approves_and_the_charge_is_on_the_timeline(page, agent, server, tmp_path):
    agent.list_environments()
    assert not WORKBENCH_TOOLS.keys() & agent.tools.keys()
    page.get_by_role("link", name="Audit").click()
    started = agent.start_generated_release_audit(release="vulnerable")
    review, commitments = page.get_by_role("region", name="Review the audit"), started["commitments"]
    for text in (*(commitments[name] for name in ("release", "agent", "nonce", "browser_session")), "headphones"):
        expect(review).to_contain_text(text)
    assert_usable(page)

    # One that the agent prepares meanwhile does not slip under the button.
    agent.start_generated_release_audit(release="fixed")
    expect(review).to_contain_text(started["commitments_digest"])
    assert agent.get_generated_release_audit_status(audit_id=started["audit_id"])["status"] == "awaiting_approval"
    press(page, "Approve")
    expect(page.get_by_role("region", name="Verdict").locator("strong")).to_have_text("Fail", timeout=RUN_MS)
    clicks, tools = (page.locator(f".timeline td:nth-child({column}) b") for column in (1, 2))
    assert clicks.all_inner_texts() == ["Click", "quote", "Settled"]
    assert tools.all_inner_texts() == ["Call preview_order", "quote", "charge", "Settled"]
    expect(page.locator(".timeline tr", has_text="quote").locator(".moment")).to_have_count(2)
    expect(page.locator(".timeline tr", has_text="charge $149").locator("td").first).to_be_empty()
    page.set_viewport_size({"width": 360, "height": 800})
    page.locator("#theme").click()
    assert_usable(page)

    status, proof = command_json(
        "verify", download(page, "Download the proof"), "--trust", server.url, "--data", tmp_path
    )
    assert (status, proof["verdict"], proof["approval"]["kind"]) == (0, "fail", "page")
    assert proof["approval"]["commitments"] == started["commitments_digest"]
    page.get_by_role("link", name="Data").click()
    agent.until(lambda: not WORKBENCH_TOOLS.keys() & agent.tools.keys())


@pytest.mark.slow
def test_a_games_audit_over_mcp_passes_and_leaves_no_match_behind(page, server):
    with mcp_agent(mcp_address(page)) as agent:
        agent.start_generated_release_audit(target="game", environment="fireworks", moves=1)
        rules = page.get_by_role("region", name="Review the audit").get_by_role("list")
        expect(rules).to_contain_text("A move is logged exactly once.")
        assert "_" not in rules.inner_text()
        agent.start_match(environment="kuhn_poker", seats=["agent", "open"])
        press(page, "Not now")  # A review is not left for the agent's match.
        press(page, "Approve")
        expect(page.get_by_role("region", name="Verdict").locator("strong")).to_have_text("Pass", timeout=RUN_MS)
        assert "step_row" not in page.locator("main").inner_text()
        status = agent.get_generated_release_audit_status()
    assert status["evidence"]["observed_effects"]["tools"]["step_row"] == 1
    assert server.client().get(status["proof_url"]).json()["payloadType"] == "application/vnd.in-toto+json"
    token = (server.data / "operator-token").read_text().strip()
    assert "audited-" not in server.client().get("/api/episodes", headers={"Authorization": f"Bearer {token}"}).text
    page.get_by_role("link", name="Data").click()
    expect(page.get_by_role("heading", name="Nothing here yet")).to_be_visible()
