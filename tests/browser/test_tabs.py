"""Two tabs, a friend and a busy agent."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import WebMcpAgent, click_action, headline, mcp_address, press, start_from_page
from tests.support.games import FAIR
from tests.support.mcp import mcp_agent

# Stand-ins that count, since a headless browser has neither a speaker nor a notification centre.
COUNT_ALERTS = """() => {
  window.alerts = [];
  const start = OscillatorNode.prototype.start;
  OscillatorNode.prototype.start = function () { alerts.push("sound"); start.call(this); };
  window.Notification = class {
    static permission = "granted";
    static requestPermission = async () => "granted";
    constructor(title, { body }) { alerts.push(`${title}: ${body}`); }
  };
}"""
IS_ON_TOP = """(element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""
NOTE_CLICKS_ON_A_NEW_NOTICE = """() => {
  window.arrivals = [];
  const note = ({ addedNodes }) => addedNodes.forEach((one) => arrivals.push(getComputedStyle(one).pointerEvents));
  new MutationObserver((changes) => changes.forEach(note)).observe(notices, { childList: true });
}"""


def another_tab(page, address):
    tab = page.context.new_page()
    tab.goto(address)
    tab.locator("#webmcp").wait_for()
    return tab


def test_each_tab_keeps_its_screen_and_only_an_idle_one_follows(page, server):
    page.get_by_role("link", name="Tic-tac-toe", exact=True).click()
    page.get_by_label("Clock").select_option("300")
    page.get_by_label("Seat 1").select_option("random")
    press(page, "Start the match")
    expect(headline(page)).to_have_text("Your turn")
    clocked = page.url

    second = another_tab(page, f"{server.url}/?q=kuhn")
    expect(second.locator("article")).to_have_count(1)
    start_from_page(second, "Kuhn poker", "human", "random")
    second.go_back()
    second.go_back()
    expect(second.get_by_label("Search the games")).to_have_value("kuhn")
    second.get_by_label("Search the games").fill("")
    click_action(page, "4")
    expect(page.locator("tbody tr")).to_have_count(2)
    assert page.url == clocked
    second.reload()
    expect(second.get_by_role("heading", name="Games", exact=True)).to_be_visible()

    with mcp_agent(mcp_address(page)) as agent:
        board_at = page.locator(".stage").bounding_box()
        theirs = agent.start_match(environment="connect_four", seats=["agent", "random"])["match_id"]
        expect(second).to_have_url(f"{server.url}/matches/{theirs}")
        expect(page.locator("#notices")).to_contain_text("Your agent has a new match of Connect Four.")
        assert (page.url, page.locator(".stage").bounding_box()) == (clocked, board_at)

        WebMcpAgent(page).open_environment(environment="othello")
        expect(page.locator("#notices")).to_contain_text("Othello")
        WebMcpAgent(second).open_environment(environment="goofspiel")
        assert (page.url, second.url) == (clocked, f"{server.url}/games/goofspiel")

        press(second, "Tapes")
        agent.open_environment(environment="leduc_poker")
        expect(second.locator("#notices")).to_contain_text("Leduc")
        assert second.url == f"{server.url}/games/goofspiel"
    page.get_by_role("link", name="Open the game").click()
    expect(page).to_have_url(f"{server.url}/games/leduc_poker")
    expect(page.locator("#notices")).to_be_empty()
    expect(page).to_have_title(re.compile("^● Your turn in 2 matches · Leduc"))

    page.get_by_role("button", name="Your matches: 3 live, your turn in 2").click()
    listed = page.locator("#your-matches")
    expect(listed.get_by_label("You play").locator("li")).to_have_text(
        [re.compile(f"{game}Your turnWith Random bot") for game in ("Tic-tac-toe", "Kuhn poker")]
    )
    expect(listed.get_by_label("Your agent and bots play")).to_contain_text("To move: Your agent")
    press(page, "Resign for your agent")
    press(page, "Yes, resign for your agent")
    expect(listed.locator("li[inert]")).to_contain_text("Ended")  # It keeps its place under the pointer.
    page.mouse.move(0, 0)
    expect(listed.locator("li")).to_have_count(2)
    assert server.episode(theirs)[0]["end_reason"] == "resigned"


def test_an_audit_takes_neither_a_live_match_nor_chosen_seats_off_the_page(visit, server):
    agent = server.table()
    match_id = agent.start_match(environment="tic_tac_toe")["match_id"]
    page = visit(agent.page_url)
    headline(page).wait_for()
    agent.start_generated_release_audit()
    expect(page.locator("#notices")).to_contain_text("Your agent has prepared an audit.")
    assert page.url == f"{server.url}/matches/{match_id}"
    press(page, "Not now")
    agent.leave_match()
    expect(page.locator(".status")).to_contain_text("An early end adds no reward. Yours: 0")
    agent.open_environment(environment="othello")
    page.get_by_label("Clock").select_option("60")
    agent.start_generated_release_audit()
    expect(page.locator("#notices")).to_contain_text("Your agent has prepared an audit.")
    expect(page.get_by_label("Clock")).to_have_value("60")


@pytest.mark.slow
def test_a_half_typed_move_holds_the_tab_and_is_there_on_return(visit, server):
    agent = server.table()
    game = agent.draft(FAIR.replace("players: 3,", 'players: 3, talk: "always",'))
    agent.start_match(environment=game, seats=["human", "agent", "random"])
    page = visit(agent.page_url)
    page.get_by_label("Your message").fill("Wait")
    click_action(page, "shout")
    word = page.get_by_role("textbox", name="Your word")
    word.fill("plu")
    word.blur()
    WebMcpAgent(page).open_environment(environment="othello")
    page.get_by_role("link", name="Open the game").click()
    expect(page).to_have_url(f"{server.url}/games/othello")
    for come_back, typed in ((page.go_back, "plu"), (page.reload, "plum")):
        come_back()
        click_action(page, "shout")
        expect(word).to_have_value(typed)
        expect(page.get_by_label("Your message")).to_have_value("Wait")
        word.fill("plum")

    # The move cannot be sent at first, and the person tries to change it meanwhile.
    page.route("**/take_action", lambda route: route.abort())
    word.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Your move “shout” will be played when the server answers.")
    word.fill("pear")
    word.press("Enter")
    expect(page.get_by_role("form", name="Your move")).to_contain_text("cannot be changed")
    page.unroute("**/take_action")
    expect(word).to_be_hidden()
    expect(page.locator("#toast")).to_be_empty()
    assert "plum" in str(agent.get_observation())

    agent.leave_match()
    press(page, "Previous turn")
    agent.open_environment(environment="othello")
    expect(page.locator("#notices")).to_contain_text("Othello")


@pytest.mark.slow
def test_back_leaves_the_history_whole_when_the_server_does_not_answer(page, server):
    for link, path in (("Othello", "/games/othello"), ("Data", "/data")):
        page.get_by_role("link", name=link, exact=True).click()
        expect(page).to_have_url(server.url + path)
    page.route("**/open_environment", lambda route: route.abort(), times=1)
    page.go_back()
    expect(page.get_by_role("button", name="Start the match")).to_be_visible()
    page.go_forward()
    expect(page).to_have_title(re.compile("Your data"))

    # The first Back is answered only when the second has been pressed.
    held = []
    page.route("**/open_gallery", lambda route: held.append(route), times=1)
    page.evaluate("""() => {
      const send = WebSocket.prototype.send;
      WebSocket.prototype.send = function (text) {
        WebSocket.prototype.send = send;
        addEventListener("popstate", () => send.call(this, text), { once: true });
        history.back();
      };
      history.back();
    }""")
    expect(page.get_by_role("button", name="Start the match")).to_be_visible()
    assert page.url == f"{server.url}/"
    held[0].continue_()
    expect(page.get_by_role("heading", name="Games", exact=True)).to_be_visible()
    page.go_forward()
    expect(page).to_have_url(f"{server.url}/games/othello")


@pytest.mark.slow
def test_strangers_meet_in_the_gallery_and_a_rematch_finds_them_anywhere(page, visit, server):
    stranger = visit(server.url)
    games_at = stranger.locator(".games").bounding_box()["y"]
    start_from_page(page, "Tic-tac-toe", "human", "anyone")
    expect(stranger.get_by_label("Open seats")).to_contain_text("A person")
    assert stranger.locator(".games").bounding_box()["y"] == games_at
    press(stranger, "Join Tic-tac-toe")
    expect(headline(stranger)).to_have_text("Waiting for host")

    stranger.get_by_role("link", name="Data", exact=True).click()
    expect(stranger).to_have_url(f"{server.url}/data")
    stranger.evaluate(COUNT_ALERTS)
    stranger.locator("#open-matches").click()
    for setting in ("Sound", "Notification"):
        stranger.get_by_label(setting, exact=True).check()
    stranger.keyboard.press("Escape")
    click_action(page, "4")
    expect(stranger).to_have_title(re.compile("^● Your turn in 1 match · Your data"))
    stranger.wait_for_function("() => alerts.length === 3")
    assert stranger.evaluate("alerts") == ["sound", "sound", "Your turn: Tic-tac-toe"]

    for name in ("Resign", "Yes, resign", "Rematch"):
        press(page, name)
    offer = stranger.locator("#notices")
    expect(offer).to_contain_text("You are offered a rematch of Tic-tac-toe.")
    for name in ("Cancel the match", "Yes, cancel the match"):
        press(page, name)
    expect(offer).to_be_empty()
    expect(page.locator(".status")).to_contain_text("An invite was declined, cancelled or never answered")
    press(page, "Rematch")
    press(stranger, "Accept")
    expect(headline(stranger)).to_have_text("Your turn")
    expect(page).to_have_url(stranger.url)


def test_on_a_phone_the_board_stays_put_and_the_clock_and_buttons_stay_in_sight(visit, server):
    agent = server.table()
    match_id = agent.start_match(environment="haggle", move_seconds=600)["match_id"]
    page = visit(agent.page_url, viewport={"width": 360, "height": 640})
    expect(headline(page)).to_have_text("Your turn")
    height = page.locator(".status").bounding_box()["height"]
    page.evaluate(NOTE_CLICKS_ON_A_NEW_NOTICE)
    agent.start_match(environment="othello", seats=["agent", "open"])
    expect(page.locator("#notices")).to_contain_text("Othello")
    assert all(page.locator(part).evaluate(IS_ON_TOP) for part in (".clock", "#open-matches"))
    agent.open_environment(environment="goofspiel")
    expect(page.locator("#notices")).to_contain_text("Goofspiel")
    press(page, "Not now")
    assert page.evaluate("arrivals") == ["none"]

    page.get_by_role("button", name="propose", exact=True).click()
    send = page.get_by_role("button", name="Propose", exact=True)
    assert send.evaluate(IS_ON_TOP)
    page.evaluate("scrollBy(0, 200)")
    assert page.locator(".clock").evaluate(IS_ON_TOP)
    send.click()
    expect(page.locator(".status")).to_contain_text("Ask it to play")
    assert page.locator(".status").bounding_box()["height"] == height
    agent.leave_match(match_id=match_id)
