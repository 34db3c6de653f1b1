import numpy as np
import pyspiel
import pytest

from arena_server.agents.solving import openspiel_tree
from arena_server.agents.solving.budget import Budget
from arena_server.agents.solving.cfr import as_efg_game
from arena_server.agents.solving.policy import Policy
from arena_server.agents.solving.sequence_form import SequenceForm
from arena_server.agents.solving.solve import solve
from tests.support.games import game_source


def test_cfr_reaches_the_target_on_kuhn_poker(solved):
    report = solved("kuhn_poker", only_cfr=True).report
    assert (report["method"], report["converged"]) == ("cfr_plus", True)
    assert 0 < report["nash_conv"] <= 0.001
    assert report["value"][0] == pytest.approx(-1 / 18, abs=0.001)


def test_our_best_response_agrees_with_openspiels_on_any_strategy_of_three_seats():
    game = openspiel_tree.load("openspiel:kuhn_poker(players=3)")
    tree = openspiel_tree.tree_of(game, 1, Budget())
    strategy = tree.normalised(np.random.default_rng(0).random(tree.sequences))
    table = {
        each.key: [(int(action), strategy[each.first_sequence + place]) for place, action in enumerate(each.actions)]
        for each in tree.infostates
    }
    ours = SequenceForm(tree).evaluate(strategy)
    assert ours.nash_conv == pytest.approx(pyspiel.nash_conv(game, table), abs=1e-12)
    theirs = pyspiel.expected_returns(game.new_initial_state(), pyspiel.TabularPolicy(table), -1, True)
    assert ours.returns == pytest.approx(theirs, abs=1e-12)


def test_the_gambit_game_is_the_same_game(solved):
    solution = solved("goofspiel")
    game = as_efg_game(solution.form.tree)
    assert pyspiel.nash_conv(game, pyspiel.UniformRandomPolicy(game)) == pytest.approx(17 / 12)


def test_a_run_with_no_time_left_says_that_it_did_not_converge(solved):
    report = solve(solved("kuhn_poker").form.tree, Budget(seconds=0), only_cfr=True).report
    assert (report["converged"], report["iterations"]) == (False, 0)
    assert report["nash_conv"] == pytest.approx(11 / 12)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e9])
def test_the_linear_program_punishes_a_mistake_at_any_scale(solved, scale):
    """Against "safe" nothing matters. Against "risky", only "punish" wins. "idle" is an equilibrium too."""
    source = game_source(
        {"simultaneous": True},
        legal_actions="return player ? ['safe', 'risky'] : ['idle', 'punish', 'rest'];",
        step=f"""const won = action.join() === 'punish,risky' ? {scale} : 0;
                 return {{ state, rewards: [won, -won], terminal: true }};""",
    )
    solution = solved(source)
    assert solution.report["method"] == "linear_program"
    assert solution.strategy[2:].tolist() == pytest.approx([0, 1, 0, 1, 0])


def test_a_policy_that_needs_memory_is_filed_by_recall(solved):
    source = game_source(
        {"players": 1},
        init="return { n: 0, players: 1, card: random.choice(['a', 'b']) };",
        observe="return { card: state.n ? null : state.card };",
        step="""const terminal = state.n++ === 1;
                return { state, rewards: [+(terminal && action === state.card)], terminal };""",
    )
    solution = solved(source, 1)
    assert solution.report["value"] == [1]
    assert not Policy.of(solution.form.tree.infostates, solution.strategy.tolist(), 0).by_view


def test_the_linear_program_takes_no_small_risk_for_a_large_gain_from_mistakes(solved):
    source = game_source(
        {"simultaneous": True},
        legal_actions="return player ? ['sound', 'blunder'] : ['safe', 'greedy'];",
        step="""const won = { 'greedy,sound': -1, 'greedy,blunder': 1e6 }[action] ?? 0;
                return { state, rewards: [won, -won], terminal: true };""",
    )
    report = solved(source).report
    assert (report["value"], report["nash_conv"]) == ([0, 0], 0)
