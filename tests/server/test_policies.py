"""Policies through a real server and the command line. The scripts stand in for people and agents."""

import hashlib
import json
from contextlib import closing

import pytest

import arena_dataset
from arena_server.adapters import gym_env
from arena_server.agents.policies.code import PolicyCode
from arena_server.data.callers import Caller
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.policies.pairing import best_pairing
from arena_server.server.arena import Arena
from arena_server.server.matches.league import LeagueBudget
from tests.support.exports import finish, rows_of, run
from tests.support.games import HIDE_AND_SEEK, KUHN
from tests.support.models import StandIn, says
from tests.support.server import Server, eventually
from tests.support.studies import HttpParticipant, served_study

GAME = "kuhn_poker"
BETS = "function act(turn) { /* my secret plan */ return 'bet'; }"
FOLDS = "function act(turn) { return 'pass'; }"
# It passes its trial, and fails where a file beside it says so.
FRAGILE = """import os
def act(turn):
    print('thinking')
    assert not os.path.exists('fail'), __file__
    return 'bet'
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("policies"), "--gallery", "review") as started:
        yield started


def operator(server, *arguments):
    return run("policy", *arguments, "--environment", GAME, "--data", server.data, "--json").json


def add(server, folder, name, source, suffix=".js"):
    (file := folder / f"{name}{suffix}").write_text(source)
    return operator(server, "add", name, file)


def play(agent, seat, **arguments):
    match_id = agent.start_match(environment=GAME, seats=[seat, "agent"], **arguments)["match_id"]
    finish(agent)
    return agent.server.episode(match_id)


def ladder(server):
    return server.client().get("/api/ladder", params={"environment": GAME}).json()


def test_a_visitors_policy_from_its_trial_to_its_withdrawal(server):
    author, other = server.table(), server.table()
    submitted = author.submit_policy(environment=GAME, name="Bold", source=BETS)
    assert (submitted["seat"], submitted["status"], submitted["trial"]["matches"]) == (
        "policy:Bold",
        "awaiting_review",
        8,
    )
    episode, steps = play(author, "policy:Bold")
    pinned = {"name": "Bold", "version": 1, "code_hash": hashlib.sha256(BETS.encode()).hexdigest()}
    assert (episode["seats"][0]["policy"], episode["seats"][0]["player_type"]) == (pinned, "agent")
    assert (steps[0]["interface"], steps[0]["action"]) == ("policy", "bet")

    assert "Bold" not in json.dumps([other.list_policies(environment=GAME), ladder(server)])
    assert other.refused("start_match", environment=GAME, seats=["agent", "policy:Bold"])["code"] == "invalid_arguments"
    assert operator(server, "accept", "Bold")["ok"]
    assert [row["head_to_head"][0]["wins"] for row in ladder(server)["rows"] if row["name"] == "Bold@1"] == [1]
    for tool, given in (("submit_policy", {"source": FOLDS}), ("withdraw_policy", {})):
        assert other.refused(tool, environment=GAME, name="Bold", **given)["code"] in ("forbidden", "not_found")
    assert "secret plan" not in json.dumps([other.list_policies(environment=GAME), ladder(server), episode])

    live = other.start_match(environment=GAME, seats=["agent", "policy:Bold"])["match_id"]
    replaced = author.submit_policy(environment=GAME, name="Bold", source=FOLDS)
    assert (replaced["version"], replaced["status"]) == (2, "accepted")
    author.withdraw_policy(environment=GAME, name="Bold")
    for word in ("policy:Bold", "policy:Bold@1"):
        assert not other.call("start_match", environment=GAME, seats=["agent", word])["ok"]
    finish(other)
    assert server.episode(live)[1][1]["action"] == "bet"
    assert author.submit_policy(environment=GAME, name="Bold", source=BETS)["version"] == 1

    assert operator(server, "remove", "Bold")["ok"]
    assert ("Bold" in json.dumps(ladder(server)), ladder(server)["unrated"]["unreviewed"]) == (False, 2)


def test_a_failed_trial_gives_the_line_and_the_turn_and_saves_nothing(server):
    author = server.table()
    source = "function act(turn) {\n  if (turn.observation.bets.length === 1) null.x;\n  return 'bet';\n}"
    reply = author.call("submit_policy", environment=GAME, name="late", source=source)
    assert (reply["error"]["code"], reply["trial"]["failure"]["line"], reply["trial"]["failure"]["turn"]) == (
        "checks_failed",
        2,
        1,
    )
    assert "at turn 1, in seat 1 of 2, on line 2: it threw TypeError" in reply["error"]["message"]
    assert not [one for one in author.list_policies(environment=GAME)["policies"] if one["own"]]
    assert author.refused("submit_policy", environment=GAME, name="../x", source=BETS)["code"] == "invalid_arguments"


def test_no_client_can_name_a_file_or_an_address(server, tmp_path):
    (file := tmp_path / "p.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for word in (str(file)[-100:], f"policy:{file}"[:100], server.url, f"policy:{server.url}"):
        assert (
            server.table().refused("start_match", environment=GAME, seats=["agent", word])["code"]
            == "invalid_arguments"
        )
    assert not (tmp_path / "ran").exists()


def test_a_forfeit_is_a_loss_and_only_the_operator_learns_why(server, tmp_path):
    added, agent = add(server, tmp_path, "fragile", FRAGILE, ".py"), server.table()
    (tmp_path / "fail").touch()
    episode, steps = play(agent, added["seat"])
    assert (episode["end_reason"], episode["ended_by"], steps) == ("forfeited", 0, [])
    assert tmp_path.name not in json.dumps([episode, agent.get_observation(), agent.list_policies(environment=GAME)])
    (listed,) = (one for one in operator(server, "list")["policies"] if one["name"] == "fragile")
    assert "raised AssertionError" in listed["note"]
    assert "thinking" in (server.data / "policy-logs" / GAME / "fragile.log").read_text()
    (row,) = (row for row in ladder(server)["rows"] if row["name"] == "fragile@1")
    assert (row["kind"], row["forfeits"], row["head_to_head"][0]["losses"]) == ("policy", 1, 1)

    exported = tmp_path / "forfeit.jsonl"
    run("export", "--data", server.data, "--end-reason", "forfeited", "-o", exported)
    assert run("import", exported, "--data", tmp_path / "other", "--json").json["added"] == 1


def test_a_policy_in_mid_move_does_not_forfeit_to_a_stopping_server(tmp_path):
    source = "import os, time\ndef act(turn):\n    while os.path.exists('wait'):\n"
    source += "        open('begun', 'w')\n        time.sleep(0.05)\n    return 'bet'\n"
    with Server(tmp_path / "data") as server:
        agent, seat = server.table(), add(server, tmp_path, "slow", source, ".py")["seat"]
        (tmp_path / "wait").touch()
        agent.start_match(environment=GAME, seats=[seat, "agent"])
        eventually((tmp_path / "begun").exists)
        server.stop()
        (tmp_path / "wait").unlink()
        server.start()
        while not (view := agent.wait_for_turn())["your_turn"]:
            assert not view["done"]


def test_a_study_keeps_its_version(server, tmp_path):
    add(server, tmp_path, "studied", BETS)
    study, _ = served_study(server, GAME, opponent="policy:studied")
    assert add(server, tmp_path, "studied", FOLDS)["version"] == 2
    operator(server, "remove", "studied")
    HttpParticipant(server, study).finish()
    run("export", "--data", server.data, "--study", study.id, "-o", tmp_path / "study.parquet")
    moves = arena_dataset.transitions(tmp_path / "study.parquet", interface="policy")
    assert {(one.policy, one.action) for one in moves} == {("studied", "bet")}


def test_commands_take_words_and_files(server, tmp_path):
    add(server, tmp_path, "stored", BETS)
    (tmp_path / "folds.js").write_text(FOLDS)
    (tmp_path / "broken.py").write_text("def act(turn):\n    return 'fly'\n")
    entrants = f"policy:stored,{tmp_path / 'folds.js'},{tmp_path / 'broken.py'}"
    options = ["--deals", 3, "--workers", 2, "--data", server.data, "-o", tmp_path / "t.jsonl", "--json"]
    found = run("tournament", GAME, "--entrants", entrants, *options).json
    assert [(row["player"], row["failures"]) for row in found["standings"]] == list(
        zip(entrants.split(","), (0, 0, 12), strict=True)
    )
    assert 'answered "fly"' in found["forfeits"][str(tmp_path / "broken.py")]
    named = {
        (seat["policy"]["name"], seat["policy"]["version"])
        for row in rows_of(tmp_path / "t.jsonl")
        for seat in row.get("seats", ())
    }
    assert named == {("stored", 1), ("folds", None), ("broken", None)}
    assert run("verify", tmp_path / "t.jsonl").status == 0


def test_gym_env_takes_policies_and_models_which_see_real_inputs(tmp_path, monkeypatch):
    (game := tmp_path / "game.js").write_text(HIDE_AND_SEEK)
    (seeks := tmp_path / "seeks.py").write_text(
        "def act(turn):\n    return {'action': 'seek', 'input': turn['inputs']['seek']['maximum']}\n"
    )
    (broken := tmp_path / "broken.js").write_text("function act() { throw 1; }")
    with StandIn() as stand_in:
        stand_in.otherwise = says({"action": "seek", "input": 4})
        (tmp_path / "models.toml").write_text(stand_in.table("stand-in"))
        monkeypatch.setenv("ARENA_DATA", str(tmp_path))
        for opponent in (seeks, "llm:stand-in"):
            env = gym_env(game, opponent)
            env.reset(seed=0)
            assert env.step("hide := 4")[1:4] == (-4, True, False)
    env = gym_env(game, str(broken))
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="The opponent forfeited"):
        _, *outcome, info = env.step("hide := 4")
    assert (outcome, info["opponent_forfeited"]) == ([0, False, True], True)


def test_a_house_bot_is_offered_only_where_there_is_one_and_never_forfeits(server):
    agent = server.table()
    person = agent.person()
    assert "no bot_action" in agent.refused("start_match", environment=GAME, seats=["agent", "house"])["message"]
    assert person.list_bots(environment=GAME)["bots"] == ["random", "mcts:easy", "mcts", "mcts:hard"]
    game = agent.draft(KUHN + "function bot_action(turn) { return turn.seat ? 'bet' : 'fly'; }")
    assert person.usual_bot(environment=game)["bot"] == "house"
    match_id = agent.start_match(environment=game, seats=["house", "house"])["match_id"]
    eventually(lambda: not agent.list_matches()["matches"])
    episode, steps = server.episode(match_id)
    assert (episode["end_reason"], [(step["interface"], step["fallback"]) for step in steps[:2]]) == (
        "terminal",
        [("bot", True), ("bot", False)],
    )
    report = agent.validate_environment(environment=game, depth="quick")["report"]
    (found,) = (check for check in report["checks"] if check["status"] != "pass")
    assert (found["status"], found["function"], 'answered "fly"' in found["message"]) == ("warn", "bot_action", True)


def test_the_pairing_that_tells_most():
    def rated(**players):
        return {name: {"rating": rating, "uncertainty": deviation} for name, (rating, deviation) in players.items()}

    def pair(rows, played=()):
        best = best_pairing(["a", "b", "c"], ["x", "y"], rows, {frozenset(two): count for two, count in played})
        return best and "".join(best[1:])

    rows = rated(a=(1500, 40), b=(1900, 40), c=(1880, 40), x=(1000, 300), y=(1000, 300))
    assert pair(rows | rated(x=(500, 30), y=(500, 30))) == "bc"
    assert pair(rows) in ("ax", "ay")
    assert pair(rows, [(two, 100) for two in ("ab", "ac", "bc", "ax", "ay", "bx", "by", "cx")]) == "cy"
    settled = rated(**dict.fromkeys("abcxy", (1500, 20)))
    assert pair(settled, [(one + other, 1) for one in "abc" for other in "abcxy"]) is None


@pytest.mark.slow
def test_the_league_rates_policies_within_its_disk(database_url, tmp_path):
    budget = LeagueBudget(disk_bytes=150_000)
    with closing(Arena(database_url, tmp_path, abandon_after_seconds=3600, league=budget)) as arena:
        install_shipped_games(arena.store.environments, arena.workshop_workers)
        assert not arena.league.play_next()
        owner = Caller(arena.tables.create(), "http", "http://localhost").table.id
        for name, source, status in (
            ("bets", BETS, "accepted"),
            ("folds", FOLDS, "accepted"),
            ("new", BETS, "awaiting_review"),
        ):
            arena.policies.add(GAME, PolicyCode(name, "javascript", source), owner, status)
        while arena.league.play_next():
            pass
        assert 140_000 < arena.store.policies.league_bytes() <= 150_000
        rows = {row["name"]: row for row in arena.ladders.of(GAME)["rows"]}
        assert (set(rows), rows["bets@1"]["rating"] > rows["folds@1"]["rating"]) == (
            {"bets@1", "folds@1", "random"},
            True,
        )
        (met,) = (one for one in rows["bets@1"]["head_to_head"] if one["name"] == "folds@1")
        assert met["wins"] == met["matches"] > 0


@pytest.mark.slow
def test_a_served_league_runs_at_the_lowest_priority(tmp_path):
    source = "import os\ndef act(turn):\n    return {'action': 'bet', 'rationale': str(os.nice(0))}\n"
    with Server(tmp_path / "data", "--league") as server:
        add(server, tmp_path, "nice", source, ".py")
        eventually(lambda: ladder(server)["matches"] >= 2)
        assert server.table().person().opponent_of_my_level(environment=GAME)["bot"] in ("policy:nice@1", "random")
    run("export", "--data", tmp_path / "data", "-o", tmp_path / "league.jsonl")
    assert {one.rationale for one in arena_dataset.transitions(tmp_path / "league.jsonl", interface="policy")} == {"19"}
