"""Gymnasium's own vector of `gym_env`s is the definition."""

from contextlib import closing
from functools import partial

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from arena_server.adapters import ArenaError, gym_env, gym_vector_env, sb3_vec_env
from tests.support.games import game_source

COUNT = 3
# Seat 0 may end it before seat 1 has moved, every step pays, and a long match is cut short.
ABRUPT = game_source(
    {"max_steps": 5},
    step="state.n++; return { state, rewards: [1, state.n], terminal: action === 'a' && random.int(2) === 0 };",
)


def first_legal(observations, _info=None):
    return observations["action_mask"].argmax(axis=-1)


def same(ours, theirs):
    return all(np.array_equal(ours[key], theirs[key]) and ours[key].dtype == theirs[key].dtype for key in theirs)


@pytest.mark.sweep("simultaneous", "abrupt, a function")
@pytest.mark.filterwarnings("ignore:.*the turn repeats")
@pytest.mark.parametrize(
    ("game", "opponent", "on_illegal"),
    [
        ("card_duel", "random", "raise"),
        ("goofspiel", "random", -1),
        ("goofspiel", first_legal, "repeat"),
        (ABRUPT, "random", "repeat"),
        (ABRUPT, first_legal, "raise"),
    ],
    ids=["duel", "simultaneous", "simultaneous, a function", "abrupt", "abrupt, a function"],
)
def test_each_row_plays_as_a_gym_env_of_its_own(tmp_path, game, opponent, on_illegal):
    if game is ABRUPT:
        (game := tmp_path / "abrupt.js").write_text(ABRUPT)
    chance, endings = np.random.default_rng(0), 0
    with closing(gym_vector_env(game, COUNT, opponent, None, on_illegal=on_illegal)) as ours:
        single = partial(gym_env, game, opponent, None, codec=ours.codec, on_illegal=on_illegal)
        with closing(SyncVectorEnv([single] * COUNT, autoreset_mode=AutoresetMode.SAME_STEP)) as theirs:
            (seen, _), (expected, _) = ours.reset(seed=5), theirs.reset(seed=5)
            assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
            for _ in range(70):
                assert same(seen, expected)
                strays = 0 if on_illegal == "raise" else 0.2
                actions = (chance.random(seen["action_mask"].shape) * (1 + strays) + seen["action_mask"]).argmax(1)
                (seen, *results, info), (expected, *wanted, their_info) = ours.step(actions), theirs.step(actions)
                assert np.array_equal(results, wanted)
                assert np.array_equal(info["seat"], their_info["seat"])
                for row in np.flatnonzero(their_info.get("_final_obs", ())):
                    assert same(info["final_obs"][row], their_info["final_obs"][row])
                    endings += 1
    assert endings >= COUNT


def test_gymnasiums_wrappers_count_its_episodes():
    with closing(RecordEpisodeStatistics(gym_vector_env("kuhn_poker", 8))) as env:
        seen, _ = env.reset(seed=0)
        _, rewards, ended, _, info = env.step(seen["action_mask"].argmax(axis=1))
    assert ended.any()
    assert np.array_equal(info["episode"]["r"][ended], rewards[ended])


def test_what_it_cannot_do_is_refused_with_the_cause():
    with pytest.raises(ArenaError, match="put several of gym_env"):
        gym_vector_env("kuhn_poker", 2, "mcts")
    with closing(gym_vector_env("tic_tac_toe", 2, lambda seen: [4] * len(seen["observation"]))) as env:
        env.reset()
        with pytest.raises(ArenaError, match="2 integers from 0 to 8"):
            env.step([9, 0])
        with pytest.raises(ArenaError, match="The opponent chose '4'"):
            env.step([4, 0])
        with pytest.raises(ArenaError, match="Call reset"):
            env.step([1, 1])


@pytest.mark.slow
def test_maskable_ppo_learns_from_it():
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import VecMonitor

    with closing(VecMonitor(sb3_vec_env("tic_tac_toe", 64))) as env:
        model = MaskablePPO("MultiInputPolicy", env, n_steps=16, batch_size=256, learning_rate=3e-3, seed=0)
        before, _ = evaluate_policy(model, env, 512, deterministic=False)
        after, _ = evaluate_policy(model.learn(8192), env, 512)
    assert after > max(before + 0.2, 0.6)
