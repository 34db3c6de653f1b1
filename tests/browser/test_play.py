import json
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

import arena_dataset
from tests.support.browser import (
    board,
    click_action,
    download,
    headline,
    mcp_address,
    press,
    return_to_match,
    start_from_page,
)
from tests.support.games import SECRET_GAME, game_source
from tests.support.mcp import mcp_agent
from tests.support.server import Server


def assert_kuhn_hand_was_logged(page, agent_interface):
    """The person passed, the agent bet and the person folded."""
    expect(headline(page)).to_contain_text("wins")
    file = download(page, "Download JSONL")
    check, bet, fold = arena_dataset.transitions(file)
    assert [one.interface for one in (check, bet, fold)] == ["human_ui", agent_interface, "human_ui"]
    assert [(one.seat, one.reward, one.done) for one in (check, bet, fold)] == [
        (0, 0, False),
        (1, 1, True),
        (0, -1, True),
    ]
    assert check.next_obs == fold.obs
    assert bet.next_obs == {**bet.obs, "bets": ["pass", "bet", "pass"]}


def play_kuhn_against(page, agent):
    start_from_page(page, "Kuhn poker")
    click_action(page, "pass")
    assert agent.wait_for_turn()["observation"]["bets"] == ["pass"]
    agent.move("bet", rationale="A check looks weak", confidence=4)
    board(page).get_by_role("button", name="Fold").click()


def test_clicks_against_native_webmcp(page, agent):
    assert page.evaluate("String(document.modelContext.registerTool)").endswith("[native code] }")
    play_kuhn_against(page, agent)
    assert_kuhn_hand_was_logged(page, "webmcp")
    expect(page.locator(".trajectory tr", has_text="A check looks weak")).to_contain_text("4 of 5")


@pytest.mark.slow
def test_clicks_against_the_python_mcp_client(page):
    with mcp_agent(mcp_address(page)) as agent:
        play_kuhn_against(page, agent)
    assert_kuhn_hand_was_logged(page, "mcp")


