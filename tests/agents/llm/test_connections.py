"""The client that a process keeps, against the stand-in."""

import multiprocessing
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena_server.agents.llm import http
from tests.support.models import hangs, plays, trickles
from tests.support.server import eventually


@pytest.fixture
def player(player_of, monkeypatch):
    """On a busy machine, a connection could lie idle for long enough to be dropped."""
    monkeypatch.setattr(http, "_IDLE_SECONDS", 3600)
    monkeypatch.setattr(http._clients[-1], "_transports", {})
    return player_of()


def test_seats_share_one_connection_and_one_thread(player, stand_in):
    assert [player.decide().retries for _ in range(5)] == [0] * 5
    assert len(stand_in.connections) == 1
    assert [thread.name for thread in threading.enumerate()].count("model requests") == 1


def test_a_connection_that_the_endpoint_closed_costs_no_try(player, stand_in):
    player.decide()
    stand_in.connections[0].shutdown(socket.SHUT_RDWR)
    eventually(lambda: stand_in.connections[0].fileno() < 0)
    assert (player.decide().retries, len(stand_in.connections)) == (0, 2)


@pytest.mark.parametrize("fault", [hangs, trickles])
def test_a_late_reply_is_not_taken_for_the_next_ones(player, stand_in, fault):
    player.decide()
    stand_in.script, stand_in.otherwise = [fault], plays(1)
    with ThreadPoolExecutor() as pool:
        abandoned = pool.submit(player.decide)
        eventually(lambda: not stand_in.script)
        player.stop.set()
    assert abandoned.exception().code == "unavailable"
    player.stop.clear()
    stand_in.released.set()
    decision = player.decide()
    assert (decision.action, decision.retries) == ("bet", 0)


def test_slow_requests_hold_up_no_other(player, stand_in):
    stand_in.script = [hangs] * 3
    with ThreadPoolExecutor(3) as pool:
        slow = [pool.submit(player.decide) for _ in range(3)]
        eventually(lambda: not stand_in.script)
        assert (player.decide().retries, any(one.done() for one in slow)) == (0, False)
        stand_in.released.set()
    assert [one.result().retries for one in slow] == [0] * 3


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_its_own_connection_and_leaves_its_parents_alone(player, stand_in):
    player.decide()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(player.decide().retries), daemon=True)
    child.start()
    child.join(60)
    assert (child.exitcode, player.decide().retries) == (0, 0)
    assert (len(stand_in.requests), len(stand_in.connections)) == (3, 2)
