import pytest
from playwright.sync_api import expect

from tests.support.browser import board, click_action, headline, press
from tests.support.server import Server

# Resends an old move until the server refuses it. Then a click is refused too, until the allowance has come back.
USE_UP_MOVES = """async () => {
  const body = JSON.stringify({ action: "0", expected_revision: 0 });
  while ((await fetch("/api/page/person/take_action", { method: "POST", body })).status !== 429);
}"""


@pytest.mark.slow
def test_a_click_that_is_refused_for_its_rate_is_played_later_and_once(visit, tmp_path):
    with Server(tmp_path, "--limit", "calls_per_minute=6") as server:
        page = visit(f"{server.url}/games/tic_tac_toe")
        page.get_by_label("Seat 1").select_option("random")
        press(page, "Start the match")
        headline(page).wait_for()
        statuses = []
        page.on("response", lambda r: '"action":"4"' in (r.request.post_data or "") and statuses.append(r.status))
        board(page).locator('[data-action="4"]:enabled').wait_for()
        page.evaluate(USE_UP_MOVES)
        with page.expect_response(lambda r: r.url.endswith("take_action") and r.ok, timeout=90_000):
            click_action(page, "4")
        expect(board(page).locator("[data-action]:enabled")).to_have_count(7, timeout=90_000)
        assert (set(statuses[:-1]), statuses[-1]) == ({429}, 200)
