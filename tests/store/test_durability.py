import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2 as httpx
import pytest

from tests.support.games import game_source
from tests.support.processes import children_of, is_running
from tests.support.server import Server, eventually, seat_two_agents

COUNTING = game_source(
    {"players": 1, "max_steps": 100_000},
    legal_actions="return [String(state.n)];",
    step="state.n++; return { state, rewards: [1], terminal: false };",
)


def test_live_matches_and_held_choices_survive_kill_9(tmp_path, database_url):
    with Server(tmp_path, "--database", database_url) as server:
        first, second, match_id = seat_two_agents(server, "rock_paper_scissors")
        choice = {"action": "rock", "expected_revision": first.get_observation()["revision"]}
        first.take_action(**choice)
        before = second.get_observation()
        server.kill()
        server.start()
        assert second.get_observation() == before
        assert first.take_action(**choice)["duplicate"] is True
        assert second.move("scissors")["returns"] == [1, -1]
        assert server.episode(match_id)[0]["length"] == 2


@pytest.mark.sweep("sqlite")
def test_no_acknowledged_move_is_lost_or_doubled_when_killed_under_load(tmp_path, database_url):
    (tmp_path / "counting.js").write_text(COUNTING)
    stop = threading.Event()

    def play(agent, view):
        acknowledged = 0
        while True:
            try:
                view = agent.take_action(action=str(acknowledged), expected_revision=view["revision"])
            except httpx.TransportError:
                time.sleep(0.05)
                continue
            acknowledged += 1
            assert view["observation"] == {"n": acknowledged}
            if stop.is_set():
                return acknowledged

    with (
        Server(tmp_path / "data", "--watch", tmp_path, "--database", database_url) as server,
        ThreadPoolExecutor() as threads,
    ):
        agents = [server.table() for _ in range(4)]
        views = [agent.start_match(environment="counting", seats=["agent"]) for agent in agents]
        players = [threads.submit(play, *pair) for pair in zip(agents, views, strict=True)]
        try:
            for pause in random.Random(0).choices([0.2, 0.3, 0.45], k=4):
                time.sleep(pause)
                server.kill()
                server.start()
        finally:
            stop.set()
        for agent, player in zip(agents, players, strict=True):
            acknowledged = player.result(60)
            steps = server.episode(agent.leave_match()["match_id"])[1]
            assert [step["action"] for step in steps] == [str(n) for n in range(acknowledged)]


@pytest.mark.sweep
def test_bots_go_on_after_a_restart(tmp_path):
    slow = "for (let i = 0; i < 3e5; i++); state.n++; return { state, rewards: [0, 0], terminal: state.n === 500 };"
    with Server(tmp_path / "data") as server:
        agent = server.table()
        environment = agent.draft(game_source(step=slow, legal_actions="return player ? ['a'] : [];"))
        started = agent.start_match(environment=environment, seats=["agent", "random"])
        server.kill()
        server.start()
        assert eventually(lambda: agent.wait_for_turn()["end_reason"]) == "terminal"
        assert server.episode(started["match_id"])[0]["length"] == 500


def test_killed_workers_cost_no_move_and_none_outlives_the_server(tmp_path):
    with Server(tmp_path) as server:
        x, o, _ = seat_two_agents(server, "tic_tac_toe")
        for worker in children_of(server.process.pid):
            os.kill(worker, signal.SIGKILL)
        x.move("4")
        assert o.get_observation()["observation"]["board"][4] == "X"
        workers = children_of(server.process.pid)
        assert workers
        server.kill()
        eventually(lambda: not any(map(is_running, workers)))


def test_stopping_answers_those_who_wait(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor() as threads:
        _, o, _ = seat_two_agents(server, "tic_tac_toe")
        waiting = threads.submit(o.wait_for_turn, timeout_seconds=50)
        time.sleep(1)
        server.stop()
        assert waiting.result()["your_turn"] is False


def test_two_processes_on_one_database_apply_a_move_once(tmp_path):
    with Server(tmp_path) as one, Server(tmp_path) as other, ThreadPoolExecutor() as threads:
        x, _, match_id = seat_two_agents(one, "tic_tac_toe")
        revision = x.get_observation()["revision"]

        def send(square):
            url = f"{(one, other)[square % 2].url}/api/tools/take_action"
            return x.http.post(url, json={"action": str(square), "expected_revision": revision}).json()["ok"]

        assert sum(threads.map(send, range(8))) == 1
        x.leave_match()
        assert other.episode(match_id)[0]["length"] == 1
