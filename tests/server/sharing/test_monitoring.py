import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.games import game_source
from tests.support.monitoring import figure, log_lines, samples
from tests.support.server import Server, eventually, seat_two_agents

ACCEPT = {"Accept": "application/json, text/event-stream"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("shared"), shared=True) as started:
        yield started


def call_over_mcp(agent, name):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}}
    return agent.http.post(agent.mcp_url, json=request, headers=ACCEPT).json()["result"]["structuredContent"]


def test_a_match_shows_in_the_metrics_and_the_log(shared):
    host, guest, _ = seat_two_agents(shared, "tic_tac_toe")
    with ThreadPoolExecutor() as threads, host.person().socket():
        waiting = threads.submit(guest.wait_for_turn, timeout_seconds=50)
        eventually(lambda: figure(shared, "arena_waiters") == 1)
        assert (figure(shared, "arena_open_sockets"), figure(shared, "arena_live_matches")) == (1, 1)
        view = host.move("4")
        assert waiting.result()["your_turn"]
    assert host.refused("take_action", action="0", expected_revision=view["revision"])["code"] == "not_your_turn"
    assert call_over_mcp(guest, "take_action")["error"]["code"] == "invalid_arguments"
    assert call_over_mcp(guest, "leave_match")["done"]

    eventually(lambda: figure(shared, "arena_open_sockets") == 0)
    assert (figure(shared, "arena_waiters"), figure(shared, "arena_live_matches")) == (0, 0)
    assert (
        figure(shared, "arena_moves_total") == figure(shared, "arena_matches_ended_total", end_reason="resigned") == 1
    )
    for interface, outcome in [("http", "ok"), ("http", "not_your_turn"), ("mcp", "invalid_arguments")]:
        assert figure(shared, "arena_tool_calls_total", tool="take_action", interface=interface, outcome=outcome) == 1
    assert figure(shared, "arena_tool_seconds_count", tool="take_action") == 3
    assert figure(shared, "arena_requests_total", route="/mcp/{agent_key}", method="POST", status="200") == 2
    assert figure(shared, "process_resident_memory_bytes") > 0 or sys.platform != "linux"

    moves = [line for line in log_lines(shared, "request") if line["tool"] == "take_action"]
    assert [(line["route"], line["status"], line["error"]) for line in moves] == [
        ("/api/tools/{name}", 200, None),
        ("/api/tools/{name}", 409, "not_your_turn"),
        ("/mcp/{agent_key}", 200, "invalid_arguments"),
    ]
    (ending,) = log_lines(shared, "match ended")
    assert (ending["game"], ending["end_reason"], ending["moves"]) == ("tic_tac_toe", "resigned", 1)
    assert ending["table"] == moves[0]["table"] == moves[1]["table"] != moves[2]["table"]
    assert log_lines(shared, "started")[0]["url"] == shared.url


@pytest.mark.slow
def test_a_runaway_game_counts_as_a_workers_restart(shared):
    agent = shared.table()
    agent.draft(game_source(step="for (;;);"))
    agent.start_match(seats=["agent", "random"])
    assert figure(shared, "arena_worker_restarts_total") == 0
    agent.refused("take_action", action="a", expected_revision=agent.get_observation()["revision"])
    assert figure(shared, "arena_worker_restarts_total") == 2  # The step with its views, and then alone.


def test_a_visitor_cannot_add_series(shared):
    agent = shared.table()
    agent.http.get("/invented")
    agent.http.request("INVENTED", "/healthz")
    agent.call("invented")
    call_over_mcp(agent, "invented")
    assert figure(shared, "arena_tool_calls_total", tool="other", outcome="not_found") == 2
    assert "invented" not in str(samples(shared)).lower() + shared.log.read_text().lower()


def test_the_metrics_are_the_operators_once_a_server_is_shared(shared, server):
    assert shared.client().get("/metrics").status_code == shared.table().http.get("/metrics").status_code == 401
    assert "arena_moves_total" in server.client().get("/metrics").text
    assert "request method=" not in server.log.read_text()


def test_a_librarys_line_is_json_too(shared):
    shared.client().get("/healthz", headers={"Connection": "Upgrade", "Upgrade": "gopher"})
    assert eventually(lambda: [line for line in log_lines(shared) if line["logger"] == "uvicorn.error"])


CARELESS = """
import logging, sys
from arena_server.server.routes.logs import start_logging
start_logging(sys.argv[1], "info", shared=True, operator_token="the-operators-own-token")
library, view = logging.getLogger("library"), "A SEAT'S " + "VIEW"
library.info("GET /chatter")
library.warning("%s and %s \\x1b \\ud800", "k" + "0a" * 16, "the-operators-own-token", extra={"attached": view})
try:
    try:
        {}[view]
    except KeyError as error:
        raise ExceptionGroup(view, [error]) from None
except Exception:
    library.exception("It broke")
"""


@pytest.mark.sweep("json")
@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_careless_line_gives_nothing_away(log_format):
    log = subprocess.run([sys.executable, "-c", CARELESS, log_format], capture_output=True, text=True).stderr
    assert "k[redacted] and [redacted]" in log
    assert "KeyError" in log
    assert [text for text in ("VIEW", "chatter", "\x1b", "Logging error") if text in log] == []
    if log_format == "json":
        assert [json.loads(line)["level"] for line in log.splitlines()] == ["warning", "error"]
