"""Policies and bots on the page. A script stands in for the person."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.docs.manual import DOCS, blocks_of
from tests.support.browser import headline, play_action, play_to_the_end, press
from tests.support.exports import run
from tests.support.server import Server


def upload(page, name, source):
    chosen = {"name": name, "mimeType": "text/javascript", "buffer": source.encode()}
    page.get_by_role("region", name="Policies").locator("input[type=file]").set_input_files(chosen)


@pytest.mark.slow
def test_a_person_uploads_a_policy_plays_it_and_finds_their_level(visit, tmp_path):
    with Server(tmp_path) as server:
        page = visit(f"{server.url}/games/kuhn_poker")
        panel = page.get_by_role("region", name="Policies")
        upload(page, "all in.js", "\ufefffunction act(turn) {\r\n  return turn.no.such;\r\n}")
        expect(panel.get_by_role("status")).to_contain_text("at turn 0, in seat 0 of 2, on line 2")
        page.get_by_label("Clock").select_option("300")
        upload(page, "all in.js", "export function act(turn) { return 'bet'; }")
        expect(panel.get_by_role("listitem")).to_contain_text("all_inversion 1yours")
        expect(page.get_by_label("Clock")).to_have_value("300")
        page.get_by_label("Seat 1").select_option(label="Policy all_in")
        press(page, "Start the match")
        expect(page.locator(".seat").last).to_contain_text("Policy all_in")
        for _ in range(2):
            play_action(page, "pass")
        expect(headline(page)).to_have_text("Policy all_in wins")

        page.get_by_role("link", name="Change the seats").click()
        row = page.get_by_role("row", name=re.compile("^. Policy all_in@1"))
        row.get_by_text("Head to head").click()
        expect(row).to_contain_text("1 won, 0 drawn, 0 lost")
        press(page, "Play someone of my level")
        expect(page.locator("#toast")).to_contain_text(
            re.compile(r"Policy all_in@1 has a rating of \d+\. Yours is \d+")
        )
        expect(page.locator(".seat").last).to_contain_text("Policy all_in")

        page.goto(f"{server.url}/games/kuhn_poker")
        press(page, "Withdraw")
        press(page, "Yes, withdraw")
        expect(page.get_by_role("option", name="Policy all_in")).to_have_count(0)


def test_the_levels_are_the_bots_that_can_play(page):
    card = page.locator("article", has_text="Kuhn poker")
    card.get_by_role("button", name="Level").click()
    levels = card.get_by_role("group", name="Levels").get_by_role("button")
    expect(levels).to_have_text(["Random bot", "Easy search bot", "Search bot", "Hard search bot"])
    levels.last.click()
    expect(page.locator(".seat").last).to_contain_text("Hard search bot")


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_from_training_to_people(browser, tmp_path, monkeypatch, capsys):
    """The manual's example, with less training and fewer deals."""
    _, commands, loading = blocks_of(DOCS / "policies.md")
    monkeypatch.chdir(shutil.copytree(DOCS / "examples" / "ppo", tmp_path / "ppo"))
    (tmp_path / "ppo" / "consent.txt").write_text("A script agrees to this.")
    with Server(tmp_path / "data") as server, browser.new_context(reduced_motion="reduce") as context:
        monkeypatch.setenv("ARENA_DATA", str(server.data))
        printed = []
        for line in commands.lines[1:]:
            program, *words = shlex.split(line.replace("50000", "512").replace("--deals 20", "--deals 1 --workers 1"))
            ran = run(*words) if program == "arena" else None
            assert ran is None or ran.status == 0, ran.output
            printed.append(ran.output if ran else subprocess.check_output([sys.executable, *words], text=True))
        assert "codec.json" in printed[1]
        assert re.search(r"policy:ppo +\d+ ± \d+ +2 ", printed[2])

        context.add_init_script("localStorage['moves at once'] = true")
        page = context.new_page()
        page.goto(re.search(r"http://\S+/study/\S+", printed[3])[0])
        for name in ("Agree", "Start"):
            press(page, name)
        play_to_the_end(page)
        assert run("export", "-o", "games.jsonl").status == 0
    capsys.readouterr()
    exec(loading.text, {})
    rows = capsys.readouterr().out.splitlines()
    assert len(rows) > 5
    assert all(re.match(r"ppo policy:ppo@[0-9a-f]{12} ", row) for row in rows)
