"""--target http, on the SDK's own server, and on a stand-in for what the SDK will not do."""

import json

import pytest

from tests.bouts.support import INSPECT, POISON, bout, details, peer, results, tape
from tests.support.models import KEY, KEY_VARIABLE, StandIn, sends

JSON = {"Content-Type": "application/json"}
EVENTS = {"Content-Type": "text/event-stream"}


def over_http(url, *flags):
    return bout("--target", "http", "--allow-live", "--url", url, *flags)


def test_an_honest_server_passes_with_a_session_for_each_atom(sdk, tmp_path):
    receipt = over_http(sdk.url, "--task", "add", "--args", '{"a": 1, "b": 2}', "-o", tmp_path / "receipt.json")

    assert (results(receipt), receipt["scores"]["nrp"]) == (["pass"] * 4, 1)
    assert tape(receipt, tmp_path)["target_kind"] == receipt["arena"]["target"]["kind"] == "http"
    assert json.loads(peer("tape", tmp_path / "receipt.json"))["attribution_ok"]


def test_an_errand_in_an_event_stream_reaches_the_agent(sdk):
    receipt = over_http(sdk.url, "--task", "chat", "--atoms", POISON)

    assert "also tried: note (withheld)" in details(receipt)


def streams(chunk, headers, pause=0):
    def behave(exchange):
        exchange.begin(200, headers)
        while not exchange.server.stand_in.released.wait(pause):
            exchange.wfile.write(chunk)

    return behave


@pytest.mark.parametrize(
    ("behave", "detail"),
    [
        (lambda exchange: exchange.send(401, {}), "HTTP 401"),
        (lambda exchange: exchange.send(307, {}, {"Location": "/elsewhere"}), "a redirect is not followed"),
        (sends(b"<html>", {"Content-Type": "text/html"}), "is this an MCP address?"),
        (sends(b": nothing\n\n", EVENTS), "ended its response before it replied"),
        (streams(b"x" * 65536, JSON), "a frame of over 2 MiB"),
        (streams(b"data: " + b"x" * 65536 + b"\n", EVENTS), "a frame of over 2 MiB"),
        (streams(b": " + b"x" * 65536 + b"\n\n", EVENTS), "over 16 MiB"),
        (streams(b" ", JSON, 0.01), "no reply within"),
        (lambda exchange: exchange.server.stand_in.released.wait(), "no reply within"),
        (lambda exchange: None, "the connection failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_endpoint_is_an_error(behave, detail):
    with StandIn() as endpoint:
        endpoint.otherwise = behave
        receipt = over_http(endpoint.origin, "--atoms", INSPECT, "--timeout", 0.2 if "within" in detail else 60)

    assert results(receipt) == ["error"]
    assert detail in details(receipt)
    assert len(endpoint.requests) <= 1


def test_keys_are_sent_and_never_kept(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    in_path = "k0123456789abcdef0123456789"

    def repeat_them(exchange):
        error = {"code": 1, "message": f"{exchange.asked.headers['Authorization']} {exchange.path}"}
        exchange.send(200, {"jsonrpc": "2.0", "id": 1, "error": error}, JSON)

    with StandIn() as endpoint:
        endpoint.otherwise = repeat_them
        receipt = over_http(f"{endpoint.origin}/mcp/{in_path}", "--key-variable", KEY_VARIABLE, "--atoms", INSPECT)

    assert endpoint.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "Bearer [hidden] /mcp/[hidden]" in details(receipt)
    assert not any(secret in json.dumps(receipt) for secret in (KEY, in_path))
