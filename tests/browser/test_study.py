import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from arena_server.data.store import Store
from arena_server.server.studies.reports import answer_rows
from tests.support.browser import WebMcpAgent, board, headline, play_to_the_end, press
from tests.support.games import game_source
from tests.support.server import Server
from tests.support.studies import CONSENT, PASSED, SURVEY, enrolled, served_study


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
    play_to_the_end(page)
    press(page, "Next match")
    expect(page.locator("#count")).to_have_text("Match 2 of 2")

    page.reload()
    expect(headline(page)).to_have_text("Your turn")
    expect(page.locator("#count")).to_have_text("Match 2 of 2")
    play_to_the_end(page)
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


def is_on_screen(locator):
    box = locator.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= locator.page.viewport_size["height"]


def test_on_a_phone_the_result_and_the_way_on_are_in_sight_and_have_the_focus(context, server):
    tall = 'return { html: `<div style="height: 1100px"></div><button data-action="a">Go</button>` };'
    page = context.new_page()
    page.set_viewport_size({"width": 360, "height": 640})
    source = game_source(
        {"players": 1, "rules": "Aim:\n- <b>Go</b>\n- Stop\n\nThe end", "agent_notes": "Only for agents."},
        render=tall,
        step="return { state, rewards: [1], terminal: true };",
    )
    game = server.table().draft(source)
    with closing(Store(server.database_url)) as store:
        store.environments.save_report(game, 1, PASSED)
    page.goto(served_study(server, game, opponent=None)[1])
    press(page, "Agree")
    press(page, "Start")
    expect(page.locator(".status")).to_be_focused()
    expect(page.get_by_role("listitem")).to_have_text(["<b>Go</b>", "Stop"])
    assert "Only for agents" not in page.content()
    for last in (page.get_by_role("button", name="Next match"), page.get_by_role("heading", name="You have finished")):
        expect(headline(page)).to_have_text("Your turn")
        expect(page.locator("iframe")).to_have_css("height", re.compile(r"1\d{3}px"))
        board(page).get_by_role("button", name="Go").scroll_into_view_if_needed()
        assert not is_on_screen(headline(page))
        board(page).get_by_role("button", name="Go").press("Enter")
        expect(last).to_be_focused()
        assert (is_on_screen(headline(page)), is_on_screen(last)) == (True, True)
        page.keyboard.press("Enter")


@pytest.mark.slow
def test_two_recruits_meet_answer_and_go_back_while_a_second_tab_follows(context, server):
    back = f"{server.url}/healthz?cc=C0DE"
    design = {"participant_param": "PID", "completion_url": back, "survey": SURVEY, "matches": 1}
    study, link = served_study(server, "rock_paper_scissors", opponent="human", **design)
    ann, ben, leaver = (follow(context, f"{link}?PID={name}&SESSION_ID=1") for name in ("ann", "ben", "leaver"))
    for name in ("Agree", "Start"):
        press(ann, name)
    other_tab = follow(context, f"{link}?PID=ann")
    for page in (ann, other_tab):
        expect(page.get_by_role("heading", name="Waiting for another player")).to_be_visible()
    for name in ("Agree", "Start"):
        press(leaver, name)
    for page in (ann, other_tab, leaver):
        expect(headline(page)).to_have_text("Your turn")
    leaver.get_by_text("how to withdraw").click()
    press(leaver, "Withdraw")
    press(leaver, "Yes, withdraw")
    expect(ann.get_by_role("heading", name="Another player has left")).to_be_focused()

    press(ann, "Next match")
    for name in ("Agree", "Start"):
        press(ben, name)
    # By keyboard, since Chromium gives a click to the parent until it has painted a new frame.
    board(ann).locator('[data-action="rock"]:enabled').press("Enter")
    expect(headline(ann)).to_have_text("Waiting for the other player")
    board(ben).locator('[data-action="scissors"]:enabled').press("Enter")
    expect(headline(ben)).to_have_text("The other player wins")
    expect(ann.get_by_role("heading", name="About that match")).to_be_focused()
    other_tab.reload()
    for page, choice in ((ann, "Yes"), (other_tab, "No")):
        page.get_by_label(choice, exact=True).check()
        press(page, "Continue")
        expect(page.get_by_label("Anything else? <b>Café</b>")).to_be_visible()
    ann.get_by_label("-2", exact=True).check()
    ann.get_by_label("Anything else?").fill("=Fun")
    press(ann, "Continue")
    ann.get_by_role("link", name="Return to the site").click()
    expect(ann).to_have_url(back)
    with closing(Store(server.database_url)) as store:
        assert [row["answer"] for row in answer_rows(store.studies, study)] == ["Yes", -2, "=Fun"]
    assert sorted(one.site_id for one in enrolled(server, study)) == ["ann", "ben", "leaver"]
