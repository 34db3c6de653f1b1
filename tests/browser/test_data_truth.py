"""What the data page shows is what its address, its downloads and its deletions hold."""

import re

import pyarrow.parquet
import pytest
from playwright.sync_api import expect

from tests.browser.test_data_page import bots_play, download, rows, summary
from tests.support.browser import press


@pytest.mark.slow
def test_counts_filters_links_and_confirmations(server, visit):
    agent = server.table()
    for _ in range(3):
        bots_play(agent)
    agent.start_match(environment="tic_tac_toe", seats=["agent", "random"], label="<b>me</b>")
    agent.move()
    agent.leave_match()
    page = visit(agent.page_url)
    data = f"{server.url}/data"
    page.goto(f"{data}?environment=chess&until=soon&colour=red&page=9&since=2001-02-03")
    expect(page).to_have_url(f"{data}?since=2001-02-03")
    expect(page.locator("#toast")).to_contain_text("environment=chess or until=soon or colour=red")
    press(page, "Dismiss")

    parquet = page.get_by_role("link", name="Download Parquet")
    expect(page.locator("#about-jsonl")).to_contain_text("4 matches")
    expect(page.locator("#about-parquet")).to_contain_text("3 matches")
    expect(page.locator("#about-parquet .left-out")).to_have_text("Leaves out 1 match that ended as “Resigned”.")
    expect(page.get_by_role("img", name="Latency")).to_have_attribute("aria-label", re.compile("HTTP"))
    expect(page.get_by_role("combobox", name="Player", exact=True)).to_contain_text("Random bot")

    since = page.get_by_label("From", exact=True)
    since.fill("2999-01-01")
    expect(summary(page)).to_contain_text("0 matches")
    since.press("Backspace")
    expect(summary(page)).to_have_text("4 matches finished at this table.")
    expect(page).to_have_url(data)
    bots_play(agent)
    press(page, "Not now")  # The day is half typed, so the page is busy.
    press(page, "Clear filters")

    page.get_by_role("combobox", name="Game").select_option("tic_tac_toe")
    expect(page).to_have_url(f"{data}?environment=tic_tac_toe")
    expect(parquet).to_be_disabled()
    page.reload()
    expect(page.get_by_role("combobox", name="Game")).to_have_value("tic_tac_toe")
    rows(page).get_by_role("link").click()
    expect(page).to_have_url(re.compile("/matches/"))
    page.go_back()
    expect(summary(page)).to_contain_text("1 match finished")

    players = re.compile(r"Tic-tac-toe .*resigned, so Random bot wins.*Your agent \(<b>me</b>\):.*Random bot:")
    for opener in (rows(page).get_by_role("button"), page.get_by_role("button", name="Delete this match")):
        opener.click()
        expect(page.get_by_role("dialog")).to_contain_text(players)
        press(page, "Keep")
    press(page, "Clear filters")
    press(page, "Delete all 5 matches")
    listed = page.get_by_role("dialog").get_by_role("listitem")
    expect(listed).to_contain_text(["wins", players, "wins", "And 2 earlier matches."])

    spared = bots_play(agent)
    expect(page.locator("#notices")).to_contain_text("Your agent has a new match")
    press(page, "Delete for good")
    expect(summary(page)).to_have_text("1 match finished at this table.")
    page.get_by_role("link", name="Open the match").click()
    expect(page).to_have_url(f"{server.url}/matches/{spared}")

    page.go_back()
    old_link = parquet.get_attribute("href")
    page.get_by_text("Has someone else seen it?").click()
    press(page, "Renew the key")
    press(page, "Yes, renew the key")
    expect(parquet).not_to_have_attribute("href", old_link)
    ids = pyarrow.parquet.read_table(download(page, "Parquet"))["match_id"].to_pylist()
    assert set(ids) == {spared}
    expect(page.locator("#about-parquet")).to_contain_text(f"1 match, {len(ids)} moves")
