import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx2 as httpx
import pytest

from arena_server.data.store import Store
from arena_server.errors import ArenaError
from tests.support.exports import run
from tests.support.server import Server, eventually, seat_two_agents


def move_over(agent, server):
    agent.http.base_url, agent.server = server.url, server


@pytest.mark.slow
def test_a_match_across_two_servers_loses_and_doubles_no_move_when_one_is_killed(postgres, tmp_path):
    url, made = postgres.new_database(), [[], []]

    def play(seat, agent, survivor):
        """The seat tries its own server, and turns to the other when that is gone."""

        def insist(name, **arguments):
            while True:
                with suppress(httpx.TransportError):
                    return getattr(agent, name)(**arguments)
                move_over(agent, survivor)

        while not (view := insist("wait_for_turn", timeout_seconds=50))["done"]:
            assert view["your_turn"], "The other server's move did not wake this one"
            insist("take_action", action=view["legal_actions"][0], expected_revision=view["revision"])
            made[seat].append(view["legal_actions"][0])

    with Server(tmp_path / "a", "--database", url) as doomed, Server(tmp_path / "b", "--database", url) as survivor:
        host, guest, match_id = seat_two_agents(doomed, "othello")
        move_over(guest, survivor)
        with ThreadPoolExecutor() as threads:
            playing = [threads.submit(play, *seated, survivor) for seated in enumerate([host, guest])]
            eventually(lambda: len(made[0]) >= 8 or playing[0].done(), wait=lambda _: time.sleep(0.001))
            doomed.kill()
        assert [one.result() for one in playing] == [None, None]
        episode, steps = survivor.episode(match_id)
        assert (episode["end_reason"], host.server) == ("terminal", survivor)
        assert [[step["action"] for step in steps if step["seat"] == seat] for seat in (0, 1)] == made

        # The database itself goes away and comes back.
        host.start_match(environment="tic_tac_toe", seats=["agent", "random"])
        postgres.stop()
        assert host.refused("get_observation")["code"] == "unavailable"
        postgres.start()
        assert eventually(lambda: host.call("get_observation")["ok"])
        assert host.move("4")["observation"]["board"][4] == "X"
    assert "not-for-logs" not in doomed.log.read_text() + survivor.log.read_text()


def test_a_store_is_copied_whole_and_its_live_matches_go_on(postgres, tmp_path):
    url = postgres.new_database()
    command = ["copy-store", url, "--data", tmp_path, "--json"]
    with Server(tmp_path) as server:
        agent = server.table()
        person = agent.person()
        for _ in range(4):
            agent.start_match(environment="kuhn_poker", seats=["random", "random"])
        agent.start_match(environment="tic_tac_toe", seats=["agent", "human"])
        agent.move("4")
        archive = agent.http.get("/api/episodes").content
        server.stop()
        copied = run(*command)
        assert (copied.status, copied.json["rows"]["matches"]) == (0, 5)
        with Server(tmp_path / "new", "--database", url, port=server.port):
            assert agent.http.get("/api/episodes").content == archive
            assert person.move("0")["observation"]["board"][:5] == ["O", ".", ".", ".", "X"]
            assert person.open_data()["ok"]
    again = run(*command)
    assert (again.status, "Copy into a new database" in again.stdout) == (2, True)
    assert "not-for-logs" not in again.stdout


def test_servers_that_start_at_once_migrate_once(postgres):
    url = postgres.new_database()
    script = f"from arena_server.data.store import Store; print(Store({url!r}).database.identity)"
    starting = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    with closing(Store(url)) as store:
        assert {one.communicate()[0].strip() for one in starting} == {store.database.identity}


def test_a_database_that_is_not_there_is_named_without_its_password(postgres):
    with pytest.raises(
        ArenaError, match=r"Cannot open the database postgresql://127.0.0.1:\d+/arena\d+x: .*does not exist"
    ):
        Store(postgres.new_database() + "x")


@pytest.mark.parametrize("password", ["hunter2?x", "hunter2/x", "x@hunter2", "x@y/hunter2", "x#hunter2"])
def test_no_part_of_an_odd_password_is_shown(postgres, password):
    with pytest.raises(ArenaError) as refusal:
        Store(postgres.new_database().replace("not-for-logs", password) + "x?password=hunter2")
    assert "hunter2" not in refusal.value.message
