"""Each fault of an endpoint, played by the stand-in."""

import asyncio
import gzip
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from arena_server.agents.fallback_causes import causes_by_seat
from arena_server.agents.llm import http, retry
from arena_server.errors import ArenaError
from tests.support.models import KEY, fails, floods, hangs, hangs_up, plays, says, sends, trickles
from tests.support.server import eventually

PASSING = {
    "500": (fails(500), "failed (HTTP 500)"),
    "503": (fails(503), "failed (HTTP 503)"),
    "408": (fails(408), "failed (HTTP 408)"),
    "429": (fails(429), "rate limit"),
    "endless body": (floods(200), "over 1 MiB"),
    "endless error": (floods(502), "failed (HTTP 502)"),
    "gzip bomb": (sends(gzip.compress(b" " * 2**22), {"Content-Encoding": "gzip"}), "over 1 MiB"),
    "bad gzip": (sends(b"plain", {"Content-Encoding": "gzip"}), "connection failed"),
    "torn body": (hangs_up, "connection failed"),
    "no reply": (lambda exchange: None, "connection failed"),
    "not HTTP": (lambda exchange: exchange.wfile.write(f"{KEY}\r\n\r\n".encode()), "connection failed"),
    "a web page": (sends(b"<html>Welcome \xff</html>"), "not a chat message"),
    "an error as 200": (sends({"error": {"message": KEY}}), "failed in mid-reply"),
    "wrong types": (
        sends({"message": 3, "choices": [{"message": []}], "content": 3, "candidates": [3]}),
        "not a chat message",
    ),
    "deep JSON": (sends(b"[" * 100_000), "not a chat message"),
    "no content": (says(None), "no JSON object"),
    "prose": (says("I would bet."), "no JSON object"),
    "illegal action": (says({"action": KEY, "rationale": "Trust me", "confidence": 5}), "not one of the legal"),
}

LASTING = {
    "401": (fails(401, f"Incorrect API key provided: {KEY}"), "refused access", "key_variable"),
    "403": (fails(403), "refused access", "key_variable"),
    "bad key as 400": (fails(400, "API key not valid."), "refused access", "key_variable"),
    "unknown model": (fails(404, "model 'stand-in-1' not found"), "does not have the model", "ollama pull"),
    "unknown model as 400": (fails(400, "x is not a valid model ID"), "does not have the model", "`model`"),
    "wrong path": (fails(404, "404 page not found"), "no chat API", "/v1"),
    "no credit": (fails(429, "insufficient_quota"), "no credit", "Add credit"),
    "too long": (fails(400, "This model's maximum context length is 8 tokens"), "too long", "num_ctx"),
    "413": (fails(413), "(HTTP 413)", "num_ctx"),
    "filtered prompt": (fails(400, "content_filter"), "content filter", "Relax it"),
    "cut at the token limit": (says('{"rationale": "I', "cut"), "token limit", "max_tokens"),
}

OWN_FAILURES = {"no JSON object", "not one of the legal", "over 1 MiB", "too long", "content filter", "token limit"}


def warnings(log):
    return [record.getMessage() for record in log.records if record.name.startswith("arena_server")]


def cause(decision):
    return causes_by_seat([(0, decision.rationale)])[0]


def assert_marked(decision, reason, retries):
    assert (decision.fallback, decision.confidence, decision.retries) == (True, None, retries)
    assert decision.action in ("check", "bet")
    assert decision.rationale.startswith("Fallback, chosen at random")
    assert reason in decision.rationale
    assert cause(decision) == (
        "failure" if reason in OWN_FAILURES else "slow_reply" if "within" in reason else "outage"
    )


@pytest.mark.parametrize(("fault", "reason"), PASSING.values(), ids=PASSING)
def test_a_passing_fault_is_retried_within_a_bound(player, stand_in, log, fault, reason):
    stand_in.script = [fault, plays(1)]
    healed = player.decide()
    assert (healed.action, healed.retries, healed.fallback) == ("bet", 1, False)
    assert not warnings(log)

    stand_in.otherwise = fault
    decision = player.decide(retries=2)
    assert_marked(decision, reason, retries=2)
    assert len(stand_in.requests) == 2 + 3
    assert len(warnings(log)) == 1
    assert not any(secret in log.text + decision.rationale for secret in (KEY, player.secret))


