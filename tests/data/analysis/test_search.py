from collections import defaultdict

import pytest

from tests.support.exports import rows_of
from tests.support.games import SECRET_GAME, game_source

# Each seat may take a sure 1, or guess a coin that nobody sees for 1 or -5. So a guess costs 3 even when it wins.
GAMBLE = game_source(
    init="return { n: 0, coins: [random.int(2), random.int(2)] };",
    legal_actions="return state.n === player ? ['sure', '0', '1'] : [];",
    step="""const rewards = [0, 0];
            rewards[state.n] = action === 'sure' || Number(action) === state.coins[state.n] ? 1 : -5;
            return { state, rewards, terminal: ++state.n === 2 };""",
)
# Free text cannot be listed, so this cannot be solved. A bid pays a tenth of itself.
BIDS = game_source(
    {"visibility": {"*": "everyone"}},
    legal_actions="return state.n === player ? ['bid'] : [];",
    action_inputs="return { bid: { type: 'number', minimum: 0, maximum: 100 } };",
    step="const rewards = [0, 0]; rewards[state.n] = input / 10; return { state, rewards, terminal: ++state.n === 2 };",
)


def test_search_does_not_see_whether_a_gamble_would_win(played, analyze):
    path, found = played(GAMBLE, 20), defaultdict(set)
    report = analyze(path, "--search", "--json")
    for step, row in zip((row for row in rows_of(path) if row["type"] == "step"), report["decisions"], strict=True):
        if step["seat"] == 0:
            found[step["action"]].add((row["regret"], row["blunder"], row["best_action"], step["reward"]))
    assert found.pop("sure") == {(0, False, "sure", 1)}
    for lost, won in map(sorted, found.values()):
        assert (lost[:3], lost[3], won[3]) == (won[:3], -5, 1)
        assert won[:3] == (pytest.approx(3, abs=1), True, "sure")
    (player,) = report["players"]
    assert (report["method"], player["exploitability"], player["coverage"]) == ("search", None, None)


@pytest.mark.slow
def test_a_game_that_cannot_be_solved_is_estimated_from_a_sample_and_says_so(played, analyze):
    path = played(BIDS, 5)
    report = analyze(path, "--sample", 6, "--simulations", 4, "--json")
    assert (report["method"], report["players"][0]["unjudged"]) == ("search", {"not_sampled": 4})
    judged = [row for row in report["decisions"] if row["regret"] is not None]
    assert [row["regret"] for row in judged] == pytest.approx([(r["best_input"] - r["input"]) / 10 for r in judged])
    assert any(row["regret"] for row in judged)
    text = analyze(path, "--sample", 1, "--simulations", 1)
    assert all(words in text for words in ("ESTIMATE", "cannot be solved", "Not judged: 9 outside --sample"))


@pytest.mark.slow
def test_a_game_that_hides_too_much_gets_no_numbers(played, analyze):
    assert "Search cannot judge it either" in analyze(played(SECRET_GAME, 1), status=2)


@pytest.mark.slow
@pytest.mark.sweep("card_duel")
@pytest.mark.parametrize("game", ["card_duel", "haggle", "holdem", "werewolf", "openspiel:connect_four"])
def test_large_games_are_estimated(played, analyze, game):
    report = analyze(played(game, 1), "--sample", 3, "--simulations", 2, "--json")
    assert (report["method"], report["players"][0]["judged"]) == ("search", min(3, len(report["decisions"])))
