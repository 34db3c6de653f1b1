"""Workers, forks, pickles and vector environments."""

import gc
import multiprocessing
import pickle
import subprocess
import sys
from functools import partial

import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

from arena_server.adapters import aec_env, codec, gym_env, parallel_env
from tests.adapters.support import showing, started
from tests.support.processes import is_running


@pytest.mark.parametrize("make", [aec_env, parallel_env, gym_env])
def test_the_worker_ends_on_close_and_on_collection(make):
    env = started(make("kuhn_poker"))
    first = env._loaded.worker._running.worker.pid
    env.close()
    env.close()
    second = started(env, seed=1)._loaded.worker._running.worker.pid  # The first deal is remembered.
    assert (is_running(first), is_running(second)) == (False, True)
    del env
    gc.collect()
    assert not is_running(second)


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_fork_or_a_pickle_plays_on_without_touching_the_originals_worker():
    env = started(gym_env("fireworks"))
    pid = env._loaded.worker._running.worker.pid
    copy = pickle.loads(pickle.dumps(env))
    child = multiprocessing.get_context("fork").Process(target=lambda: (env.step(0), env.close()))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert data_equivalence(env.step(0), copy.step(0), exact=True)
    assert env._loaded.worker._running.worker.pid == pid


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_vector_environments_in_processes_agree_with_one_in_this(context):
    makers = [partial(gym_env, "leduc_poker", seat=None, codec=codec("leduc_poker"))] * 2
    runs = []
    for envs in (AsyncVectorEnv(makers, context=context), SyncVectorEnv(makers)):
        runs.append([envs.reset(seed=3), *(envs.step([1, 1]) for _ in range(12)), envs.call("action_masks")])
        envs.close()
    assert data_equivalence(*runs, exact=True)
    assert any(step[1].any() for step in runs[0][1:-1])


@pytest.mark.parametrize("values", [[{"n": 1}, {"n": 0.5}, {"n": None}, {"n": {}}], [1, 0.5, None, {"n": 1}]])
def test_a_vector_environment_leaves_raw_observations_as_they_are(file, values):
    make = partial(gym_env, file(showing(*values)))
    envs, alone = SyncVectorEnv([make] * 2), make()
    for seed in range(12):
        expected = [alone.reset(seed=seed + offset)[1]["observation"] for offset in range(2)]
        assert list(envs.reset(seed=seed)[1]["observation"]) == expected
        assert all(value in values for value in expected)


def test_importing_the_package_imports_no_library_of_environments():
    script = "import sys, arena_server.adapters; print({'gymnasium', 'pettingzoo', 'pyspiel'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
