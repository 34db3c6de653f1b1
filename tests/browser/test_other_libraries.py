import pytest
from playwright.sync_api import expect

from arena_server.audit.targets.input_form import form_of
from tests.browser.test_accessibility import assert_usable
from tests.support.browser import WebMcpAgent, board, click_action, download, headline, press


def test_a_search_leads_to_a_game_that_is_played_on_its_grid(page):
    link = page.get_by_role("link", name="Tic-tac-toe (OpenSpiel)", exact=True)
    page.locator(".external-games summary").wait_for()
    expect(link).to_be_hidden()
    page.get_by_label("Search the games").fill("tic-tac")
    link.click()
    expect(page.get_by_text("The leak check V5 and the other checks do not cover it")).to_be_visible()
    expect(page.get_by_role("heading", name="Workshop")).to_be_hidden()
    page.get_by_label("Seat 1").select_option("agent")
    press(page, "Start the match")
    agent = WebMcpAgent(page)
    headline(page).wait_for()
    for own, theirs in (("x(0,0)", "o(1,0)"), ("x(0,1)", "o(1,1)")):
        click_action(page, own)
        agent.wait_for_turn()
        agent.move(theirs)
    click_action(page, "x(0,2)")
    expect(headline(page)).to_contain_text("win")
    assert '"openspiel:tic_tac_toe"' in download(page, "Download JSONL").read_text()


@pytest.mark.parametrize(
    ("name", "seats", "theme", "width"),
    [("openspiel:chess", ["human", "agent"], "light", 1280), ("pettingzoo:chess_v6", ["agent", "human"], "dark", 360)],
)
@pytest.mark.slow
def test_black_moves_by_two_clicks_and_chooses_a_promotion(visit, server, name, seats, theme, width):
    page = visit(server.url, color_scheme=theme, viewport={"width": width, "height": 900})
    agent = WebMcpAgent(page)
    agent.start_match(environment=name, seats=seats)
    for white, black in (("a2a3", "h7h5"), ("a3a4", "h5h4"), ("a4a5", "h4h3"), ("a5a6", "h3g2"), ("b2b3", "g2h1")):
        agent.wait_for_turn()
        agent.move(white)
        target = board(page).get_by_role("button", name=f"{black[:2]} to {black[2:]}")
        expect(target).to_be_hidden()
        board(page).get_by_role("button", name=f"{black[:2]}, black pawn").click()
        target.click()
    king, other = (board(page).get_by_label(label).bounding_box() for label in ("e8, black king", "e1, white king"))
    assert king["y"] > other["y"]
    assert_usable(page)
    knight = board(page).get_by_role("button", name="Knight", exact=True)
    board(page).get_by_role("button", name="Cancel").click()
    expect(knight).to_be_hidden()
    board(page).get_by_role("button", name="g2, black pawn").click()
    target.click()
    knight.click()
    assert agent.wait_for_turn()["observation"]["last_move"] == "g2h1n"


@pytest.mark.slow
def test_many_actions_are_searched_at_an_address_with_parameters(visit, server):
    page = visit(f"{server.url}/games/openspiel:blotto(fields=4,coins=12)")
    expect(page.get_by_role("heading", level=1)).to_have_text("Colonel Blotto (OpenSpiel, coins=12, fields=4)")
    assert page.url.endswith("/games/openspiel:blotto(coins=12,fields=4)")
    expect(page.get_by_label("Find an action")).to_be_visible()
    assert_usable(page)
    page.get_by_label("Seat 1").select_option("random")
    press(page, "Start the match")
    headline(page).wait_for()
    page.get_by_label("Find an action").fill("[12,")
    press(page, "[12,0,0,0]")
    expect(board(page).get_by_text("Seat 0 chose [12,0,0,0].")).to_be_visible()


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 360)])
@pytest.mark.slow
def test_a_transcript_opens_at_its_newest_message_and_fits_the_page(visit, server, theme, width):
    page = visit(server.url, color_scheme=theme, viewport={"width": width, "height": 900})
    agent = WebMcpAgent(page)
    agent.start_match(environment="textarena:Battleship-v0", seats=["agent", "human"])
    agent.move(input="<b>I fire first.</b> [A1]")
    expect(board(page).get_by_text("<b>I fire first.</b> [A1]")).to_be_visible()
    expect(board(page).get_by_role("button", name="Reply")).to_be_enabled()
    log, grid = board(page).get_by_label("Messages"), board(page).locator("pre").last
    assert log.evaluate("log => log.scrollHeight > log.clientHeight")
    outer, inner = log.bounding_box(), grid.bounding_box()
    assert outer["y"] < inner["y"] < inner["y"] + inner["height"] < outer["y"] + outer["height"]
    assert grid.evaluate("grid => grid.scrollWidth <= grid.clientWidth")
    assert_usable(page)
    press(board(page), "Reply")
    form_of(page).get_by_role("textbox").fill("[B2]")
    form_of(page).locator("[type=submit]").click()
    assert agent.wait_for_turn()["your_turn"]
