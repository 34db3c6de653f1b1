"""What a move's row says of its requests, and what the operator's log keeps of them. All against the stand-in."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from tests.support.models import KEY, RESOLVED_ID, fails, hangs_up, plays, reply_of, says, sends

AMOUNTS = ("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "cost")
BET = '{"action": "bet"}'


def amounts(usage):
    return [usage[name] for name in AMOUNTS]


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_every_request_is_listed_and_the_totals_mean_the_same_for_each_provider(player, stand_in):
    stand_in.script = [says("Hm"), hangs_up, fails(400, "invalid schema")]
    usage = player.decide().usage

    assert amounts(usage) == [200, 60, *([None, None] if player.provider == "ollama" else [120, 40]), None]
    reason = {"anthropic": "end_turn", "gemini": "STOP"}.get(player.provider, "stop")
    assert (usage["provider"], usage["model"], usage["finish_reason"]) == (player.provider, RESOLVED_ID, reason)
    calls = usage["calls"]
    assert [(call["status"], call["input_tokens"]) for call in calls] == [
        (200, 100),
        (None, None),
        (400, None),
        (200, 100),
    ]
    assert [call["fault"] and call["fault"].split()[1] for call in calls] == ["reply", "connection", "endpoint", None]
    assert [call["settings"]["format"] == "schema" for call in calls] == [True, True, True, False]
    assert usage["settings"] == calls[-1]["settings"]


def test_a_fallback_has_its_usage_and_what_was_not_reported_is_not_zero(player, stand_in):
    stand_in.script = [says(None, "cut"), fails(401)]
    paid, refused = player.decide(), player.decide()
    assert (paid.fallback, paid.usage["output_tokens"]) == (True, 30)
    assert (refused.fallback, refused.usage["model"], amounts(refused.usage)) == (True, None, [None] * 5)


def test_a_gateways_costs_add_up_though_a_reply_broke_off(player_of, stand_in):
    broken = {"error": {"code": 502, "message": "Provider disconnected"}, "usage": {"cost": 0.25}}
    stand_in.script = [sends(broken), sends(reply_of("openai", BET) | {"usage": {"cost": 0.5}})]
    assert player_of().decide().usage["cost"] == 0.75


def test_settings_are_those_that_were_sent_without_the_operators_other_text(player_of, stand_in):
    extra = {"seed": 7, "reasoning": {"effort": "low"}, "metadata": {"pass": ["open-sesame"]}, "logprobs": True}
    settings = player_of().decide(temperature=0.5, extra=extra).usage["settings"]
    assert settings == {"format": "schema", "temperature": 0.5, **extra, "metadata": {"pass": ["[hidden]"]}}
    assert stand_in.requests[0].body["seed"] == 7


@pytest.mark.parametrize(
    "odd", [2**70, -1, float("nan"), float("inf"), True, "\ud83d", "Your observation now", "x" * 300, [1], {"a": 1}]
)
def test_nothing_odd_from_an_endpoint_reaches_a_row(player_of, stand_in, odd):
    reply = reply_of("openai", BET) | {"model": odd}
    reply["choices"][0]["finish_reason"] = odd
    reply["usage"] = {"prompt_tokens": odd, "completion_tokens": odd, "prompt_tokens_details": odd, "cost": odd}
    stand_in.script = [sends(reply)]
    decision = player_of().decide()
    usage = orjson.loads(orjson.dumps(decision.usage))
    assert (decision.action, decision.retries, usage) == ("bet", 0, decision.usage)
    assert [usage["model"], usage["finish_reason"], *amounts(usage)] == [None] * 7


def test_a_key_that_comes_back_as_the_models_id_is_hidden(player_of, stand_in):
    stand_in.script = [sends(reply_of("openai", BET) | {"model": f"tiny/{KEY}"})]
    assert player_of().decide().usage["model"] == "tiny/[hidden]"


def test_the_log_has_each_prompt_and_reply_under_the_id_that_the_row_has(player, stand_in, tmp_path):
    stand_in.script = [says("I would rather not."), fails(503, "Overloaded"), hangs_up, plays(rationale="A queen")]
    path = tmp_path / "calls.jsonl"
    calls = player.decide(log=path, retries=3).usage["calls"]

    lines = lines_of(path)
    assert [{name: line[name] for name in calls[0]} for line in lines] == calls
    assert len({line["id"] for line in lines}) == 4
    for line, request in zip(lines, stand_in.requests, strict=True):
        assert type(request)(request.path, {}, line["request"]).prompt == request.prompt
    prose, error, torn, move = (line["response"] for line in lines)
    assert ("rather not" in prose, "Overloaded" in error, torn, "A queen" in move) == (True, True, None, True)
    assert KEY not in path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_no_credential_reaches_the_log_however_it_is_written(player_of, stand_in, tmp_path):
    key, path = "first-half/second-half", tmp_path / "calls.jsonl"
    escaped = "".join(f"\\u{ord(character):04X}" for character in key)
    stand_in.script = [
        sends(key.replace("/", "\\/").encode()),
        sends(escaped.encode()),
        says(escaped),
        sends(b"query-secret gateway-secret"),
        lambda exchange: exchange.send(500, b" " * (16 * 1024 - len("first-half")) + key.encode()),
    ]
    settings = {
        "key": key,
        "url": stand_in.url("openai") + "?code=query-secret",
        "extra": {"api_key": "gateway-secret"},
    }
    decision = player_of().decide(log=path, retries=5, **settings)

    assert [line["response"].count("[hidden]") for line in lines_of(path)] == [1, 1, 1, 2, 0, 0]
    assert not any(part in path.read_text() + str(decision) for part in ("-half", "-secret"))


def test_long_lines_from_many_threads_stay_whole(player_of, stand_in, tmp_path):
    stand_in.otherwise = plays(rationale="x" * 200_000)
    with ThreadPoolExecutor(4) as pool:
        decisions = list(pool.map(lambda _: player_of().decide(log=tmp_path / "calls.jsonl"), range(12)))
    ids = sorted(decision.usage["calls"][0]["id"] for decision in decisions)
    assert sorted(line["id"] for line in lines_of(tmp_path / "calls.jsonl")) == ids


def test_a_log_that_cannot_be_written_is_reported_once_and_costs_no_move(player_of, tmp_path, log):
    decisions = [player_of().decide(log=tmp_path / "gone" / "calls.jsonl") for _ in range(2)]
    assert [(one.fallback, one.usage["calls"][0]["id"]) for one in decisions] == [(False, None)] * 2
    assert log.text.count("log cannot be written") == 1
