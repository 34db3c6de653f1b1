"""What holds for every report."""

import json
import os
import subprocess
import sys
from dataclasses import replace

from arena_server.checks.depth import DEPTHS
from arena_server.checks.validate import validate
from tests.checks.support import check, game, quick
from tests.support.games import KUHN, game_source

KEYS = [
    "id",
    "title",
    "status",
    "message",
    "function",
    "line",
    "repair",
    "seed",
    "actions",
    "players",
    "draws",
    "views",
]


def test_every_key_is_present_whether_or_not_the_game_loads():
    for report in (quick(KUHN), quick("function (")):
        assert list(report) == [
            "ok",
            "depth",
            "code_hash",
            "checks",
            "matrix",
            "reveals",
            "coverage",
            "utility",
            "hints",
            "search",
        ]
        assert [entry["id"] for entry in report["checks"]] == [f"V{number}" for number in range(9)]
        assert all(list(entry) == KEYS for entry in report["checks"])
        assert json.loads(json.dumps(report)) == report


def test_a_game_that_search_cannot_play_is_told_so_and_still_passes():
    sound, broken = quick(KUHN), quick(KUHN + "function sample_state() { throw new Error('no deck'); }")
    assert (sound["search"]["plays"], broken["search"]["plays"], broken["ok"]) == (True, False, True)
    assert broken["checks"] == sound["checks"]
    assert quick(game_source(step="throw new Error('oops');"))["search"] is None


def test_another_process_writes_the_same_report():
    source = game("kuhn", ("bets: state.bets,", "bets: state.bets, rest: state.spare,"))
    script = "import json, sys; from arena_server.checks.validate import validate as v; "
    script += "print(json.dumps(v(sys.stdin.read(), 'quick')))"
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}

    written = subprocess.check_output([sys.executable, "-c", script], input=source, text=True, env=environment)

    assert json.loads(written) == quick(source)


def test_progress_only_rises_and_ends_at_one():
    told = []
    validate(KUHN, "quick", lambda stage, fraction: told.append((stage, fraction)))
    fractions = [fraction for _, fraction in told]

    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert "Looking for leaks" in dict(told)


def test_a_sample_that_was_cut_short_says_so_and_is_not_ok(monkeypatch):
    monkeypatch.setitem(DEPTHS, "quick", replace(DEPTHS["quick"], cpu_seconds=0))
    report = validate(KUHN, "quick")

    assert not report["ok"]
    assert {entry["status"] for entry in report["checks"][1:]} == {"skip"}
    assert "CPU time" in report["coverage"]["summary"]


def test_the_report_of_a_wide_game_with_long_names_stays_small_and_keeps_the_leak():
    source = game_source(
        {"players": 8, "visibility": {"n": "everyone"}},
        top="const record = (make) => Object.fromEntries([...'abcdefghij'].map((key) => [key.repeat(30), make()]));"
        "const die = () => random.int(3);",
        init="return { n: 0, players: 8, all: record(() => record(die)), ['z'.repeat(900)]: die() };",
        observe="return { n: state.n, padding: 'é'.repeat(3000), z: state['z'.repeat(900)] };",
    )
    report = quick(source)

    assert len(json.dumps(report, ensure_ascii=False).encode()) < 30_000
    assert len(check(report, "V5")["message"]) < 600
    assert report["matrix"]["omitted"] > 0
    assert report["matrix"]["rows"][-1]["cells"][check(report, "V5")["views"]["seat"]]["flag"] == "leak"
