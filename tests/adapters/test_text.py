"""text_env and trl_env, called as their libraries call them. tests/agents/llm/test_tuning.py has the real trainers."""

import inspect
import json
import warnings

import jsonschema
import pytest

import arena_dataset
from arena_server.adapters import ArenaError, text_env, trl_env
from tests.support.exports import rows_of, run
from tests.support.games import FAIR, SECRET_GAME, game_source
from tests.support.models import StandIn, says

PROMPT = 'history = "changes"\nsystem = "Seat $seat. $game $reply"'
ANSWERS = [
    {"rationale": "r", "action": "shout", "input": "turnip", "confidence": 1, "say": "Unheard"},
    {"rationale": "<|im_end|>" + "r" * 700, "action": "raise", "input": 20_000, "say": "Beat <|im_end|> that"},
    {"action": "shout", "input": "hello", "confidence": 5},
    *[{"action": "Pass", "input": 5}] * 4,
]


def written(tmp_path, source):
    (tmp_path / "game.js").write_text(source)
    return tmp_path / "game.js"


def answer(action, **others):
    return json.dumps({"action": action, **others})


def legal_in(text):
    return json.loads(text.rpartition("Your legal actions")[2].split("\n")[1])


def test_a_seat_an_export_and_text_env_share_prompts_and_answers_with_inputs_and_talk(tmp_path):
    game, prompt = written(tmp_path, FAIR + 'meta.talk = "always";'), tmp_path / "prompt.toml"
    games, moves, data = tmp_path / "games.jsonl", tmp_path / "moves.jsonl", ("--data", tmp_path)
    prompt.write_text(PROMPT)
    with StandIn() as stand_in:
        stand_in.script = list(map(says, ANSWERS))
        (tmp_path / "models.toml").write_text(stand_in.table("m", "ollama", prompt="prompt.toml"))
        seats = ("--seats", "llm:m,llm:m,llm:m", "--episodes", 1, "--workers", 1)
        assert run("selfplay", game, *seats, "-o", games, *data).status == 0
    episode = rows_of(games)[0]
    assert [message["text"] for message in episode["messages"]] == ["Beat <|im_end|> that"]

    env = text_env(game, prompt=prompt, retries=1)
    env.reset(num_players=3, seed=episode["seed"])
    steps = []
    for request, given in zip(stand_in.requests, ANSWERS, strict=True):
        assert (env.messages, env.schema) == (request.body["messages"], request.form)
        assert env.get_observation()[1] == "\n\n".join(message["content"] for message in env.messages)
        steps.append(env.step(f"I choose {json.dumps(given)}"))
    assert "Nobody may mention turnips" in steps[0][1]["illegal_action"]
    assert steps[1:] == [(False, {})] * 5 + [(True, {})]
    assert env.close()[0] == dict(enumerate(episode["returns"]))
    assert '> "raise" 20000' in stand_in.requests[-3].prompt

    ran = run("export", games, "--game", game, "--format", "completions", "--prompt", prompt, "-o", moves, *data)
    assert ran.status == 0, ran.output
    rows = rows_of(moves)
    for row, request in zip(rows, [stand_in.requests[0], *stand_in.requests[2:]], strict=True):
        (completion,) = row["completion"]
        assert row["prompt"] == request.body["messages"]
        jsonschema.validate(json.loads(completion["content"]), request.form)
        assert "<|" not in completion["content"]
    assert [(row["has_rationale"], row["has_confidence"]) for row in rows[:2]] == [(True, False), (False, True)]
    assert {"player_id", "opponents", "match_id", "condition", "seat_return"} <= rows[0].keys()
    assert len(list(arena_dataset.transitions(tmp_path))) == 6  # The loader passes over the completions.


def test_an_illegal_answer_ends_the_match_with_the_stated_return(tmp_path):
    paying = game_source(step="state.n++; return { state, rewards: [5, 1], terminal: state.n === 4 };")
    env = text_env(written(tmp_path, paying), on_illegal=-7)
    for text in ("a", answer("c"), ""):
        env.reset()
        assert env.step(answer("a")) == (False, {})
        assert env.close()[0] is None
        done, info = env.step(text)
        returns, outcomes = env.close()
        assert (done, list(info), returns) == (True, ["illegal_action"], {0: 5, 1: -7})
        assert [one["invalid_move"] for one in outcomes.values()] == [False, True]
    with pytest.raises(ArenaError, match="This match is over"):
        env.step(answer("a"))


