import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.deployment import is_listening
from tests.support.monitoring import figure, log_lines
from tests.support.processes import descendants_of, is_running
from tests.support.server import ARENA, Server, eventually, seat_two_agents


@contextmanager
def move_in_flight(agent, action):
    """The server has begun the request. What this yields sends the rest, if asked to, and returns the reply."""
    body = json.dumps({"action": action, "expected_revision": agent.get_observation()["revision"]}).encode()
    head = (
        f"POST /api/tools/take_action HTTP/1.1\r\nHost: 127.0.0.1:{agent.server.port}\r\nExpect: 100-continue\r\n"
        f"Authorization: Bearer {agent.key}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", agent.server.port), 60) as link, link.makefile("rb") as replies:
        link.sendall(head.encode())
        assert b" 100 " in replies.readline()

        def reply(*, finish):
            link.sendall(body * finish)
            return json.loads(replies.read().rpartition(b"\r\n\r\n")[2])

        yield reply


def begin_to_stop(server, number):
    server.process.send_signal(number)
    eventually(lambda: not is_listening(server.port))


def assert_stops_cleanly(server, children):
    server.process.communicate(timeout=60)
    assert server.process.returncode == 0
    assert children
    assert list(filter(is_running, children)) == []
    assert log_lines(server)[-1]["message"] == "stopped"


@pytest.mark.sweep("SIGTERM")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name)
def test_a_signal_finishes_moves_releases_everyone_and_loses_nothing(tmp_path, number):
    with Server(tmp_path, command=ARENA, shared=True) as server, ThreadPoolExecutor() as threads:
        host, guest, _ = seat_two_agents(server, "tic_tac_toe")
        waiting = threads.submit(guest.wait_for_turn, timeout_seconds=50)
        eventually(lambda: figure(server, "arena_waiters") == 1)
        children = descendants_of(server.process.pid)
        listening = server.client().stream("GET", guest.mcp_url, headers={"Accept": "text/event-stream"})
        with host.person().socket() as page, move_in_flight(host, "4") as reply, listening as stream:
            page.recv(30)
            begin_to_stop(server, number)
            assert not waiting.result()["your_turn"]
            with pytest.raises(ConnectionClosed) as closed:
                page.recv(30)
            assert closed.value.rcvd.code == 1012  # Service restart.
            assert reply(finish=True)["observation"]["board"][4] == "X"
            stream.read()
        assert_stops_cleanly(server, children)
        assert {line["level"] for line in log_lines(server)} == {"info"}

        server.start()
        assert guest.move("0")["observation"]["board"][4] == "X"


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["second_ctrl_c", "time_is_up"])
def test_a_request_that_cannot_be_waited_for_is_told_to_come_again(tmp_path, cause):
    with Server(tmp_path, command=ARENA, shared=True) as server:
        host, _, _ = seat_two_agents(server, "tic_tac_toe")
        children = descendants_of(server.process.pid)
        with move_in_flight(host, "4") as reply:
            begin_to_stop(server, signal.SIGINT)
            if cause == "second_ctrl_c":
                server.process.send_signal(signal.SIGINT)
            assert reply(finish=False)["error"]["code"] == "unavailable"
        assert_stops_cleanly(server, children)
