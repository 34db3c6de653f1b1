import pytest
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.games import game_source

# Seat 0 wins unless it plays "b". No other test has this source, so nothing is stored for it.
LOPSIDED = game_source(
    {"players": [2, 3], "visibility": {"*": "everyone"}, "actions": ["a", "b", "<b>never</b>"]},
    step="""const rewards = Array(state.players).fill(0);
            rewards[action === 'a' ? 0 : 1] = action === 'a' ? 3 : 1;
            return { state: { ...state, n: 1 }, rewards, terminal: true };""",
)


@pytest.mark.slow
def test_balance_is_measured_on_request_and_then_kept(page, agent):
    agent.create_environment(source=LOPSIDED)
    panel = page.locator(".balance")
    press(page, "Measure balance")
    expect(panel.get_by_role("progressbar")).to_be_visible()
    expect(panel).to_contain_text("seat 0 is ahead", timeout=120_000)
    expect(panel).to_contain_text("of 3 declared: <b>never</b>.")

    page.reload()
    expect(panel).to_contain_text("seat 0 is ahead")
    page.get_by_label("Balance for").select_option("3")
    expect(panel.get_by_role("button", name="Measure balance")).to_be_visible()


@pytest.mark.slow
def test_a_team_game_shows_its_shared_wins_and_why_search_cannot_play(page, agent):
    step = "return { state: { ...state, n: 1 }, rewards: [-1, 1, 1], terminal: true };"
    source = game_source({"players": 3, "visibility": {"*": "everyone"}}, step=step)
    report = agent.create_environment(source=source + "function sample_state() { throw Error('<b>no</b>'); }")["report"]
    assert (report["ok"], report["search"]["plays"]) == (True, False)
    expect(page.locator(".search-note")).to_contain_text("sample_state (line 7) threw Error: <b>no</b>")

    press(page, "Measure balance")
    expect(page.locator(".balance")).to_contain_text("seats 1 and 2 are ahead", timeout=120_000)
    expect(page.locator(".shares span")).to_have_text(
        ["In random play, counting shared wins", "Seat 0 wins 0%", "Seat 1 wins 100%", "Seat 2 wins 100%"]
    )


@pytest.mark.slow
def test_an_agents_full_checks_bring_the_report_to_the_page(page, agent):
    agent.create_environment(source=LOPSIDED + "// Checked by the agent.\n")
    expect(page.get_by_role("button", name="Measure balance")).to_be_visible()
    agent.begin("validate_environment")
    expect(page.locator(".balance")).to_contain_text("seat 0 is ahead", timeout=120_000)


@pytest.mark.slow
def test_a_game_that_breaks_says_so(page, agent):
    agent.create_environment(source=game_source(step="throw new Error('no such card');"))
    press(page, "Measure balance")
    expect(page.locator(".balance .fail")).to_contain_text("no such card", timeout=120_000)
    agent.validate_environment()
    page.wait_for_timeout(500)
    expect(page.locator(".balance .fail")).to_contain_text("no such card")