@pytest.mark.slow
def test_clicks_against_the_npm_mcp_client(page):
    start_from_page(page, "Kuhn poker")
    command = ["node", Path(__file__).parent.parent / "server" / "routes" / "npm_client.mjs", mcp_address(page)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as client:
        try:
            click_action(page, "pass")
            board(page).get_by_role("button", name="Fold").click()
            assert json.loads(client.communicate(timeout=60)[0])["returns"] == [-1, 1]
        finally:
            client.kill()
    assert_kuhn_hand_was_logged(page, "mcp")


def test_a_newcomer_plays_a_bot_in_two_clicks_and_a_double_click_is_one_move(page, agent):
    expect(page.get_by_text("Play is recorded")).to_be_visible()
    play, held = page.locator("article", has_text="Connect Four").get_by_role("button", name="Play a bot"), []
    page.route("**/start_match", lambda route: held.append(route))
    play.click()
    expect(play).to_have_attribute("aria-busy", "true")
    expect(play).to_be_focused()
    agent.until(lambda: held).pop().continue_()
    expect(page.locator(".seat").last).to_contain_text("Search bot")
    expect(page.locator("#toast")).to_be_empty()
    board(page).locator('[data-action="3"]').dblclick(delay=150)
    expect(page.locator(".trajectory tbody tr")).to_have_count(2)
    page.get_by_role("group", name="Legal actions").get_by_role("button", name="0").click()
    expect(page.locator(".trajectory tbody tr td:nth-child(2)").nth(1)).to_have_text("0")
    expect(page.locator(".trajectory tbody tr")).to_have_count(4)

    page.unroute("**/start_match")
    agent.create_environment(source=SECRET_GAME)
    page.get_by_role("link", name="Games").click()
    page.locator("article", has_text="Whispers").get_by_role("button", name="Play a bot").click()
    expect(page.locator(".seat").last).to_contain_text("Random bot")
    expect(page.locator("#toast")).to_contain_text("The Search bot cannot play this game")
    click_action(page, "wait")
    expect(page.locator("#toast")).to_be_empty()


def test_a_friend_joins_by_link_and_they_rematch(page, visit):
    start_from_page(page, "Rock paper scissors", "human", "open")
    friend = visit(page.get_by_label("Invite for seat 1").input_value())
    click_action(page, "rock")
    expect(page.locator(".status")).to_contain_text("You chose rock")
    expect(board(page).locator('[data-action="paper"]')).to_be_disabled()
    click_action(friend, "paper")
    expect(headline(friend)).to_have_text("You win")
    expect(headline(page)).to_have_text("Guest wins")
    press(page, "Rematch")
    expect(friend.locator(".status")).to_contain_text("You are offered a rematch")
    press(friend, "Accept the rematch")
    expect(friend.locator(".seat").last).to_contain_text("Host")
    press(friend, "Resign")
    press(friend, "Yes, resign")
    expect(headline(page)).to_have_text("Guest resigned, so you win")


def test_a_finished_match_replays_from_any_seat_for_anyone_with_its_link(page, agent, visit):
    agent.start_match(environment="kuhn_poker", seats=["agent", "human"])
    card = agent.move("bet")["observation"]["card"]
    click_action(page, "pass")
    expect(headline(page)).to_have_text("Your agent wins")
    for viewer in (page, visit(page.url)):
        viewer.get_by_label("Seat to watch from").select_option("0")
        expect(board(viewer).locator(".side", has_text="You")).to_contain_text(f"{card}♠")
        expect(board(viewer).locator(".ui-badge")).to_have_count(2)
        press(viewer, "Previous turn")
        expect(board(viewer).locator(".ui-badge")).to_have_text(["Bet"])


@pytest.mark.slow
def test_the_page_survives_kill_9_and_a_move_clicked_meanwhile_is_played(visit, tmp_path):
    with Server(tmp_path) as server:
        page = visit(server.url)
        start_from_page(page, "Tic-tac-toe", "human", "random")
        click_action(page, "4")
        expect(page.locator(".trajectory tbody tr")).to_have_count(2)
        page.evaluate("window.sameDocument = true")
        top = page.locator(".stage").bounding_box()["y"]
        server.kill()
        expect(page.locator("#offline")).to_contain_text("Reconnecting")
        assert page.locator(".stage").bounding_box()["y"] == top
        board(page).locator("[data-action]:enabled").first.click()
        server.start()
        expect(page.locator(".trajectory tbody tr")).to_have_count(4)
        expect(page.locator("#offline")).to_have_text("")
        assert page.evaluate("window.sameDocument")


def test_back_and_reload_keep_the_match(page):
    start_from_page(page, "Tic-tac-toe", "human", "random")
    page.go_back()
    expect(page.get_by_role("button", name="Start the match")).to_be_visible()
    return_to_match(page, "Tic-tac-toe")
    expect(headline(page)).to_have_text("Your turn")
    page.reload()
    expect(headline(page)).to_have_text("Your turn")


@pytest.mark.slow
def test_the_clock_runs_down_on_the_page(page, agent):
    agent.start_match(environment="tic_tac_toe", move_seconds=4)
    expect(page.get_by_role("timer")).to_contain_text("0:0")
    expect(headline(page)).to_have_text("You ran out of time, so your agent wins")


@pytest.mark.slow
def test_a_two_click_move_with_svg_controls(page, agent):
    html = """<p>${observation.n}</p><b data-pick=k>Knight</b> <b data-pick=r>Rook</b>
        <svg viewBox='0 0 30 10' width=300><circle data-after=k data-action=a cx=5 cy=5 r=4 />
        <circle data-after=k data-action=b cx=15 cy=5 r=4 />
        <circle data-after=r data-action=z cx=25 cy=5 r=4 /></svg>"""
    agent.create_environment(source=game_source(render=f"return {{ html: `{html}` }};"))
    agent.start_match(seats=["human", "random"])
    target = board(page).locator('[data-action="b"]')
    expect(board(page).get_by_text("Rook")).to_be_disabled()
    expect(target).to_be_hidden()
    board(page).get_by_text("Knight").click()
    target.click()
    expect(board(page).locator("p")).to_have_text("2")
    expect(target).to_be_hidden()
    expect(page.locator(".trajectory tbody td:nth-child(2)")).to_have_text(["b"])


@pytest.mark.slow
def test_a_full_board_with_no_line_is_called_a_draw(page, agent):
    start_from_page(page, "Tic-tac-toe")
    for mine, theirs in ("01", "24", "35", "76"):
        click_action(page, mine)
        agent.wait_for_turn()
        agent.move(theirs)
    click_action(page, "8")
    expect(headline(page)).to_have_text("Draw")