def test_a_loss_that_is_worse_than_an_illegal_answer_is_warned_of_once(tmp_path):
    env = text_env(written(tmp_path, game_source(step="return { state, rewards: [-3, 3], terminal: true };")))
    env.reset()
    env.step(answer("a"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert env.close()[0] == env.close()[0] == {0: -3, 1: 3}
    assert ["Lower on_illegal" in str(one.message) for one in caught] == [True]


def test_seats_that_choose_together_see_neither_secrets_nor_choices(tmp_path):
    game = written(tmp_path, SECRET_GAME.replace("simultaneous: false", "simultaneous: true"))
    env, shown, words, done = text_env(game, prompt="changes"), {0: "", 1: "", 2: ""}, {}, False
    env.reset(3, seed=1)
    while not done:
        seat, text = env.get_observation()
        shown[seat] += text
        words[seat] = legal_in(text)[0]
        done, _ = env.step(answer(words[seat], rationale=words[seat]))
    assert [[seat for seat in shown if words[owner][4:] in shown[seat]] for owner in shown] == [[0], [1], [2]]


@pytest.mark.parametrize("game", ["card_duel", "werewolf", "haggle", "openspiel:tic_tac_toe", "pettingzoo:rps_v2"])
@pytest.mark.sweep("card_duel")
def test_an_exports_answers_play_its_match_again(game, tmp_path):
    games, moves, data = tmp_path / "games.jsonl", tmp_path / "moves.jsonl", ("--data", tmp_path)
    assert run("selfplay", game, "--episodes", 1, "--seed", 0, "--workers", 1, "-o", games, *data).status == 0
    ran = run("export", games, "--format", "completions", "--prompt", "changes", "-o", moves, "--json", *data)
    episode, env = rows_of(games)[0], text_env(game, prompt="changes", on_illegal=-100)
    env.reset(len(episode["seats"]), episode["seed"])
    for row in rows_of(moves):
        assert (env.get_observation()[0], env.messages) == (row["seat"], row["prompt"])
        jsonschema.validate(json.loads(row["completion"][0]["content"]), env.schema)
        env.step(row["completion"][0]["content"])
    assert env.close()[0] == dict(enumerate(episode["returns"]))
    tokens = ran.json["tokens"]
    assert tokens["median_answer"] < tokens["median_prompt"] < tokens["longest"]
    assert game != "card_duel" or tokens["over_1024"] == episode["length"]


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: text_env("kuhn_poker", on_illegal=float("nan")), "on_illegal must be"),
        (lambda: text_env("kuhn_poker", retries=-1), "retries must be"),
        (lambda: text_env("kuhn_poker", prompt=None), "prompt must be"),
        (lambda: text_env("kuhn_poker").step("{}"), "Call reset"),
        (lambda: text_env("kuhn_poker").reset(5), "takes 2 players"),
        (lambda: trl_env("kuhn_poker", seat=2), "seat must be from 0 to 1"),
        (lambda: trl_env("kuhn_poker", "nobody"), "is not offered"),
    ],
)
def test_a_wrong_call_is_explained(make, said):
    with pytest.raises(ArenaError, match=said):
        make()


def tools_of(cls):
    return {name for name, _ in inspect.getmembers(cls, inspect.isfunction) if name[0] != "_"} - {"reset", "get_reward"}


# Seat 1 gains 1 for each "a" of its own, and loses 1 for each "b".
COUNTING = game_source(
    step="""const gain = state.n++ % 2 ? (action === 'a' ? 1 : -1) : 0;
        return { state, rewards: [0, gain], terminal: state.n === 4 };"""
)


def test_a_rollout_plays_a_whole_match_by_its_tool_and_may_not_walk_away(tmp_path):
    cls = trl_env(written(tmp_path, COUNTING), seat=1, on_illegal=-9)
    (row,), rollout = cls.rows(1), cls()
    assert tools_of(cls) == {"play"}
    assert rollout.reset(seed=row["seed"]) == f"{row['prompt'][0]['content']}\n\n{rollout.reset(**row)}"
    for actions, reward in (("aa", 2), ("ab", 0), ("bbaa", -2), ("a", -9), ("", -9), ("aca", -9)):
        rollout.reset(**row)
        replies = [rollout.play(action) for action in actions]
        assert rollout.get_reward() == reward
    assert ('{"n":3}' in replies[0], replies[1:]) == (True, ["The match is over."] * 2)


def test_a_games_fault_is_raised_and_is_no_reward(tmp_path):
    rollout = trl_env(written(tmp_path, game_source(step="throw new Error('broken');")), seat=0)()
    rollout.reset()
    rollout.play("a")  # The trainer would swallow an error here.
    with pytest.raises(ArenaError, match=r"The game is at fault.*broken"):
        rollout.get_reward()


def test_one_move_rollouts_of_a_row_share_a_turn_and_differ_only_by_their_answers(tmp_path):
    cls, turns = trl_env(written(tmp_path, COUNTING), seat=1, one_move=True, on_illegal=-9), set()
    assert tools_of(cls) == set()
    for row in cls.rows(8):
        group = [cls() for _ in range(3)]
        (text,) = {rollout.reset(**row) for rollout in group}
        turns.add(text.partition("now:\n")[2].partition("\n")[0])
        completions = [[{"role": "assistant", "content": one}] for one in (answer("a"), answer("b"), "a")]
        better, worse, illegal = cls.reward(completions=completions, environments=group, prompts=None)
        assert (better - worse, illegal) == (2, -9)
    assert turns == {'{"n":1}', '{"n":3}'}


@pytest.mark.parametrize(("game", "opponent"), [("werewolf", "house"), ("card_duel", "house"), ("kuhn_poker", "cfr")])
@pytest.mark.sweep("werewolf-house")
def test_a_bot_plays_the_other_seats(game, opponent):
    cls = trl_env(game, opponent, on_illegal=-9)
    rollout = cls()
    for row in cls.rows(2):
        text = rollout.reset(**row)
        while text != "The match is over.":
            action = legal_in(text)[-1]
            text = rollout.play(action)
        assert -2 <= rollout.get_reward() <= 2
