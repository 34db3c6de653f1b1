"""Model seats on a real server and in the real command, with the stand-in as their endpoint."""

import json
import os
import subprocess
from unittest.mock import patch

import pytest

from tests.support.games import SECRET_GAME
from tests.support.models import KEY, KEY_VARIABLE, MODEL_ID, OLLAMAS_APIS, StandIn, fails, hangs, plays, says
from tests.support.server import ARENA, Server, eventually


@pytest.fixture(scope="module", autouse=True)
def _key():
    with patch.dict(os.environ, {KEY_VARIABLE: KEY}):
        yield


@pytest.fixture(scope="module")
def endpoint():
    with StandIn() as started:
        yield started


@pytest.fixture
def stand_in(endpoint):
    yield endpoint
    endpoint.requests, endpoint.script, endpoint.otherwise = [], [], plays()


@pytest.fixture(scope="module")
def models(endpoint, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "mine.toml"
    tables = [endpoint.table(name, name, key_variable=KEY_VARIABLE, timeout_seconds=3600) for name in OLLAMAS_APIS]
    path.write_text("".join(tables))
    return path


@pytest.fixture(scope="module")
def server(models):
    with Server(models.parent / "data", "--models", models) as started:
        yield started


def play_out(agent):
    """Every reply that the agent got on the way."""
    replies = [agent.wait_for_turn()]
    while not replies[-1]["done"]:
        replies.append(agent.move() if replies[-1]["your_turn"] else agent.wait_for_turn())
    return replies


def arena(*arguments, data):
    return subprocess.run([ARENA, *map(str, arguments), "--data", data], capture_output=True, text=True, timeout=200)


@pytest.mark.parametrize("provider", OLLAMAS_APIS)
def test_rows_tell_the_models_moves_from_fallbacks_and_nothing_holds_the_key(server, stand_in, provider):
    stand_in.script = [says("Hm"), plays(rationale=f"I was sent {KEY}", confidence=2), fails(401, f"Bad key {KEY}")]
    agent = server.table()
    started = agent.start_match(environment="tic_tac_toe", seats=["agent", f"llm:{provider}"])
    replies = [started, *play_out(agent), agent.export_episodes(match_id=started["match_id"])]

    episode, steps = server.episode(started["match_id"])
    seat = episode["seats"][1]
    assert (seat["interface"], seat["model"], seat["player_type"]) == ("llm", MODEL_ID, "agent")
    fields = ("interface", "retries", "fallback", "confidence", "rationale")
    own, fallen, *_ = [tuple(step[field] for field in fields) for step in steps if step["seat"] == 1]
    assert own == ("llm", 1, False, 2, "I was sent [hidden]")
    assert fallen == ("llm", 0, True, None, "Fallback, chosen at random: the endpoint refused access (HTTP 401).")
    paid, refused, *_ = [step["usage"] for step in steps if step["seat"] == 1]
    assert (paid["input_tokens"], len(paid["calls"]), refused["calls"][0]["status"]) == (200, 2, 401)
    assert {request.headers["Authorization"] for request in stand_in.requests} == {f"Bearer {KEY}"}

    chat = agent.http.get("/api/episodes", params={"match_id": started["match_id"], "format": "chat"})
    taught = [row for row in map(json.loads, chat.text.splitlines()) if row["seat"] == 1]
    assert taught[0]["messages"][:2] == stand_in.requests[0].body["messages"]
    assert "Fallback" not in chat.text

    shown = json.dumps([replies, episode, steps, agent.person().state()]) + chat.text
    assert KEY not in shown
    assert stand_in.origin not in shown
    assert server.log.read_text().count(f"llm:{provider} ({MODEL_ID}") == 1
    assert not [path for path in server.data.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_no_prompt_holds_another_seats_secret(server, stand_in):
    """With joint moves, so that there are held choices to leak as well as finished ones."""
    stand_in.otherwise = lambda exchange: plays(rationale=f"Because I can {exchange.asked.legal_actions[0]}")(exchange)
    agent = server.table()
    game = agent.draft(SECRET_GAME.replace("simultaneous: false", "simultaneous: true"))
    started = agent.start_match(environment=game, seats=["agent", "llm:ollama", "llm:openai"])
    replies = play_out(agent)

    episode, steps = server.episode(started["match_id"])
    words = [observation["mine"] for observation in episode["final_observations"]]
    assert len(stand_in.requests) == sum(step["seat"] > 0 for step in steps) == 12
    for request in stand_in.requests:
        sent = json.dumps([request.headers, request.body])
        assert [word for word in words if word in sent] == [words[1 if request.path == "/api/chat" else 2]]
        assert episode["seed"] not in sent
    assert not any(word in json.dumps(replies[:-1]) for word in words[1:])


@pytest.mark.parametrize("word", ["llm:absent", "llm:", "llm"])
def test_an_unknown_name_is_refused_with_those_on_offer(server, word):
    error = server.table().refused("start_match", environment="kuhn_poker", seats=["agent", word])
    assert error["code"] == "invalid_arguments"
    assert "llm:ollama" in error["message"]


def test_a_client_cannot_name_an_endpoint(server):
    with StandIn() as theirs:
        error = server.table().refused("start_match", environment="kuhn_poker", seats=["agent", f"llm:{theirs.origin}"])
    assert (error["code"], theirs.requests) == ("invalid_arguments", [])


def test_a_slow_model_holds_up_no_other_match_and_no_restart(server, stand_in):
    stand_in.script = [hangs]
    waiting = server.table()
    slow = waiting.start_match(environment="kuhn_poker", seats=["llm:openai", "agent"])
    eventually(lambda: stand_in.requests)
    for opponent in ("random", "llm:openai"):
        other = server.table()
        other.start_match(environment="kuhn_poker", seats=["agent", opponent])
        assert play_out(other)[-1]["end_reason"] == "terminal"
    assert waiting.get_observation()["to_move"] == [0]

    server.stop()
    server.start()
    play_out(waiting)
    first = server.episode(slow["match_id"])[1][0]
    assert (first["seat"], first["fallback"], first["retries"]) == (0, False, 0)


def test_selfplay_seats_a_model_in_its_workers(stand_in, tmp_path):
    models = tmp_path / "mine.toml"
    models.write_text(stand_in.table("ollama", "ollama", key_variable=KEY_VARIABLE, log="calls.jsonl"))
    stand_in.script = [fails(401, f"Bad key {KEY}")]
    options = ["--episodes", 4, "--workers", 2, "--seats", "llm:ollama,random", "--models", models]
    run = arena("selfplay", "kuhn_poker", *options, "-o", tmp_path / "games.jsonl", data=tmp_path)
    assert run.returncode == 0, run.stderr

    text = (tmp_path / "games.jsonl").read_text()
    rows = [json.loads(line) for line in text.splitlines()]
    assert [row["seats"][0]["model"] for row in rows if row["type"] == "episode"] == [MODEL_ID] * 4
    moves = [row for row in rows if row["type"] == "step" and row["seat"] == 0]
    assert {(move["interface"], move["retries"]) for move in moves} == {("llm", 0)}
    assert sorted(move["fallback"] for move in moves) == [False] * (len(stand_in.requests) - 1) + [True]
    assert "key_variable" in run.stderr
    logged = [json.loads(line)["id"] for line in (tmp_path / "calls.jsonl").read_text().splitlines()]
    assert sorted(logged) == sorted(call["id"] for move in moves for call in move["usage"]["calls"])
    assert KEY not in text + run.stdout + run.stderr


def test_a_missing_key_stops_the_server_from_starting(stand_in, tmp_path):
    (tmp_path / "models.toml").write_text(stand_in.table("hosted", key_variable="ARENA_TEST_UNSET"))
    run = arena("serve", "--port", 0, data=tmp_path)
    assert run.returncode == 2
    assert "ARENA_TEST_UNSET, which is unset" in run.stderr
