"""No control moves under the pointer while a board loads."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import board, headline, press

# The frames' messages reach the page, and the boards' timers end, only when the test says so.
HELD_BOARDS = """if (window === top) {
  const [start, timers, messages] = [setTimeout, [], []];
  const hold = (event) => messages.push(event) && event.stopImmediatePropagation();
  addEventListener("message", hold);
  window.setTimeout = (work, ms) => (/board(s|-frame)\\.js/.test(Error().stack) ? timers.push(work) : start(work, ms));
  window.lapse = () => timers.splice(0).forEach((work) => work());
  window.release = () => {
    removeEventListener("message", hold);
    for (const { data, source } of messages) dispatchEvent(new MessageEvent("message", { data, source }));
  };
}"""
MOVED_ON_RELEASE = """async () => {
  const frame = document.querySelector(".stage iframe");
  const controls = [...document.querySelectorAll("main :is(a, button, input, select, summary, textarea)")];
  const isClear = ({ opacity, display }) => opacity === "0" && display !== "contents";
  const isSeen = (one) => !one || (!isClear(getComputedStyle(one)) && isSeen(one.parentElement));
  const takesClicks = (one) => getComputedStyle(one).pointerEvents !== "none";
  const reachable = controls.filter((one) => one.checkVisibility() && (isSeen(one) || takesClicks(one)));
  const placeOf = (one) => one.getBoundingClientRect().y;
  const [before, empty] = [reachable.map(placeOf), frame.offsetHeight];
  release();
  while (frame.offsetHeight <= empty) await new Promise((resolve) => setTimeout(resolve, 20));
  // The side column fills in by itself, and only a shift by the frame's growth is the board's doing.
  const growth = frame.offsetHeight - empty;
  const moved = reachable.filter((one, index) => Math.abs(placeOf(one) - before[index] - growth) < 1);
  return moved.map((one) => one.outerHTML.slice(0, 80));
}"""


@pytest.mark.sweep("360")
@pytest.mark.parametrize("width", [1280, 360])
def test_what_a_first_board_pushes_down_is_not_seen_or_clicked_before(visit, server, width):
    agent = server.table()
    agent.start_match(environment="card_duel", seats=["human", "open"])
    page = visit(agent.page_url, color_scheme="dark", viewport={"width": width, "height": 900})
    page.add_init_script(HELD_BOARDS)
    for address in (page.url, f"{server.url}/games/card_duel"):
        page.goto(address)
        expect(board(page).locator("html")).to_have_css("color-scheme", "dark")
        assert page.evaluate(MOVED_ON_RELEASE) == []
        page.get_by_label("MCP address").click(trial=True)


def test_a_match_can_be_played_with_a_frame_that_never_answers(visit, server):
    agent = server.table()
    agent.start_match(environment="tic_tac_toe", seats=["human", "agent"])
    page = visit(agent.page_url)
    page.add_init_script(HELD_BOARDS)
    page.reload()
    expect(headline(page)).to_have_text("Your turn")
    page.evaluate("lapse()")
    press(page, "4")
    assert "4" not in agent.wait_for_turn()["legal_actions"]
