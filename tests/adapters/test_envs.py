import random

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from arena_server.adapters import ArenaError, aec_env, codec, gym_env, parallel_env
from tests.adapters.support import PAYDAY, SEALED, started

pytestmark = pytest.mark.usefixtures("one_worker")


def test_aec_rewards_from_others_moves_are_each_reported_once(file):
    env, reported = started(aec_env(file(PAYDAY), 3)), []
    for agent in env.agent_iter():
        _, reward, terminated, truncated, _ = env.last()
        reported.append((agent[-1], reward, terminated, truncated))
        env.step(None if terminated else 0)
    playing = [("0", 0), ("1", 2), ("2", 33), ("0", 111)]
    ended = [("0", 1000), ("1", 2220), ("2", 3300)]
    assert reported == [(*one, False, False) for one in playing] + [(*one, True, False) for one in ended]


def test_a_parallel_step_ignores_the_seats_that_have_no_move(file):
    env = parallel_env(file(PAYDAY), 3)
    observations, _ = env.reset()
    assert [seen["action_mask"].tolist() for seen in observations.values()] == [[1, 0], [0, 0], [0, 0]]
    assert env.step({"player_0": 0})[1] == {"player_0": 1, "player_1": 2, "player_2": 3}
    assert env.step({"player_0": None, "player_1": "b", "player_2": 1})[1]["player_2"] == 30
    assert env.action_masks()["player_2"].tolist() == [True, True]
    with pytest.raises(ArenaError, match="no action for player_2"):
        env.step({"player_0": 0})


def test_a_gym_step_pays_all_up_to_the_next_decision_and_the_first_pays_what_came_before(file):
    env = started(gym_env(file(PAYDAY), seat=1))
    assert [env.step(0)[1:4] for _ in range(2)] == [(222, False, False), (2000, True, False)]
    with pytest.raises(ArenaError, match="Call reset"):
        env.step(0)


def test_a_gym_seat_whose_turn_never_comes_still_gets_its_reward(file):
    env = gym_env(file(PAYDAY), seat=7, players=8)
    observation, info = env.reset()
    assert (observation["action_mask"].tolist(), info["legal_actions"]) == ([1, 1], [])
    assert env.action_masks().all()
    observation, *outcome, _ = env.step(1)
    assert (outcome, observation["action_mask"].any()) == ([8888, True, False], False)


@pytest.mark.parametrize(("max_steps", "ending"), [(3, (False, True)), (4, (True, False))])
def test_max_steps_truncates_unless_the_game_ends_there(file, max_steps, ending):
    path = file(PAYDAY.replace('"players"', f'"max_steps": {max_steps}, "players"', 1))
    aec, parallel, gym = (started(make(path, players=1)) for make in (aec_env, parallel_env, gym_env))
    for _ in range(max_steps):
        aec.step(0)
        _, _, terminations, truncations, _ = parallel.step({"player_0": 0})
        observation, _, *gym_ending, _ = gym.step(0)
    assert aec.last()[2:4] == (terminations["player_0"], truncations["player_0"]) == tuple(gym_ending) == ending
    assert observation["action_mask"].any() == ending[1]  # A learner bootstraps over it.
    assert parallel.agents == []


def test_a_held_choice_shows_nowhere(file):
    def everything(env):
        seen = {agent: env.observe(agent) for agent in env.agents}
        return [seen, env.last(), env.infos, env.rewards, env.agent_selection, env.action_masks(), env.render()]

    one, other = (started(aec_env(file(SEALED), 3, render_mode="ansi")) for _ in range(2))
    before = one.observe("player_2")
    one.step("a")
    other.step("b")
    assert data_equivalence(everything(one), everything(other), exact=True)
    assert data_equivalence(one.observe("player_2"), before, exact=True)
    assert not one.observe("player_0")["action_mask"].any()
    other.step("a")
    assert other.infos["player_1"]["observation"]["picks"] == ["b", None, "a"]


def test_an_opponent_sees_its_own_seat_and_not_the_learners_choice(file):
    shown = []
    env = gym_env(file(SEALED), lambda *view: shown.append(view) or 0)
    for action in "ab":
        secret = env.reset(seed=1)[1]["observation"]["secret"]
        env.step(action)
    assert data_equivalence(*shown, exact=True)
    assert (shown[0][1]["seat"], shown[0][1]["observation"]["secret"] == secret) == (1, False)


def test_a_seat_is_shown_the_same_whatever_card_the_other_holds():
    env, shown = started(aec_env("kuhn_poker")), {}
    for _ in range(40):
        env.reset()
        env.step("bet")
        mine, theirs = (env.infos[agent]["observation"]["card"] for agent in env.agents)
        everything = repr([env.observe("player_0"), env.infos["player_0"], env.rewards])
        shown.setdefault(mine, {})[theirs] = everything
    assert [(len(views), len(set(views.values()))) for views in shown.values()] == [(2, 1)] * 3


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("opponent", ["random", "mcts:easy", "cfr"])
@pytest.mark.sweep("random-0", "random-1")
def test_a_seed_gives_the_match_that_the_server_plays(server, opponent, seat):
    table, env, chooser = server.table(), gym_env("kuhn_poker", opponent, seat=seat), random.Random(0)
    seats = [opponent, "agent"] if seat else ["agent", opponent]
    aec, parallel = aec_env("kuhn_poker"), parallel_env("kuhn_poker")
    for seed in range(8):
        view = table.start_match(environment="kuhn_poker", seats=seats, seed=seed)
        view, (_, info), total = table.wait_for_turn(), env.reset(seed=seed), 0
        for infos in (started(aec, seed).infos, parallel.reset(seed=seed)[1]):
            assert infos[f"player_{seat}"]["observation"]["card"] == view["observation"]["card"]
        while not view["done"]:
            assert (info["observation"], info["legal_actions"]) == (view["observation"], view["legal_actions"])
            action = chooser.choice(view["legal_actions"])
            table.move(action)
            view = table.wait_for_turn()
            _, reward, _, _, info = env.step(action)
            total += reward
        assert (info["observation"], total) == (view["observation"], view["returns"][seat])


