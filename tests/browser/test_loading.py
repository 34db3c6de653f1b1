"""No control moves under the pointer while a board loads or changes its height."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import board, headline, press
from tests.support.games import game_source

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
UNEVEN_BOARD = """const { n } = observation;
    const controls = '<b data-action=a>A</b><b data-action=b>B</b><details><summary>Guide</summary>Text</details>';
    return { html: `<p style="height: ${[100, 300, 200, 50, 50][n]}px">${n}</p>${controls}` };"""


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


def test_the_controls_under_a_board_stay_under_the_pointer_as_its_height_changes(visit, server):
    agent = server.table()
    game = agent.draft(game_source(render=UNEVEN_BOARD))
    agent.start_match(environment=game, seats=["human", "agent"])
    page = visit(agent.page_url, viewport={"width": 1280, "height": 900})
    frame, shown = page.locator(".stage iframe"), board(page).locator("#board")

    def shows(turn):
        expect(board(page).locator("p")).to_have_text(str(turn))
        height = shown.evaluate("(board) => board.offsetHeight")
        page.wait_for_function(
            "([frame, height]) => frame.offsetHeight >= height", arg=[frame.element_handle(), height]
        )

    def place_of(control):
        shown.evaluate("() => new Promise(requestAnimationFrame)")
        return control.bounding_box()["y"]

    action = page.get_by_role("button", name="a", exact=True)
    shows(0)
    action.hover()
    place = place_of(action)
    action.click()
    shows(1)
    agent.move()
    shows(2)
    assert place_of(action) == place
    agent.leave_match()

    previous = page.get_by_label("Previous turn")
    previous.hover()
    place = place_of(previous)
    for turn in (1, 0):
        page.mouse.down()
        page.mouse.up()
        shows(turn)
        assert place_of(previous) == place

    # What the person folds away leaves no empty space.
    for _ in range(2):
        board(page).locator("summary").click()
    expect(frame).to_have_js_property("offsetHeight", shown.evaluate("(board) => board.offsetHeight"))
