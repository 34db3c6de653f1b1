import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import WebMcpAgent, press
from tests.support.games import game_source
from tests.support.server import ARENA, Server

GAME = game_source({"name": "Hopeful", "rules": "Take turns.", "visibility": {"*": "everyone"}})
REASON = "The rules do not say who wins. <b>Add that</b>, and send it again."


@pytest.mark.sweep("postgres")
@pytest.mark.slow
@pytest.mark.timeout(600)  # The full checks run twice, at low priority.
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_the_page_follows_the_operators_review(kind, request, visit, tmp_path):
    database = ["--database", request.getfixturevalue("postgres").new_database()] if kind == "postgres" else []

    def gallery(*words):
        subprocess.run([ARENA, "gallery", *words, "--data", tmp_path, *database], check=True, capture_output=True)

    def submit():
        press(page, "Publish…")
        page.get_by_role("button", name="Confirm and send for review").click(timeout=120_000)  # After the checks.
        expect(notice).to_contain_text("waits for the operator")

    with Server(tmp_path, *database, shared=True) as server:
        page, stranger = visit(server.url), visit(server.url)
        agent, notice = WebMcpAgent(page), page.get_by_role("region", name="Review", exact=True)
        game = agent.create_environment(source=GAME)["environment"]
        submit()
        expect(page.get_by_role("button", name="Publish…")).to_have_count(0)
        proof = f"/api/proofs/games/{game}"
        assert server.client().get(proof).status_code == 404

        page.get_by_role("link", name="Games", exact=True).click()
        expect(page.locator(".game-card", has_text="Hopeful")).to_contain_text("waiting for the operator")
        gallery("refuse", game, "--reason", REASON)
        expect(page.locator(".game-card", has_text="Hopeful")).to_contain_text("refused by the operator")
        page.get_by_role("link", name="Hopeful").click()
        expect(notice).to_contain_text(REASON)

        agent.update_environment(expected_revision=1, source=GAME.replace("Take turns.", "Nobody wins."))
        submit()
        press(page, "Take it back")
        press(page, "Yes, take it back")
        expect(notice).to_have_count(0)
        submit()
        expect(stranger.get_by_role("link", name="Hopeful")).to_have_count(0)
        gallery("accept", f"{game}@2")
        expect(page.get_by_label("Link to this game")).to_be_visible()
        expect(notice).to_have_count(0)
        expect(stranger.get_by_role("link", name="Hopeful")).to_be_visible()
        assert server.client().get(proof).status_code == 200
