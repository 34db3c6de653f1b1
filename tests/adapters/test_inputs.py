"""The solver and the numeric environments list small inputs, and refuse others."""

import pytest
from pettingzoo.test import api_test

from arena_server.adapters import ArenaError, aec_env, codec, gym_env, openspiel_game, vector_env
from tests.support.exports import run
from tests.support.games import FAIR, HIDE_AND_SEEK

IDS = [f"{verb} := {number}" for verb in ("hide", "seek") for number in (1, 2, 4)]


@pytest.fixture
def small(tmp_path):
    (path := tmp_path / "small.js").write_text(HIDE_AND_SEEK)
    return path


def test_each_accepted_input_is_an_action(small):
    assert list(codec(small).actions) == IDS
    api_test(aec_env(small))
    state = openspiel_game(small).new_initial_state()
    for action in ("hide := 4", "seek := 4"):
        state.apply_action(IDS.index(action))
    assert state.returns() == [-4, 4]


@pytest.mark.parametrize("opponent", ["random", "cfr"])
def test_a_gymnasium_opponent_plays_inputs(small, opponent):
    env, rewards = gym_env(small, opponent=opponent, seat=0), set()
    for seed in range(30):
        env.reset(seed=seed)
        rewards.add(env.step(IDS.index("hide := 2"))[1])
    assert rewards == {0, -2}


def test_the_solver_finds_the_known_value(small):
    assert run("solve", small, "--json").json["value"] == pytest.approx([-4 / 7, 4 / 7])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (FAIR, '"raise", whose input has more than 1000 values'),
        (FAIR.replace("20000", "105"), '"shout", whose input has text or a range of numbers in it'),
    ],
    ids=["amounts", "text"],
)
def test_other_inputs_are_refused_with_the_reason(tmp_path, source, reason):
    (path := tmp_path / "fair.js").write_text(source)
    for make in (codec, aec_env, gym_env, openspiel_game, lambda game: vector_env(game, 2)):
        with pytest.raises(ArenaError) as raised:
            make(path)
        assert (raised.value.code, reason in raised.value.message) == ("invalid_arguments", True)
    assert reason in " ".join(run("solve", path).output.split())
