"""The first tutorial, in a real browser with a real MCP client. Scripts stand in for the person and the agent."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.docs.manual import DOCS, blocks_of
from tests.support.browser import board, download, headline, press
from tests.support.mcp import mcp_agent

TUTORIAL = DOCS / "tutorial-play.md"


@pytest.mark.slow
def test_playing_with_your_agent(page, tmp_path, monkeypatch, capsys):
    panel, set_up, choose, start, check, fold, save = re.findall(r"\*\*(.+?)\*\*", TUTORIAL.read_text())
    expect(page.get_by_role("heading", name=panel, exact=True)).to_be_visible()
    page.get_by_text(set_up).click()
    address = re.search(r'http://[^"]+', page.get_by_label(re.compile("client.s configuration")).first.input_value())[0]

    page.locator("article", has_text="Kuhn poker").get_by_role("link", name=choose).click()
    press(page, start)
    expect(headline(page)).to_have_text("Your turn")  # Until then, the board on the page is the game's preview.
    board(page).get_by_role("button", name=check).click()
    with mcp_agent(address) as agent:
        view = agent.wait_for_turn()
        agent.take_action(action="bet", expected_revision=view["revision"], rationale="A check looks weak")
    board(page).get_by_role("button", name=fold).click()
    expect(page.get_by_text("A check looks weak")).to_be_visible()

    shutil.copy(download(page, save), tmp_path / "hand.jsonl")
    monkeypatch.chdir(tmp_path)
    (loading,) = blocks_of(TUTORIAL)
    exec(loading.text, {})
    assert re.sub(" [JQK] ", " ", capsys.readouterr().out).splitlines() == [
        "human_ui pass 0.0 None",
        "mcp bet 1.0 A check looks weak",
        "human_ui pass -1.0 None",
    ]
