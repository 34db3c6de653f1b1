import pytest

from tests.browser.test_accessibility import assert_usable
from tests.support.browser import board


@pytest.mark.slow
def test_the_seers_tiles_are_named_by_what_they_show(visit, server):
    agent = server.table()
    for seed in range(100):
        view = agent.start_match(environment="werewolf", seats=["agent"] + ["open"] * 6, seed=seed)
        if "inspect 1" in view["legal_actions"]:
            break
        agent.cancel_match(match_id=view["match_id"])
    agent.start_match(environment="werewolf", seats=["human"] + ["open"] * 6, seed=seed)
    page = visit(agent.page_url)
    board(page).locator('[data-action="inspect 1"]').wait_for()
    assert_usable(page)
