import json
import re
from urllib.parse import quote

import pyarrow.parquet
import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import assert_usable
from tests.support.browser import headline, press


def bots_play(agent, game="kuhn_poker"):
    return agent.start_match(environment=game, seats=["random", "random"])["match_id"]


def open_data(page):
    page.get_by_role("link", name="Data", exact=True).click()
    expect(page.get_by_role("heading", name="Your data")).to_be_visible()


def summary(page):
    return page.locator(".data h1 + [role=status]")


def rows(page):
    return page.locator(".finished li")


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download {name}").click()
    return started.value.path()


@pytest.mark.slow
def test_browsing_replaying_and_downloading(server, visit):
    agent = server.table()
    kuhn = [bots_play(agent) for _ in range(16)]
    bots_play(agent, "tic_tac_toe")
    page = visit(agent.page_url, timezone_id="Pacific/Kiritimati")
    page.evaluate("window.sameDocument = true")
    open_data(page)
    expect(summary(page)).to_have_text("17 matches finished at this table.")
    expect(page.get_by_text("Kuhn poker, the most played of these games")).to_have_count(2)
    mean = sum(server.episode(match_id)[0]["returns"][0] for match_id in kuhn) / 16
    drawn = page.get_by_role("img", name="Return by seat").get_attribute("aria-label").replace("\u2212", "-")
    assert abs(float(re.search(r"Seat 0: (\S+)\s±\s\S+, from 16 matches", drawn)[1]) - mean) < 0.006
    assert_usable(page)

    held = []  # The list of the filtered matches comes late, so Older is still that of all 17.
    page.route("**/list_finished_matches", lambda route: held.append(route), times=1)
    page.get_by_role("combobox", name="Game").select_option("kuhn_poker")
    expect(summary(page)).to_contain_text("16 matches")
    press(page, "Older")
    held[0].continue_()
    expect(rows(page)).to_have_count(1)
    expect(page.get_by_role("button", name="Older")).to_be_focused()
    rows(page).get_by_role("link").click()
    expect(page).to_have_url(f"{server.url}/matches/{kuhn[0]}")
    expect(page.locator(".replay input")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("16\u201316 of 16")).to_be_visible()

    lines = map(json.loads, download(page, "JSONL").read_text().splitlines())
    assert [row["match_id"] for row in lines if row["type"] == "episode"] == kuhn
    assert set(pyarrow.parquet.read_table(download(page, "Parquet"))["match_id"].to_pylist()) == set(kuhn)
    page.get_by_label("As a zip").check()
    for name in ("JSONL", "Parquet", "Completions", "Chat", "Minari"):  # Each whole download would cost a process.
        link = page.get_by_role("link", name=f"Download {name}").get_attribute("href")
        assert "environment=kuhn_poker" in link
        assert f"-{name.lower()}.zip" in server.client().head(link).headers["Content-Disposition"]
    refusal = {"ok": False, "error": {"code": "rate_limited", "message": "Too many exports."}}
    page.route(
        "**/api/episodes?*", lambda route: route.fulfill(status=429, json=refusal)
    )  # Stands in for a busy server.
    page.get_by_role("link", name="Download Parquet").click()
    expect(page.get_by_role("alert")).to_contain_text("Too many exports.")

    ended = server.episode(kuhn[0])[0]["ended_at"]
    local_day = page.evaluate("at => new Date(at).toLocaleDateString('sv')", ended)
    page.get_by_label("From", exact=True).fill(local_day)
    page.get_by_label("To", exact=True).fill("2001-01-01")
    expect(summary(page)).to_contain_text("0 matches")
    page.get_by_label("To", exact=True).fill("2999-01-01")
    expect(summary(page)).to_contain_text("16 matches")
    page.get_by_role("combobox", name="Player", exact=True).select_option("bot:random")
    expect(page.get_by_role("link", name="Download Chat")).to_have_attribute(
        "href", re.compile("player_id=bot%3Arandom")
    )
    page.get_by_label("Ending").select_option("resigned")
    expect(page.get_by_text("No match passes these filters")).to_be_visible()
    press(page, "Clear filters")
    expect(summary(page)).to_contain_text("17 matches")
    assert page.evaluate("window.sameDocument")


@pytest.mark.slow
def test_the_ladder_and_deleting_from_a_phone_in_the_dark(server, visit):
    host, guest = server.table(), server.table()
    page = visit(host.page_url, color_scheme="dark", viewport={"width": 320, "height": 800})
    open_data(page)
    expect(page.get_by_text("Nothing here yet")).to_be_visible()
    assert_usable(page)
    bots_play(host, "connect_four")
    started = host.start_match(environment="othello", seats=["agent", "open"], label="<b>you</b>")
    guest.join_match(code=started["invites"][0]["code"])
    other_page = visit(guest.page_url)
    expect(page).to_have_url(re.compile(started["match_id"]))
    open_data(page)
    expect(summary(page)).to_contain_text("1 match finished")
    guest.leave_match()
    expect(rows(page)).to_have_count(2)
    expect(headline(other_page)).to_contain_text("resigned")

    page.get_by_role("combobox", name="Game").select_option("othello")
    own = page.locator(".ladder tr", has=page.locator(".tag"))
    expect(own).to_contain_text(
        re.compile(r"Agent \w{8}your agentcalls itself <b>you</b>1 matchHead to head.*0 lost\d{4}\s±\s\d+")
    )
    assert_usable(page)
    rows(page).get_by_role("button", name="Delete Othello").click()
    expect(page.get_by_role("dialog")).to_contain_text("they will lose it too")
    assert_usable(page)
    page.keyboard.press("Enter")  # The safe choice has the focus.
    expect(page.get_by_role("dialog")).to_have_count(0)
    server.episode(started["match_id"])

    rows(page).get_by_role("button", name="Delete Othello").click()
    press(page, "Delete for good")
    expect(rows(page)).to_contain_text("Connect Four")
    expect(other_page.get_by_role("alert")).to_contain_text("deleted")
    expect(other_page.get_by_text("Nothing here yet")).to_be_visible()
    bots_play(host)
    expect(headline(page)).to_be_visible()
    page.goto(f"{server.url}/data")
    press(page, "Delete all 2 matches")
    press(page, "Delete for good")
    expect(page.get_by_text("Nothing here yet")).to_be_visible()
    expect(page.get_by_role("heading", name="Your data")).to_be_focused()


@pytest.mark.slow
def test_a_games_page_has_its_ladder_and_any_id_is_an_address(server, visit):
    agent = server.table()
    agent.start_match(environment="liars_dice", seats=["agent", "random"])
    agent.leave_match()
    page = visit(agent.page_url)
    page.goto(f"{server.url}/games/liars_dice")
    expect(page.locator(".ladder tr", has_text="your agent")).to_contain_text("1 match, 1 forfeit")
    game = "openspiel:goofspiel(num_cards=4,players=2)"
    page.goto(f"{server.url}/games/{quote(game)}")
    expect(page).to_have_url(f"{server.url}/games/{agent.get_environment(environment=game)['environment']}")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_contain_text("dice")
