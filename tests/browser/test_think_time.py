"""`think_ms` on both pages. The page's clock is the test's own, so each time is exact."""

import json

import pytest
from playwright.sync_api import expect

from arena_server.audit.targets.input_form import form_of
from tests.support.browser import board, click_action, headline, press
from tests.support.exports import run
from tests.support.games import HIDE_AND_SEEK
from tests.support.studies import served_study

CLOCK = """window.now = 0;
performance.now = () => {
  if (/boards\\.js/.test(Error().stack) && !/thinkMs/.test(Error().stack)) window.painted = true;
  return window.now;
};"""


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.add_init_script(CLOCK)
        yield context.new_page()


def think(page, milliseconds):
    page.wait_for_function("() => window.painted")
    page.evaluate("(ms) => { window.now += ms; window.painted = false; }", milliseconds)


def test_it_starts_with_the_turn_and_runs_through_talk_and_a_refusal(page, server):
    agent = server.table()
    match_id = agent.start_match(environment=agent.draft(HIDE_AND_SEEK), seats=["agent", "human"], talk=True)[
        "match_id"
    ]
    page.goto(agent.page_url)
    think(page, 50_000)  # Waiting for the other seat is not thinking.
    move = {"action": "hide", "input": 1, "expected_revision": 1}
    assert agent.refused("take_action", **move, think_ms=5)["code"] == "invalid_arguments"
    agent.take_action(**move)
    think(page, 1200)
    agent.say(text="Take your time")
    expect(page.get_by_text("Take your time")).to_be_visible()
    click_action(page, "seek")
    form_of(page).get_by_role("spinbutton").fill("3")
    page.keyboard.press("Enter")
    expect(form_of(page).get_by_role("alert")).to_have_text("Three is unlucky.")
    page.evaluate("window.now += 34.4")
    form_of(page).get_by_role("spinbutton").fill("1")
    page.keyboard.press("Enter")
    expect(headline(page)).to_contain_text("win")
    assert [step["think_ms"] for step in server.episode(match_id)[1]] == [None, 1234]


def test_a_studys_page_times_its_moves(page, server):
    study, link = served_study(server, "kuhn_poker", matches=1)
    page.goto(link)
    press(page, "Agree")
    press(page, "Start")
    think(page, 700)
    board(page).locator('[data-action="bet"]:enabled').click()
    expect(page.get_by_label("Completion code")).to_be_visible()
    exported = run("export", "--database", server.database_url, "--study", study.id, "-o", "-").stdout
    steps = [row for row in map(json.loads, exported.splitlines()) if row["type"] == "step"]
    assert {step["interface"]: step["think_ms"] for step in steps} == {"human_ui": 700, "bot": None}
