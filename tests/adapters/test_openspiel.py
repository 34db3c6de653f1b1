import math
import pickle
import random

import pyspiel
import pytest
from open_spiel.python.algorithms import minimax

from arena_server.adapters import ArenaError, openspiel_game
from tests.adapters.support import NUMBERED
from tests.support.games import game_source

Kind = pyspiel.GameType


@pytest.fixture
def written(tmp_path):
    def write(*arguments, **bodies):
        path = tmp_path / "a game (1), odd=name.js"
        path.write_text(game_source(*arguments, **bodies))
        return path

    return write


def play(state, choose):
    while not state.is_terminal():
        state.apply_action(choose(state.legal_actions()))
    return state


@pytest.mark.parametrize("name", NUMBERED)
@pytest.mark.sweep("goofspiel", "kuhn_poker")
def test_a_shipped_game_passes_openspiels_own_test(name):
    pyspiel.random_sim_test(openspiel_game(name), num_sims=1, serialize=True, verbose=False)


def test_openspiels_cfr_finds_the_value_of_kuhn_poker():
    game = openspiel_game("kuhn_poker")
    assert pyspiel.nash_conv(game, pyspiel.UniformRandomPolicy(game)) == pytest.approx(11 / 12, abs=1e-9)
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(100):
        solver.evaluate_and_update_policy()
    policy = solver.tabular_average_policy()
    assert len(policy.policy_table()) == 12
    assert pyspiel.exploitability(game, policy) < 0.002
    assert pyspiel.expected_returns(game.new_initial_state(), policy, -1, True)[0] == pytest.approx(-1 / 18, abs=0.001)


def test_a_small_game_has_exact_bounds_and_a_scored_one_has_none():
    leduc, fireworks = openspiel_game("leduc_poker"), openspiel_game("fireworks")
    assert (leduc.min_utility(), leduc.max_utility(), leduc.get_type().utility) == (-13, 13, Kind.Utility.ZERO_SUM)
    assert (fireworks.max_utility(), fireworks.get_type().utility) == (math.inf, Kind.Utility.GENERAL_SUM)


def test_openspiels_alpha_beta_takes_a_win():
    game = openspiel_game("tic_tac_toe")
    state = game.new_initial_state()
    for square in (0, 3, 1, 4):
        state.apply_action(square)
    assert minimax.alpha_beta_search(game, state) == (1, 2)


def test_a_held_choice_is_known_only_to_its_seat():
    opening = openspiel_game("rock_paper_scissors").new_initial_state()
    states = [opening.child(action) for action in opening.legal_actions()]
    assert [len({state.information_state_string(seat) for state in states}) for seat in (0, 1)] == [3, 1]


def test_a_seat_recalls_what_its_observation_forgets(written):
    opening = openspiel_game(written(), guess=False).new_initial_state()
    first, second = (opening.child(action).child(0) for action in (0, 1))
    assert first.observation_string(0) == second.observation_string(0)
    assert first.information_state_string(0) != second.information_state_string(0)
    assert first.information_state_string(1) == second.information_state_string(1)


def test_a_wide_draw_is_narrowed_with_exact_odds(written):
    game = openspiel_game(written(init="return { n: 0, players: 2, drawn: random.int(301) };"), guess=False)
    odds, waiting = {}, [(game.new_initial_state(), 1.0)]
    while waiting:
        state, chance = waiting.pop()
        if state.is_chance_node():
            waiting += [(state.child(outcome), chance * share) for outcome, share in state.chance_outcomes()]
        else:
            odds[str(state)] = chance
    assert list(odds.values()) == pytest.approx([1 / 301] * 301)


def test_the_seed_argument_becomes_chance(written):
    game = openspiel_game(written(init="return { n: 0, players: 2, card: seed % 50 };"))
    endings = {str(play(game.new_initial_state(), random.Random(number).choice)) for number in range(8)}
    assert len(endings) > 4


def test_rewards_in_mid_game_truncation_and_three_seats_at_once(written):
    path = written(
        {"players": [2, 3], "simultaneous": True, "max_steps": 2},
        legal_actions="return player === state.n ? [] : ['a', 'b'];",
        step="state.n++; return { state, rewards: action.map((a) => (a ? random.int(2) : 0)), terminal: false };",
    )
    game = openspiel_game(path, players=3)
    pyspiel.random_sim_test(game, num_sims=5, serialize=True, verbose=False)
    assert play(game.new_initial_state(), max).returns() == [1, 1, 2]


def test_a_guess_that_play_refutes_is_an_error_and_can_be_switched_off(written):
    path = written(
        init="return { n: 0, players: 2, past: '' };",
        step="""state.past += action; const won = state.past === 'b'.repeat(20) ? 9 : action === 'a' ? 1 : -1;
                const terminal = ++state.n === 20;
                return { state, rewards: terminal ? [won, -won] : [0, 0], terminal };""",
    )
    with pytest.raises(ArenaError, match=r"returns from -1 to 1.*guess=False"):
        play(openspiel_game(path).new_initial_state(), max)
    assert play(openspiel_game(path, guess=False).new_initial_state(), max).returns() == [9, -9]


def test_games_and_states_survive_pickling_and_load_by_name():
    game = pickle.loads(pickle.dumps(openspiel_game("kuhn_poker")))
    state = pyspiel.load_game(str(game)).new_initial_state().child(2).child(0).child(1)
    copy = pickle.loads(pickle.dumps(state))
    assert (copy.history(), copy.information_state_string(1)) == ([2, 0, 1], state.information_state_string(1))
    assert copy.child(1).returns() == [2, -2]


def test_bad_input_is_refused():
    state = openspiel_game("tic_tac_toe").new_initial_state().child(4)
    with pytest.raises(ArenaError, match="not among"):
        state.apply_action(4)
    assert state.history() == [4]
    for name, players, words in [("kuhn_poker", 3, "takes 2"), ("kuhn_poker", 0, "from 1"), (7, None, "a path")]:
        with pytest.raises(ArenaError, match=words):
            openspiel_game(name, players=players)
