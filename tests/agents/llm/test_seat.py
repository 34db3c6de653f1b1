"""A healthy endpoint, and the ways in which endpoints differ. All against the stand-in."""

import json
import random
from dataclasses import replace

import jsonschema
import pytest

from arena_server.agents.llm.prompt import answer
from arena_server.engine.decision import Decision
from tests.support.models import KEY, MODEL_ID, OLLAMAS_APIS, fails, plays, says

SEEDED = [*OLLAMAS_APIS, "gemini"]
PATHS = {
    "ollama": "/api/chat",
    "openai": "/v1/chat/completions",
    "anthropic": "/v1/messages",
    "gemini": f"/v1beta/models/{MODEL_ID}:generateContent",
}


def test_a_move_is_the_models_own(player, stand_in):
    stand_in.script = [plays(1, "A queen is strong", 5)]
    decision = player.decide(temperature=0.3)
    assert replace(decision, usage=None) == Decision("bet", "A queen is strong", 5, retries=0, fallback=False)

    (request,) = stand_in.requests
    assert (request.path, request.key, request.sampling["temperature"]) == (PATHS[player.provider], KEY, 0.3)
    assert str(request.headers).count(KEY) == 1
    assert all(part in request.prompt for part in ("The high card wins.", "seat 1", player.secret))
    if player.provider in OLLAMAS_APIS:
        assert (request.body["model"], request.body["stream"]) == (MODEL_ID, False)
        assert [message["role"] for message in request.body["messages"]] == ["system", "user"]


def test_nothing_is_sent_that_the_operator_left_out(player, stand_in):
    player.decide(key=None)
    assert not stand_in.requests[0].headers.keys() & {"Authorization", "x-api-key", "x-goog-api-key"}
    assert "temperature" not in stand_in.requests[0].sampling


@pytest.mark.parametrize("player", OLLAMAS_APIS, indirect=True)
def test_extra_fields_join_the_request(player, stand_in):
    player.decide(extra={"think": False, "options": {"num_ctx": 8192}})
    body = stand_in.requests[0].body
    assert (body["think"], body["options"]["num_ctx"]) == (False, 8192)
    assert "seed" in (body["options"] if player.provider == "ollama" else body)


def test_the_url_may_be_the_routes_own_or_end_in_a_slash(player, stand_in):
    base = stand_in.url(player.provider)
    player.decide(url=base + "/")
    path = stand_in.requests[0].path
    player.decide(url=stand_in.origin + path)
    player.decide(url=base + "?api-version=1")
    assert [request.path for request in stand_in.requests[1:]] == [path, path + "?api-version=1"]
    assert "//" not in path


def test_the_schema_admits_the_legal_actions_alone(player, stand_in):
    player.decide(['say "hi"', "é\n"])
    schema = jsonschema.Draft202012Validator(stand_in.requests[0].form)
    assert schema.is_valid(json.loads(answer("é\n", "Why not", 3)))
    assert not schema.is_valid(json.loads(answer("bet", "Why not", 3)))
    assert not schema.is_valid(json.loads(answer("é\n", "Why not", 6)))


@pytest.mark.parametrize(
    ("count", "width", "listed"), [(250, 200, True), (995, 4, True), (996, 4, False), (251, 60, False)]
)
def test_an_enum_stays_within_what_hosted_endpoints_take(player, stand_in, count, width, listed):
    player.decide([str(number).zfill(width) for number in range(count)])
    assert ("enum" in stand_in.requests[0].form["properties"]["action"]) == listed


def test_thousands_of_actions_are_listed_and_checked(player, stand_in):
    stand_in.script = [says({"action": "m10000"}), plays(-1)]
    decision = player.decide([f"m{number}" for number in range(10_000)])
    assert (decision.action, decision.retries, decision.fallback) == ("m9999", 1, False)


@pytest.mark.parametrize("player", SEEDED, indirect=True)
def test_the_seed_follows_the_chooser(player, stand_in):
    for seed in (1, 1, 2):
        player.decide(seed=seed)
    first, again, other = (request.sampling["seed"] for request in stand_in.requests)
    assert first == again != other


def test_a_passing_fault_changes_neither_the_question_nor_later_moves(player, stand_in):
    smooth, rough = random.Random(5), random.Random(5)
    player.seat().decide(player.info_state(), smooth)
    stand_in.script = [fails(503)]
    player.seat().decide(player.info_state(), rough)
    assert smooth.getstate() == rough.getstate()
    assert stand_in.requests[0].body == stand_in.requests[2].body


@pytest.mark.parametrize(
    ("status", "message"),
    [(400, "response_format is not supported by this model"), (422, "Bad request"), (500, "invalid JSON schema")],
)
def test_a_rejected_schema_gives_way_to_less(player, stand_in, status, message):
    looser = [None] if player.provider == "anthropic" else ["json", None]
    stand_in.script = [fails(status, message)] * len(looser)
    seat = player.seat(retries=0)
    decisions = [seat.decide(player.info_state(), random.Random(0)) for _ in range(2)]
    assert [(decision.retries, decision.fallback) for decision in decisions] == [(0, False)] * 2
    assert [request.form for request in stand_in.requests[1:]] == [*looser, None]


@pytest.mark.parametrize("player", SEEDED, indirect=True)
def test_a_rejected_seed_is_dropped_and_the_schema_kept(player, stand_in):
    stand_in.script = [fails(400, 'Unknown name "seed": Cannot find field.')]
    assert player.decide(retries=0).fallback is False
    first, second = stand_in.requests
    assert "seed" not in second.sampling
    assert second.form == first.form


def test_a_short_context_gets_less_of_the_past(player, stand_in):
    too_long = fails(400, "the input length exceeds the context length")
    stand_in.otherwise = lambda exchange: (too_long if len(exchange.asked.prompt) > 4000 else plays())(exchange)
    decision = player.decide(past=[{"round": number} for number in range(500)])
    assert (decision.retries, decision.fallback) == (0, False)
    first, second = (request.prompt for request in stand_in.requests)
    assert '"round":450' in first
    assert '"round":450' not in second
    assert all(part in second for part in ("The high card wins.", '"round":499', "left out", player.secret))


@pytest.mark.parametrize("player", OLLAMAS_APIS, indirect=True)
def test_content_may_come_in_parts(player, stand_in):
    parts = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": '{"action": "bet"}'}]
    stand_in.script = [says(parts)]
    assert replace(player.decide(), usage=None) == Decision("bet", retries=0, fallback=False)
