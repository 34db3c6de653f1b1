"""A board is updated in place, and a bot's moves are shown one at a time."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import board, click_action, headline, press
from tests.support.games import WALKING_GAME

# The pacer's timers run only when the test says so. `lapse` ends those within a range, and says if there were any.
HELD_TIMERS = """() => {
  const start = setTimeout;
  let held = [];
  window.setTimeout = (work, ms) => (/pacing\\.js/.test(Error().stack) ? held.push({ work, ms }) : start(work, ms));
  window.lapse = ([least, most]) => {
    const due = held.filter(({ ms }) => least <= ms && ms <= most);
    held = held.filter((one) => !due.includes(one));
    for (const { work } of due) work();
    return due.length > 0;
  };
}"""
A_BOARDS_TIME, A_TENTH_OF_THE_CLOCK = [0, 1000], [3000, 60_000]
UNTIL_REDUCED = """async () => {
  while (!matchMedia("(prefers-reduced-motion)").matches) await new Promise((resolve) => setTimeout(resolve));
}"""
NOTE_GLIDES = """() => {
  const { animate } = Element.prototype;
  window.glides = [];
  Element.prototype.animate = function (frames, options) {
    if (frames.translate) glides.push([this.dataset.key, Math.sign(parseFloat(frames.translate[0].split(" ")[1]))]);
    return animate.call(this, frames, options);
  };
}"""


@pytest.fixture
def walker(server):
    agent = server.table()
    return agent, agent.draft(WALKING_GAME)


def lapse(page, timers):
    page.wait_for_function("(range) => lapse(range)", arg=timers)


def test_what_is_open_or_focused_stays_and_pieces_move_unless_motion_is_reduced(visit, walker):
    agent, game = walker
    agent.start_match(environment=game, seats=["agent", "human"])
    page = visit(agent.page_url, reduced_motion="no-preference")
    number, guide, body = (board(page).locator(one) for one in ("p", "summary", "body"))
    guide.click()
    body.evaluate(NOTE_GLIDES)
    agent.move()
    expect(number).to_have_text("1")
    expect(board(page).locator("details")).to_have_attribute("open", "")
    expect(guide).to_be_focused()
    moving = "() => [glides.splice(0), document.querySelector('meter').getAnimations().length]"
    assert body.evaluate(moving) == [[["piece", -1]], 1]

    page.emulate_media(reduced_motion="reduce")
    body.evaluate(UNTIL_REDUCED)
    click_action(page, "a")
    expect(number).to_have_text("2")
    expect(board(page).get_by_role("button", name="Go")).to_be_focused()
    assert body.evaluate(moving) == [[], 0]

    agent.leave_match()
    expect(headline(page)).to_have_text("Your agent resigned, so you win")
    expect(board(page).locator("details[open]")).to_have_count(1)
    page.get_by_label("Seat to watch from").select_option("0")
    expect(board(page).locator("details[open]")).to_have_count(0)


def test_a_resignation_among_teams_names_no_winner(visit, server):
    agent = server.table()
    agent.start_match(environment="werewolf", seats=["agent", "human"] + ["random"] * 5, seed=1)
    agent.leave_match()
    expect(headline(visit(agent.page_url))).to_have_text("Your agent resigned, which counts as a loss")


def test_a_bots_moves_come_one_at_a_time_and_no_click_lands_on_a_later_board(visit, walker):
    agent, game = walker
    agent.start_match(environment=game, seats=["human", "random"], move_seconds=300)
    page = visit(agent.page_url)
    page.evaluate(HELD_TIMERS)
    number, go, rows = board(page).locator("p"), board(page).locator("button"), page.locator(".trajectory tbody tr")
    go.click()
    for shown in "123":
        expect(number).to_have_text(shown)
        expect(go).to_be_disabled()
        expect(headline(page)).to_have_text("Waiting")
        if shown == "3":
            page.mouse.down()
        lapse(page, A_BOARDS_TIME)
    expect(number).to_have_text("4")
    expect(headline(page)).to_have_text("Your turn")
    page.mouse.up()
    expect(page.get_by_text("Skip", exact=True)).to_be_hidden()
    expect(rows.locator(".tag")).to_have_text(["Clicks"])

    go.click()
    expect(number).to_have_text("5")
    lapse(page, A_TENTH_OF_THE_CLOCK)
    expect(number).to_have_text("8")
    go.click()
    expect(number).to_have_text("9")
    expect(rows).to_have_count(2)
    press(page, "Skip")
    expect(number).to_have_text("12")
    expect(page.locator(".status.over")).to_be_focused()

    page.get_by_label("moves one at a time").uncheck()
    agent.start_match(environment=game, seats=["human", "random"])
    expect(number).to_have_text("0")
    go.click()
    expect(number).to_have_text("4")


def test_the_duel_has_short_rules_and_a_card_can_be_read_out_of_turn(visit, server):
    agent = server.table()
    agent.start_match(environment="card_duel", seats=["agent", "human"], seed=1)
    page = visit(agent.page_url)
    expect(page.get_by_role("group", name="Rules").get_by_role("listitem")).to_have_count(8)
    board(page).locator("summary").click()
    board(page).locator(".held").first.click()
    tray = board(page).locator(".tray:visible")
    expect(tray).to_contain_text("It is not your turn.")
    agent.move()
    expect(board(page).get_by_text("Opponent, so far")).to_be_visible()
    expect(tray).to_be_visible()
    expect(board(page).locator(".guide")).to_be_visible()

    agent.start_match(environment="tic_tac_toe", seats=["agent", "mcts:easy"])
    agent.leave_match()
    page.goto(f"{server.url}/games/tic_tac_toe")
    expect(page.locator(".ladder").first).to_contain_text("Easy search bot")
    expect(page.get_by_role("listitem").filter(has_text="is a draw")).to_be_visible()
