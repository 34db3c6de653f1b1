import os
import pickle
import signal
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pytest

from arena_server.adapters import ArenaError, aec_env, vector_env
from tests.support.games import DATA, game_source
from tests.support.misbehaving import OPENING, RARE, STEP, misbehaving_source

COUNT = 4


def at_random(turns, chance):
    return (chance.random(turns.action_mask.shape) + turns.action_mask).argmax(axis=1)


@pytest.fixture
def game_file(tmp_path):
    def write(**parts):
        (tmp_path / "game.js").write_text(game_source(**parts))
        return tmp_path / "game.js"

    return write


@pytest.mark.sweep("card_duel-auto", "leduc_poker-quickjs", "hide_and_seek-auto")
@pytest.mark.parametrize(
    ("game", "engine"),
    [
        ("leduc_poker", "quickjs"),
        ("goofspiel", "quickjs"),
        ("tic_tac_toe", "v8"),
        (None, "quickjs"),
        ("fireworks", "quickjs"),
        ("card_duel", "auto"),
        (DATA / "hide_and_seek.js", "auto"),
    ],
    ids=lambda value: getattr(value, "stem", value),
)
def test_each_row_plays_as_an_environment_of_its_own(game_file, game, engine):
    game = game or game_file(meta={"max_steps": 3, "actions": ["a", "b"]})
    compare_with_single_environments(game, engine, 130 if game == "card_duel" else 40)


@pytest.mark.parametrize(
    "name", ["shared rows", "a view writes to the state", "a view counts", "a step writes to a constant", "undefined"]
)
@pytest.mark.sweep("shared rows", "a step writes to a constant")
def test_a_game_that_needs_its_calls_kept_apart_plays_alike_with_a_full_cache(tmp_path, name):
    (tmp_path / "game.js").write_text(misbehaving_source(name))
    with patch.dict("arena_server.engine.sandbox.worker._LIMITS", cachedChars=0):
        compare_with_single_environments(tmp_path / "game.js", "quickjs", 120)


def test_a_step_that_changes_a_built_in_is_not_taken_twice_on_v8(tmp_path):
    step = STEP % (f"if ({RARE}) Array.prototype.kept = 1", "[].kept ?? state.n")
    (tmp_path / "game.js").write_text(game_source(init=f"return {OPENING};", observe="return state;", step=step))
    compare_with_single_environments(tmp_path / "game.js", "v8", 120)


def test_the_engine_encodes_every_kind_of_value_as_python_does(game_file):
    values = """[null, true, false, 0, -3, 0.1, 2 ** 40 + 1, '', 'é😀', [], [[], [null, 'a']], {},
        { '😀': 1, '\\uffff': [2], 10: 'x', 9: {} }, `t${random.int(1e6)}`]"""
    step = f"""state.n++; state.shown = [random.choice({values}), random.int(5), random.choice(['no', 'yes'])];
        return {{ state, rewards: [0, 0], terminal: state.n === 4 }};"""
    compare_with_single_environments(game_file(step=step, observe="return state;"), "quickjs", 60)


def compare_with_single_environments(game, engine, steps):
    chance, endings = np.random.default_rng(0), 0
    with ExitStack() as opened:
        vector = opened.enter_context(vector_env(game, COUNT, engine=engine))
        singles = [opened.enter_context(aec_env(game, codec=vector.codec)) for _ in range(COUNT)]
        turns = vector.reset(seed=3)
        for row, single in enumerate(singles):
            single.reset(seed=f"3/{row}")
        for _ in range(steps):
            actions = at_random(turns, chance)
            before, turns = turns, vector.step(actions)
            for row, single in enumerate(singles):
                seen = single.last()[0]
                assert single.agent_selection == f"player_{before.seat[row]}"
                assert np.array_equal(seen["observation"], before.observation[row])
                assert np.array_equal(seen["action_mask"], before.action_mask[row])
                single.step(actions[row])
                assert list(single.rewards.values()) == turns.rewards[row].tolist()
                ending = (single.terminations["player_0"], single.truncations["player_0"])
                assert ending == (turns.terminated[row], turns.truncated[row])
                assert any(ending) == (row in turns.final_observation)
                if any(ending):
                    finals = [single.observe(agent)["observation"] for agent in single.possible_agents]
                    assert np.array_equal(finals, turns.final_observation[row])
                    single.reset()
                    endings += 1
    assert endings >= COUNT


