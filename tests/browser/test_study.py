import pytest
from playwright.sync_api import expect

from tests.support.browser import WebMcpAgent, board, headline, press
from tests.support.server import Server
from tests.support.studies import CONSENT, enrolled, served_study


@pytest.fixture
def context(browser):
    errors, opened = [], browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    opened.on("weberror", lambda error: errors.append(error.error))
    yield opened
    opened.close()
    assert errors == []


def follow(context, link):
    page = context.new_page()
    page.goto(link)
    return page


def throw(page):
    """Rock, paper, scissors to its end."""
    while not page.locator(".status.over").count():
        with page.expect_response("**/move"):
            board(page).locator("[data-action]:enabled").first.click()
        page.wait_for_timeout(50)


def test_from_the_link_to_the_code(context, server):
    study, link = served_study(server, "rock_paper_scissors")
    page = follow(context, link + "?PROLIFIC_PID=1")
    agent = WebMcpAgent(page)
    assert page.locator(".prose").text_content() == CONSENT
    press(page, "Decline")
    expect(page.get_by_text("Nothing about you has been recorded")).to_be_visible()
    assert enrolled(server, study) == []
    press(page, "Read it again")
    page.get_by_role("button", name="Agree").dblclick()
    press(page, "Start")
    expect(page.locator("#count")).to_have_text("Match 1 of 2")
    throw(page)
    press(page, "Next match")
    expect(page.locator("#count")).to_have_text("Match 2 of 2")

    page.reload()
    expect(headline(page)).to_have_text("Your turn")
    expect(page.locator("#count")).to_have_text("Match 2 of 2")
    throw(page)
    press(page, "Copy")
    (participant,) = enrolled(server, study)
    assert (page.evaluate("navigator.clipboard.readText()"), participant.begun) == (participant.code, 2)
    assert (page.get_by_role("link").count(), agent.tools) == (0, {})

    page.get_by_text("how to withdraw").click()
    press(page, "Withdraw")
    press(page, "Yes, withdraw")
    expect(page.get_by_text("Your matches have been deleted")).to_be_visible()
    expect(page.get_by_label("Completion code")).to_have_value(participant.code)


@pytest.mark.slow
def test_a_click_while_the_server_is_down_is_played_and_a_second_tab_catches_up(context, tmp_path):
    with Server(tmp_path) as server:
        study, link = served_study(server, "tic_tac_toe", opponent="mcts:easy")
        page = follow(context, link)
        press(page, "Agree")
        press(page, "Start")
        free = board(page).locator("[data-action]:enabled")
        expect(free).to_have_count(9)
        other = follow(context, link)
        expect(headline(other)).to_have_text("Your turn")

        server.kill()
        free.first.click()
        expect(page.get_by_role("alert")).to_contain_text("out of reach")
        server.start()
        expect(free).to_have_count(7)
        expect(page.get_by_role("alert")).to_be_empty()

        board(other).locator("[data-action]:enabled").last.click()
        expect(other.get_by_role("alert")).to_contain_text("The position changed")
        expect(board(other).locator("[data-action]:enabled")).to_have_count(7)
        assert [one.begun for one in enrolled(server, study)] == [1]


@pytest.mark.slow
def test_a_click_that_a_quota_refuses_is_told_why(context, tmp_path):
    with Server(tmp_path, "--limit", "address_tables_per_hour=1") as server:
        server.table()
        page = follow(context, served_study(server, "kuhn_poker")[1])
        press(page, "Agree")
        expect(page.get_by_role("alert")).to_contain_text("The limit is 1 new tables an hour")
