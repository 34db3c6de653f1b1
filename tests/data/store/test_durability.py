import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena_server.bench.drills.processes import children_of, is_running
from arena_server.bench.drills.suite import DRILLS, run_drill
from tests.support.games import game_source
from tests.support.server import Server, eventually, seat_two_agents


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


@pytest.mark.slow
@pytest.mark.sweep("sqlite")
def test_no_acknowledged_move_is_lost_or_doubled_when_killed_under_load(database_url):
    report = run_drill(DRILLS["kill"], rounds=2, seed=0, serve_options=["--database", database_url])
    assert report.status == "held", report
    assert report.counts["kills_with_a_move_in_flight"] == 2
    assert report.counts["moves_acknowledged"] > report.counts["episodes_replayed"] > 0


@pytest.mark.slow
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
