"""Against figures computed by OpenSpiel 2.0.2 on its own games."""

import json
import pickle
import random
from collections import Counter
from pathlib import Path

import pytest

from arena_server.agents.solving import openspiel_tree
from arena_server.agents.solving.budget import Budget
from arena_server.agents.solving.policy import Policy
from arena_server.agents.solving.solve import solve
from arena_server.engine.information_state import InfoState
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.state import move_of

REFERENCE = json.loads(Path(__file__).with_name("openspiel_reference.json").read_text())


def assert_matches(solution, name):
    report, expected = solution.report, REFERENCE[name]
    for count in ("terminal_histories", "decision_nodes", "infostates"):
        assert report[count] == expected[count]
    assert Counter(map(str, (solution.form.tree.returns[:, 0] + 0.0).tolist())) == expected["terminals_by_return_p0"]
    assert report["value"] == pytest.approx([expected["value_p0"], -expected["value_p0"]], abs=1e-9)
    assert report["nash_conv"] < 1e-9
    assert report["uniform"]["value"] == pytest.approx(expected["uniform_returns"], abs=1e-9)
    assert report["uniform"]["nash_conv"] == pytest.approx(expected["nash_conv_uniform"], abs=1e-9)


def returns_against_random(game, policy, seat, number):
    seed, chooser = chosen_seed(number), random.Random(number)
    position = game.start(seed, 2)
    info_state, total = InfoState.opening(game.meta, position, seat), 0
    while not position.terminal:
        choices = [chooser.choice(mask) if mask else None for mask in position.legal_actions]
        if choices[seat]:
            odds = policy.probabilities(info_state)
            assert list(odds) == position.legal_actions[seat]
            assert sum(odds.values()) == pytest.approx(1)
            choices[seat] = chooser.choices(list(odds), list(odds.values()))[0]
        move = move_of(game.meta, choices)
        position = game.advance(position, move, seed)
        info_state, total = info_state.after(game.meta, move, position), total + position.rewards[seat]
    return total


# Our Liar's dice takes over a minute to walk. Its rules are held to OpenSpiel's in tests/engine/games.
@pytest.mark.parametrize("name", REFERENCE)
@pytest.mark.sweep("goofspiel", "kuhn_poker", "leduc_poker", "rock_paper_scissors")
def test_a_shipped_game_is_solved_and_a_seat_can_play_the_solution(name, solved, load):
    solution = solved(name)
    assert_matches(solution, name)
    pickled = pickle.dumps(Policy.of(solution.form.tree.infostates, solution.strategy.tolist(), 0.0))
    # Liar's dice has 12,288 distinct views with a choice, at 12 bytes each.
    assert len(pickled) < (165_000 if name == "liars_dice" else 100_000)
    game, policy = load(name), pickle.loads(pickled)
    totals = [returns_against_random(game, policy, number % 2, number) for number in range(60)]
    if name == "tic_tac_toe":
        assert min(totals) >= 0
        assert sum(totals) > 40


@pytest.mark.parametrize("name", ["kuhn_poker", "leduc_poker"])
def test_openspiels_own_game_is_solved(name):
    game = openspiel_tree.load(f"openspiel:{name}")
    assert_matches(solve(openspiel_tree.tree_of(game, openspiel_tree.estimated_nodes(game), Budget()), Budget()), name)