def test_one_seed_fixes_the_later_deals_and_they_differ(file):
    def deals(seed):
        env = started(parallel_env(file(SEALED)), seed)
        return [env.reset()[1]["player_0"]["observation"]["secret"] for _ in range(5)]

    assert deals(1) == deals(1) != deals(2)
    assert len(set(deals(1))) == 5
    assert deals(None) != deals(None)


def test_by_default_an_illegal_aec_action_raises_and_changes_nothing(file):
    env = started(aec_env(file(PAYDAY)))
    with pytest.raises(ArenaError, match=r'"b" is not legal for seat 0.*action_mask: "a"') as error:
        env.step(1)
    env.step(np.array(0))
    assert (error.value.code, env.rewards) == ("illegal_action", {"player_0": 1, "player_1": 2})


def test_an_illegal_gym_action_plays_nothing_warns_once_and_cannot_loop_for_ever(file):
    env = gym_env(file(PAYDAY))
    before, _ = env.reset()
    with pytest.warns(UserWarning, match="the turn repeats") as warned:
        steps = [env.step(1) for _ in range(100)]
    assert len(warned) == 1
    assert all(data_equivalence(step[:4], (before, 0.0, False, False)) and step[4]["illegal_action"] for step in steps)
    with pytest.raises(ArenaError, match="101 steps in a row"):
        env.step(1)
    _, reward, _, _, info = env.step(0)
    assert (reward, "illegal_action" in info) == (11, False)


def test_an_illegal_action_can_forfeit_for_a_stated_reward(file):
    env = started(parallel_env(file(SEALED), on_illegal=-5))
    _, rewards, terminations, _, infos = env.step({"player_0": "b", "player_1": "never"})
    assert (rewards, all(terminations.values()), env.agents) == ({"player_0": 0, "player_1": -5}, True, [])
    assert ["illegal_action" in info for info in infos.values()] == [False, True]


@pytest.mark.parametrize("action", [-1, 2, None, 0.0, True, [0], "c"])
def test_what_is_no_action_at_all_always_raises(file, action):
    with pytest.raises(ArenaError, match=r"integer from 0 to 1|not among"):
        started(gym_env(file(PAYDAY), on_illegal=-1)).step(action)


def test_an_opponents_illegal_action_is_not_charged_to_the_learner(file):
    with pytest.raises(ArenaError, match='The opponent chose "b" for seat 0'):
        gym_env(file(PAYDAY), lambda *_: 1, seat=1, on_illegal=-1).reset()


def test_a_game_that_throws_is_an_error_and_not_an_ending(file):
    broken = file(PAYDAY.replace("const rewards", "if (action === 'b') throw new Error('boom'); const rewards"))
    env = started(aec_env(broken, codec=codec(file(PAYDAY))))
    env.step(0)
    for attempt in (lambda: env.step(1), lambda: aec_env(broken)):
        with pytest.raises(ArenaError, match=r"step \(line \d+\) threw Error: boom") as error:
            attempt()
        assert error.value.code == "game_error"
    env.step(0)
    assert env.rewards["player_0"] == 10


@pytest.mark.parametrize(
    ("attempt", "said"),
    [
        (lambda: aec_env("no_such_game"), "Shipped: battleship"),
        (lambda: aec_env("missing.js"), "missing.js"),
        (lambda: aec_env("openspiel:chess"), "in its own library"),
        (lambda: aec_env(None), "a path or an id"),
        (lambda: aec_env("kuhn_poker", 3), "takes 2 players"),
        (lambda: aec_env("kuhn_poker", 3, codec=codec("kuhn_poker")), "is for 2 players"),
        (lambda: aec_env("kuhn_poker", codec="codec.json"), "Codec.load"),
        (lambda: aec_env("kuhn_poker", on_illegal="ignore"), "on_illegal must be"),
        (lambda: aec_env("kuhn_poker", render_mode="human"), "render_mode must be"),
        (lambda: aec_env("kuhn_poker").step(0), "Call reset"),
        (lambda: aec_env("kuhn_poker").last(), "Call reset"),
        (lambda: started(parallel_env("kuhn_poker")).step({0: 0}), "Use player_0, player_1"),
        (lambda: started(parallel_env("kuhn_poker")).step([0, 0]), "takes a dict"),
        (lambda: gym_env("kuhn_poker", seat=2), "from 0 to 1"),
        (lambda: gym_env("kuhn_poker", "minimax"), "mcts"),
        (lambda: gym_env("kuhn_poker", 3), "opponent must be"),
    ],
)
def test_bad_input_says_what_to_do(attempt, said, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_DATA", str(tmp_path))
    with pytest.raises(ArenaError, match=said):
        attempt()


def test_a_stored_game_is_found_as_on_the_command_line(server, monkeypatch):
    monkeypatch.setenv("ARENA_DATA", str(server.data))
    assert codec(server.table().draft(PAYDAY), 1).actions == ["a", "b"]
