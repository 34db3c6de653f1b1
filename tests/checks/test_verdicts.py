"""A verdict depends on how the game plays, and not on the machine or on the source's comments."""

import time
from types import SimpleNamespace

import pytest

from arena_server.checks import validate as validating
from arena_server.checks.validate import validate
from tests.checks.support import check, edit, game, quick
from tests.support.games import KUHN, LEAKY_KUHN, game_source, released_source

LATE_LEAK = edit(
    released_source("card_duel"),
    (
        "  return { seat: player, round, turn,",
        "  if (opponent.lanterns === 3 && you.lanterns === 1) opponent.hand = hands[1 - player];\n"
        "  return { seat: player, round, turn,",
    ),
)


def speed_up_the_wall_clock(monkeypatch, factor):
    """A stand-in for a machine so busy that all work takes `factor` times as long."""
    real, start = time.monotonic, time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: start + factor * (real() - start))


def cut_short(monkeypatch, source, stage, fraction=0.0):
    """A stand-in for the CPU budget runs out once the checks have got this far."""
    cpu = SimpleNamespace(seconds_left=1)
    monkeypatch.setattr(validating, "CpuBudget", lambda seconds: cpu)
    monkeypatch.setattr("arena_server.checks.runner._PROGRESS_SECONDS", -1)

    def progress(now, done):
        if now == stage and done >= fraction:
            cpu.seconds_left = 0

    return validate(source, "quick", progress)


def test_a_busy_machine_gets_the_same_report(monkeypatch):
    idle = quick(KUHN)
    speed_up_the_wall_clock(monkeypatch, 30)

    assert validate(KUHN, "quick") == idle


@pytest.mark.slow
def test_a_busy_machine_still_finds_a_leak_late_in_the_card_duel(monkeypatch):
    speed_up_the_wall_clock(monkeypatch, 10)
    report = validate(LATE_LEAK, "full")

    assert (report["ok"], report["coverage"]["cut_short"]) == (False, False)
    assert check(report, "V5")["views"]["field"].startswith("hands")


def test_a_comment_changes_nothing_but_the_hash():
    source = game("kuhn", ("bets: state.bets,", "bets: state.bets, rest: state.spare,"))

    assert quick(f"{source}\n// A comment.") | {"code_hash": None} == quick(source) | {"code_hash": None}


@pytest.mark.parametrize(
    "stage", ["Playing games", "Replaying in another process", "Drawing boards", "Looking for leaks"]
)
def test_a_sample_that_was_cut_short_passes_no_check(monkeypatch, stage):
    report = cut_short(monkeypatch, KUHN, stage)

    assert (report["ok"], report["coverage"]["cut_short"]) == (False, True)
    assert {entry["status"] for entry in report["checks"]} == {"skip"}
    assert f"CPU time while {stage.lower()}" in check(report, "V5")["message"]


def test_a_fault_that_was_found_before_the_cut_still_fails(monkeypatch):
    broken = game_source(
        step="if (!random.int(9)) throw new Error('oops'); return { state, rewards: [0, 0], terminal: ++state.n > 9 };"
    )

    assert check(cut_short(monkeypatch, broken, "Playing games", 0.01), "V3")["status"] == "fail"
    assert check(cut_short(monkeypatch, LEAKY_KUHN, "Looking for leaks", 0.57), "V5")["status"] == "fail"


def test_a_game_that_never_ended_before_the_cut_is_told_so(monkeypatch):
    endless = game_source({"max_steps": 100_000}, step="state.n++; return { state, rewards: [0, 0], terminal: false };")

    assert "terminal: true" in check(cut_short(monkeypatch, endless, "Playing games", 0.01), "V4")["message"]