def test_a_step_is_one_request_and_the_new_deals_are_another():
    with vector_env("rock_paper_scissors", COUNT) as env:
        turns, worker = env.reset(), env._matches._worker
        for _ in range(8):
            with patch.object(worker, "run", wraps=worker.run) as run:
                turns = env.step(turns.action_mask.argmax(axis=1))
            assert run.call_count == 1 + turns.terminated.any()
        assert turns.terminated.all()


def test_the_matches_survive_a_pickle_and_a_killed_worker():
    def play_on(env, turns):
        chance = np.random.default_rng(0)
        return [repr(turns := env.step(at_random(turns, chance))) for _ in range(30)], turns

    with vector_env("oh_hell", COUNT, players=3) as env:
        _, turns = play_on(env, env.reset(seed=1))
        with pickle.loads(pickle.dumps(env)) as copy:
            os.kill(env._matches._worker._running.worker.pid, signal.SIGKILL)
            assert play_on(env, turns)[0] == play_on(copy, turns)[0]


def test_states_may_together_exceed_one_calls_memory_and_replies_come_in_parts(game_file):
    with vector_env(game_file(), 2) as small:
        codec = small.codec
    game = game_file(init="return { n: 3, players: 2, seed, filler: 'x'.repeat(160000).toUpperCase() };")
    with (
        vector_env(game, 512, codec=codec) as env,
        patch("arena_server.adapters.engine_matches._NUMBERS_PER_CALL", 999),
    ):
        assert env.reset().seat.tolist() == [1] * 512
        assert env.step([0] * 512).terminated.all()


def test_a_step_that_fails_changes_nothing(game_file):
    step = """if (state.n === 1 && action === 'c') throw new Error('no c');
        state.n++; return { state, rewards: [1, 0], terminal: state.n === 2 };"""
    parts = {"meta": {"actions": ["a", "b", "c"]}, "step": step}
    with vector_env(game_file(**parts), 2) as sound:
        codec = sound.codec
    offers_c = "return state.n === player ? (state.n ? ['a', 'c'] : ['a']) : [];"
    with vector_env(game_file(**parts, legal_actions=offers_c), 2, codec=codec) as env:
        env.reset()
        for actions, said in (([0, 1], "not legal in row 1"), ([0], "2 integers"), ([0.0, 0.0], "2 integers")):
            with pytest.raises(ArenaError, match=said):
                env.step(actions)
        assert env.step([0, 0]).seat.tolist() == [1, 1]
        with pytest.raises(ArenaError, match=r"step \(line 5\) threw Error: no c"):
            env.step([0, 2])
        assert env.step([0, 0]).terminated.all()


def test_an_observation_that_does_not_fit_changes_nothing(game_file):
    with vector_env(game_file(), 2) as sound:
        codec = sound.codec
    step = "state.n = action === 'b' ? 2.1 : state.n + 1; return { state, rewards: [1, 0], terminal: false };"
    legal_actions = "return Math.floor(state.n) % 2 === player ? ['a', 'b'] : [];"
    with vector_env(game_file(step=step, legal_actions=legal_actions), 2, codec=codec) as env:
        env.reset()
        with pytest.raises(ArenaError, match=r"observation\.n is 2\.1"):
            env.step([0, 1])
        assert env.step([0, 0]).seat.tolist() == [1, 1]


def test_what_is_handed_out_can_be_changed_freely():
    with vector_env("kuhn_poker", COUNT) as env:

        def played(*, spoiling):
            turns, seen = env.reset(seed=1), []
            for _ in range(8):
                actions = turns.action_mask.argmax(axis=1)
                seen.append(repr(turns))
                for array in (*turns[:-1], *turns.final_observation.values()) if spoiling else ():
                    array.fill(0)
                turns = env.step(actions)
            return seen

        assert played(spoiling=True) == played(spoiling=False)
