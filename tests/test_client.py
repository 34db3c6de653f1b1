import logging
import socket
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO

import pytest

from arena_dataset import load
from arena_server.client import Client, ClientError
from tests.support.server import Server


class Relay(ThreadingHTTPServer):
    """Stands in for a bad network in front of the real server. `faults[tool]` lists what befalls its next calls."""

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), Relaying)
        self.upstream = server.client()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults = {}
        self.calls = []


class Relaying(BaseHTTPRequestHandler):
    def do_POST(self):
        tool = self.path.rpartition("/")[2].partition("?")[0]
        self.server.calls.append(tool)
        fault = (self.server.faults.get(tool) or [None]).pop(0)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if fault == "request lost":
            return
        if fault == "busy":
            self.answer(429, b'{"ok": false, "error": {"code": "rate_limited", "message": "Slow down."}}')
            return
        headers = {"Authorization": self.headers["Authorization"]} if "Authorization" in self.headers else {}
        reply = self.server.upstream.request(self.command, self.path, content=body, headers=headers)
        if fault in (200, 502):
            self.answer(fault, b"<h1>Some other page</h1>")
        elif fault != "reply lost":
            self.answer(reply.status_code, reply.content, cut=10 if fault == "reply cut" else None)

    do_GET = do_POST  # noqa: N815

    def answer(self, status, body, cut=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def relay(server):
    with Relay(server) as started:
        threading.Thread(target=started.serve_forever, args=(0.01,)).start()
        yield started
        started.shutdown()


def play_first_moves(match):
    for turn in match.turns():
        assert turn.act(turn.legal_actions[0])
    return match.returns


def refusal(attempt):
    with pytest.raises(ClientError) as error:
        attempt()
    return error.value


def test_an_agent_plays_a_bot_and_gets_its_data(server):
    with Client(server.url + "/", label="tester") as client:
        match = client.start("kuhn_poker", ["agent", "random"], seed=3)
        assert (match.seat, match.returns, match.end_reason, "bluffing" in match.rules) == (0, [0, None], None, True)
        assert refusal(match.export).code == "forbidden"
        for turn in match.turns():
            turn.act("bet", rationale=f"I hold {turn.observation['card']}", confidence=4)
        assert sum(step[3] for step in load(StringIO(match.export()), seat=0)) == match.returns[0]
        assert server.client().get(match.export_url()).text == match.export()
        assert "kuhn_poker" in [game["id"] for game in client.call("list_environments", query="kuhn")["environments"]]
    episode, [step, *_] = server.episode(match.id)
    assert (episode["returns"], episode["seats"][0]["label"], match.end_reason) == (match.returns, "tester", "terminal")
    assert (step["rationale"], step["confidence"]) == (f"I hold {step['observation']['card']}", 4)


@pytest.mark.parametrize(("game", "returns"), [("tic_tac_toe", [1, -1]), ("goofspiel", [0, 0])])
def test_two_agents_meet_by_an_invite_link(server, game, returns):
    with Client(server.url) as host, ThreadPoolExecutor() as threads:
        match = host.start(game, ["agent", "open"])
        hosting = threads.submit(play_first_moves, match)
        with Client(match.invites[0]) as guest:
            assert play_first_moves(guest.join()) == hosting.result() == returns


def test_an_mcp_address_resumes_the_match_that_the_person_started(server):
    table = server.table()
    person = table.person()
    person.start_match(environment="tic_tac_toe", seats=["human", "agent"])
    person.move("4")
    with Client(table.mcp_url, label="late") as client:
        match = client.resume()
        turn = next(match.turns())
        assert (client.mcp_url, client.page_url, turn.observation["board"][4]) == (table.mcp_url, None, "X")
        assert turn.act("0")
        match.resign()
    episode, _ = server.episode(match.id)
    assert (episode["end_reason"], episode["ended_by"], episode["seats"][1]["label"]) == ("resigned", 1, "late")


def test_a_refused_move_comes_again_and_a_skipped_turn_is_an_error(server):
    with Client(server.url) as client:
        turns = client.start("tic_tac_toe", ["agent", "random"]).turns()
        first = next(turns)
        error = refusal(lambda: first.act("9"))
        assert (error.code, str(error)) == ("illegal_action", f"illegal_action: {error.message}")
        assert next(turns) == first
        assert first.act("4")
        assert refusal(lambda: first.act("5")).code == "stale_revision"
        assert next(turns).revision > first.revision
        assert "turn.act" in refusal(lambda: next(turns)).message


def test_a_match_that_ends_while_the_agent_thinks_ends_its_loop(server):
    with Client(server.url) as host, Client(server.url) as guest:
        match, played = host.start("tic_tac_toe", ["agent", "open"]), []
        for turn in match.turns():
            guest.join(match.invites[0]).resign()
            played.append(turn.act("4"))
    assert (played, match.end_reason) == ([False], "resigned")


@pytest.mark.parametrize("fault", ["request lost", "reply lost", "reply cut", 502, "busy"])
def test_a_move_is_neither_lost_nor_doubled(server, relay, fault):
    relay.faults = {tool: [fault, None] * 9 for tool in ("tools", "tables", "take_action", "episodes")}
    with Client(relay.url) as client:
        match, played = client.start("tic_tac_toe", ["agent", "random"]), []
        for turn in match.turns():
            played.append(turn.legal_actions[0])
            assert turn.act(played[-1])
        assert match.export() == server.client().get("/api/episodes", params={"match_id": match.id}).text
    assert [step["action"] for step in server.episode(match.id)[1] if step["seat"] == 0] == played
    assert relay.calls.count("take_action") == 2 * len(played)


def test_joining_and_resigning_survive_a_lost_reply(server, relay):
    invite = server.table().start_match(environment="kuhn_poker", seats=["agent", "open"])["invites"][0]["code"]
    relay.faults = {"join_match": ["reply lost"], "leave_match": ["reply lost"]}
    with Client(f"{relay.url}/join/{invite}") as client:
        match = client.join()
        match.resign()
    assert (match.seat, match.end_reason, relay.calls[2:]) == (1, "resigned", ["join_match"] * 2 + ["leave_match"] * 2)


@pytest.mark.parametrize("fault", ["reply lost", 502])
def test_a_call_that_may_have_taken_effect_is_not_sent_again(relay, fault):
    relay.faults = {"start_match": ["busy", fault], "leave_match": [fault]}
    with Client(relay.url) as client:
        assert refusal(lambda: client.start("kuhn_poker", ["agent", "random"])).code == "outcome_unknown"
        assert client.resume().environment == "kuhn_poker"
        assert refusal(lambda: client.call("leave_match")).code == "outcome_unknown"
    assert (relay.calls.count("start_match"), relay.calls.count("leave_match")) == (2, 1)


def test_retries_are_bounded_and_the_move_can_be_sent_later(relay):
    with Client(relay.url, retry_seconds=0.1) as client:
        match = client.start("tic_tac_toe", ["agent", "random"])
        turn = next(match.turns())
        relay.faults = {"take_action": ["reply lost"] * 100}
        assert refusal(lambda: turn.act("4")).code == "unreachable"
        assert relay.calls.count("take_action") <= 4
        relay.faults = {}
        assert turn.act("4")
    assert match.view["duplicate"]


def test_it_plays_on_through_a_killed_server(tmp_path):
    with Server(tmp_path) as server, Client(server.url) as host, ThreadPoolExecutor() as threads:
        match = host.start("tic_tac_toe", ["open", "agent"])
        waiting = threads.submit(play_first_moves, match)
        with Client(match.invites[0]) as guest:
            joined = guest.join()
            server.kill()
            moving = threads.submit(play_first_moves, joined)
            starting = threads.submit(host.start, "kuhn_poker", ["agent", "random"])
            server.start()
            assert moving.result() == waiting.result() == [1, -1]
        assert starting.result().environment == "kuhn_poker"
        assert [step["action"] for step in server.episode(match.id)[1]] == list("0123456")


def test_no_secret_is_in_any_message_repr_or_log(server, relay, caplog):
    caplog.set_level(logging.DEBUG)
    table = server.table()
    page_token = table.page_url.rpartition("/")[2]
    with Client(f"{relay.url}/mcp/{table.key}", retry_seconds=0) as client, closing(socket.socket()) as unheard:
        unheard.bind(("127.0.0.1", 0))
        match = client.start("kuhn_poker", ["agent", "open"])
        relay.faults = {"get_observation": ["reply lost", 200], "start_match": ["reply lost"]}
        attempts = [
            (client.resume, "unreachable"),
            (client.resume, "unreachable"),
            (lambda: client.start("kuhn_poker"), "outcome_unknown"),
            (lambda: client.start(table.key), "not_found"),
            (lambda: client.call(table.mcp_url), "not_found"),
            (lambda: client.start("kuhn_poker", {"agent"}), "invalid_arguments"),
            (client.join, "invalid_arguments"),
            (lambda: Client(table.mcp_url + "0").resume(), "forbidden"),
            (lambda: Client(table.page_url), "invalid_arguments"),
            (lambda: Client(table.mcp_url.removeprefix("http://")), "invalid_arguments"),
            (lambda: Client(table.mcp_url + "."), "invalid_arguments"),
            (lambda: Client(f"http://127.0.0.1:port/mcp/{table.key}"), "invalid_arguments"),
            (lambda: Client(f"http://127.0.0.1:{unheard.getsockname()[1]}/mcp/{table.key}"), "unreachable"),
        ]
        errors = [refusal(attempt) for attempt, _ in attempts]
        assert [error.code for error in errors] == [code for _, code in attempts]
        traces = [traceback.format_exception(error) for error in errors]
        said = repr([client, match, next(match.turns()), errors, traces, caplog.text])
    assert [secret for secret in (table.key, page_token) if secret in said] == []


def test_it_imports_nothing_else_of_the_server():
    script = "import sys, arena_server.client; print([name for name in sys.modules if 'arena' in name])"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "['arena_server', 'arena_server.client']\n"
