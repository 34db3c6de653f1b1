import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import assert_usable
from tests.support.browser import WebMcpAgent, board, click_action, press
from tests.support.games import game_source

# The second move decides: "a" wins and "b" loses. No other test has this source, so nothing is stored for it.
SECOND_DECIDES = game_source(
    {"name": "Second decides", "visibility": {"*": "everyone"}},
    step="""const won = state.n++ === 1 ? (action === 'a' ? 1 : -1) : 0;
            return { state, rewards: [-won, won], terminal: state.n === 3 };""",
)
# Text cannot be listed, so this cannot be solved.
SHOUTING = game_source(
    {"visibility": {"*": "everyone"}},
    legal_actions="return state.n === player ? ['a', 'b'] : [];",
    action_inputs="return { b: { type: 'string', maxLength: 99, examples: ['Hello'] } };",
    step="""const rewards = [0, 0];
            rewards[state.n] = +(action === 'a');
            return { state, rewards, terminal: ++state.n === 2 };""",
)


@pytest.mark.slow
def test_a_review_marks_the_costly_move_and_shows_what_was_better(visit, server):
    page = visit(server.url, viewport={"width": 360, "height": 700})
    agent = WebMcpAgent(page)
    agent.create_environment(source=SECOND_DECIDES)
    agent.start_match(seats=["agent", "human"])
    agent.move("a")
    click_action(page, "b")
    agent.wait_for_turn()
    review = page.get_by_role("region", name="Review")
    expect(review).to_have_count(0)
    agent.move("b")

    press(page, "Review")
    expect(review).to_contain_text("You: 1 move judged, 1 blunder, mean cost 2", timeout=120_000)
    expect(review).to_contain_text("Your agent: 2 moves judged, 0 blunders, mean cost 0")
    expect(review).to_contain_text("Exact")
    expect(review).to_be_focused()
    expect(page.locator(".review-marks i")).to_have_class(["blunder"])
    page.get_by_label("Seat to watch from").select_option("0")
    press(page, "Turn 1")
    expect(board(page).locator("p")).to_have_text("1")
    expect(page.get_by_label("Seat to watch from")).to_have_value("1")
    expect(page.locator(".review-note")).to_have_text("You played b. A blunder that cost 2. Better: a.")
    expect(board(page).locator("[data-better]")).to_have_text(["A"])
    assert_usable(page)
    press(page, "Previous turn")
    expect(page.locator(".review-note")).to_have_text("Your agent played a. Nothing was better.")
    expect(board(page).locator("[data-better]")).to_have_count(0)


@pytest.mark.slow
def test_an_estimate_says_so_and_a_players_text_stays_text(page, agent):
    agent.create_environment(source=SHOUTING)
    agent.start_match(seats=["agent", "human"], talk=True)
    agent.say(text="Watch this")
    agent.move("b", input="<img src=x onerror=alert(1)>")
    click_action(page, "a")
    press(page, "Review")
    expect(page.get_by_role("heading", name="Review (estimate)")).to_be_visible(timeout=120_000)
    expect(page.get_by_label("Costly moves")).to_have_text(
        'Turn 0Your agent played b "<img src=x onerror=alert(1)>". A blunder that cost about 1. Search prefers a.'
    )
