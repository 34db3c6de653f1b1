"""The command, and each drill at a short length. tests/data/store runs `kill` on both databases."""

import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest
from typer.testing import CliRunner

from arena_server.bench.drills.background_players import background_players
from arena_server.bench.drills.processes import descendants_of, is_running
from arena_server.bench.drills.report import UndecidedError
from arena_server.bench.drills.suite import DRILLS, Plan, run_drill
from arena_server.cli import app
from tests.support.server import ARENA, eventually


@contextmanager
def drilling(tmp_path, *arguments, **variables):
    """With the operator's own store named in the environment. Nothing may appear there, or stay in TMPDIR."""
    own = {"ARENA_DATA": f"{tmp_path}/own", "ARENA_DATABASE": f"sqlite:///{tmp_path}/own.db", "TMPDIR": str(tmp_path)}
    environment = os.environ | own | {"ARENA_MODELS": f"{tmp_path}/missing.toml"} | variables
    command, pipe = [ARENA, "drill", "--json", *arguments], subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert list(tmp_path.iterdir()) == []


def held(tmp_path, name, rounds, **variables):
    with drilling(tmp_path, name, "--rounds", str(rounds), **variables) as process:
        output, errors = process.communicate()
    assert (process.returncode, errors) == (0, ""), output
    report = json.loads(output)["drills"][name]
    assert report["status"] == "held"
    assert report["counts"]["episodes_replayed"] > 0
    return {**report["counts"], "stand_in": report["stand_in"]}


@pytest.mark.slow
def test_workers_are_killed_in_mid_step(tmp_path):
    counts = held(tmp_path, "workers", 8)
    assert counts["moves_interrupted"] == 8
    assert counts["workers_killed_in_mid_step"] == 8 + counts["moves_refused_whole"]


@pytest.mark.sweep("True")
@pytest.mark.slow
@pytest.mark.parametrize("has_bubblewrap", [True, False])
def test_a_full_disk(tmp_path, has_bubblewrap):
    counts = held(tmp_path, "disk", 1, **({} if has_bubblewrap else {"PATH": str(tmp_path)}))
    assert counts["moves_refused_whole"] > 0
    assert counts["stand_in"] is None if has_bubblewrap else "RLIMIT_FSIZE" in counts["stand_in"]


@pytest.mark.slow
def test_bad_sockets(tmp_path):
    counts = held(tmp_path, "sockets", 1)
    assert counts["pages_dropped"] == counts["reconnected_with_the_current_state"] > 0
    assert counts["deaf_pages_never_let_go"] == 0


@pytest.mark.slow
def test_runaways(tmp_path):
    counts = held(tmp_path, "runaways", 2)
    assert counts["runaway_calls"] == counts["stopped_and_named"] == 10
    assert counts["honest_moves_meanwhile"] > 0


@pytest.mark.sweep("SIGINT")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_drill_leaves_nothing_behind(tmp_path, name):
    with drilling(tmp_path, "kill") as process:
        started = eventually(lambda: len(found := descendants_of(process.pid)) > 1 and found)
        process.send_signal(signal.Signals[name])
        output, errors = process.communicate()
    assert (process.returncode, errors) == (2, "")
    assert "interrupted" in json.loads(output)["error"]["message"]
    assert not any(map(is_running, started))


@pytest.mark.slow
def test_a_store_that_loses_a_step_is_caught():
    async def lose_a_step(drill):
        await drill.server.start()
        async with background_players(drill):
            pass
        with closing(sqlite3.connect(drill.server.data / "arena.db")) as store, store:
            store.execute("UPDATE steps SET document = replace(document, '\"Move 0\"', '\"Another\"')")
        await drill.check_export()

    report = run_drill(Plan(lose_a_step, 1), rounds=1, seed=0)
    assert (report.status, report.counts["moves_lost"], report.counts["moves_invented"]) == ("failed", 1, 1)


def test_the_exit_status_is_the_worst_verdict(monkeypatch):
    async def hold(drill):
        drill.report.count("things_done", drill.rounds)

    async def doubt(_drill):
        raise UndecidedError("It could not be done.")

    async def fail(drill):
        drill.report.find("It broke.")

    for stand_in in (hold, doubt, fail):
        monkeypatch.setitem(DRILLS, stand_in.__name__, Plan(stand_in, 1200))

    def run(*arguments):
        result = CliRunner().invoke(app, ["drill", *arguments])
        return result.exit_code, result.output

    assert run("hold") == (0, "hold: held\n      1,200  things done\n")
    assert run("doubt", "hold")[0] == 2
    assert run("fail", "doubt") == (
        1,
        "fail: failed\n  Finding: It broke.\ndoubt: undecided\n  Undecided: It could not be done.\n",
    )
    status, output = run("hold", "flood")
    assert status == 2
    assert 'There is no "flood". Choose from kill, workers, disk, sockets, runaways' in output