@pytest.mark.parametrize(("fault", "reason", "advice"), LASTING.values(), ids=LASTING)
def test_a_lasting_fault_is_not_retried_and_is_logged_once(player, stand_in, log, fault, reason, advice):
    stand_in.otherwise = fault
    for _ in range(2):
        decision = player.decide()
        assert_marked(decision, reason, retries=0)
    assert len(stand_in.requests) == 2
    (line,) = warnings(log)
    assert all(part in line for part in ("llm:mock", stand_in.origin, reason, advice))
    assert not any(secret in log.text + decision.rationale for secret in (KEY, player.secret))
    assert "127.0.0.1" not in decision.rationale


def test_a_request_rejected_in_every_form_names_the_setting(player, stand_in, log):
    stand_in.otherwise = fails(400, "Unsupported value: 'temperature' does not support 0.2")
    assert_marked(player.decide(temperature=0.2), "rejected", retries=0)
    assert len(stand_in.requests) == (2 if player.provider == "anthropic" else 4)  # It has no JSON mode, and no seed.
    assert "mentions temperature" in warnings(log)[0]


def test_an_endpoint_that_is_down(player, log):
    with socket.socket() as ours:  # Bound, so that nobody else can have the port, and not listening.
        ours.bind(("127.0.0.1", 0))
        decision = player.decide(url=f"http://127.0.0.1:{ours.getsockname()[1]}", timeout_seconds=5)
    assert_marked(decision, "connection failed", retries=2)
    assert "is running" in warnings(log)[0]


@pytest.mark.parametrize("fault", [hangs, trickles])
def test_the_time_out_covers_the_whole_reply(player, stand_in, fault):
    stand_in.otherwise = fault
    assert_marked(player.decide(timeout_seconds=0.1, retries=1), "within 0.1 s", retries=1)


@pytest.mark.parametrize("script", [[says("Hm"), fails(503)], [fails(503), says("Hm")], [floods(200), fails(401)]])
def test_an_outage_on_another_try_does_not_excuse_the_models_own_failure(player, stand_in, script):
    stand_in.script = list(script)
    assert cause(player.decide(retries=1)) == "failure"


def test_nonsense_is_named_to_the_model_and_asked_again_at_once(player, stand_in):
    stand_in.script = [says({"action": "fold"})]
    player.decide()
    first, second = stand_in.requests
    assert "not one of the legal actions" in second.prompt.removeprefix(first.prompt)
    assert player.provider == "anthropic" or first.sampling["seed"] != second.sampling["seed"]
    assert player.stop.pauses == [0]


@pytest.mark.parametrize(
    ("header", "pause"), [("7", 7), ("0.5", 0.5), ("86400", 30), ("9" * 400, 30), (formatdate(0), 0)]
)
def test_retry_after_is_kept_to_and_capped(player, stand_in, header, pause):
    stand_in.script = [fails(429, headers={"Retry-After": header})]
    assert player.decide().retries == 1
    assert player.stop.pauses == [pause]


def test_retry_after_may_be_a_date(player, stand_in):
    stand_in.script = [fails(503, headers={"Retry-After": formatdate(time.time() + 3600, usegmt=True)})]
    player.decide()
    assert player.stop.pauses == [30]


@pytest.mark.parametrize("header", ["soon", "-3", "nan", ""])
def test_pauses_grow_where_the_endpoint_names_none(player, stand_in, header):
    stand_in.otherwise = fails(429, headers={"Retry-After": header})
    player.decide(retries=7)
    pauses = player.stop.pauses
    assert len(pauses) == 7
    assert pauses == sorted(pauses)
    assert 0.5 <= pauses[0] <= 1
    assert pauses[-1] == 30


def test_a_fallback_follows_the_chooser(player, stand_in):
    stand_in.otherwise = fails(401)
    actions = [str(number) for number in range(200)]
    first, again, other = (player.decide(actions, seed=seed).action for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("fault", [hangs, trickles, fails(429, headers={"Retry-After": "3600"})])
def test_stopping_ends_a_wait_without_a_move(player, stand_in, monkeypatch, fault):
    monkeypatch.setattr(retry, "LONGEST_PAUSE_SECONDS", 3600)
    stand_in.otherwise = fault
    player.stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        deciding = pool.submit(player.decide, timeout_seconds=3600)
        eventually(lambda: stand_in.requests)
        player.stop.set()
        error = deciding.exception(60)
    assert isinstance(error, ArenaError)
    assert error.code == "unavailable"
    assert len(stand_in.requests) == 1
    eventually(lambda: not asyncio.all_tasks(http._clients[-1].loop))
    if fault is trickles:
        assert stand_in.hung_up.wait(60)


def test_a_stopped_seat_asks_nothing(player, stand_in):
    player.stop.set()
    with pytest.raises(ArenaError, match="stopping"):
        player.seat().decide(player.info_state(), random.Random(0))
    assert not stand_in.requests
