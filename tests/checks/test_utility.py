"""`meta.utility`: declared, contradicted by play, or measured."""

import pytest

from arena_server.checks.trace import trace
from arena_server.engine.utility import measure
from tests.checks.support import brief, check, complaints, game


def kuhn(utility):
    return game("kuhn", ("players: 2,", f"players: 2, utility: {utility},"))


@pytest.mark.parametrize(
    ("matches", "utility"),
    [
        ([[[0, 0], [1, -1]], [[0, 0]]], "zero_sum"),
        ([[[0.1, 0.2, -0.3]]], "zero_sum"),
        ([[[1, 0], [0, 1]], [[0, 0]]], "cooperative"),
        ([[[1, 1], [-1, -1]]], "cooperative"),
        ([[[1, 1]], [[1, -1]]], "general"),
        ([[[1, 0]], [[0, 1]]], "general"),
        ([[[0, 0]]], None),
        ([[[3]]], None),
    ],
)
def test_it_is_measured_from_returns_or_else_from_steps(matches, utility):
    assert measure(matches) == utility


def test_a_declaration_that_play_bears_out_is_kept():
    report = brief(kuhn('"general"'))

    assert (report["utility"], complaints(report)) == ("general", {})


def test_a_declaration_that_play_contradicts_is_warned_of_with_the_match(worker):
    source = kuhn('"cooperative"')
    warning = check(brief(source), "V4")

    assert warning["status"] == "warn"
    assert 'though meta.utility is "cooperative"' in warning["message"]
    assert sum(trace(worker, source, warning["seed"], warning["actions"])["steps"][-1]["rewards"]) == 0


@pytest.mark.parametrize("written", ['"zero-sum"', "{ min: -2, max: 2 }"])
def test_a_game_that_used_the_key_for_something_else_still_passes(written):
    report = brief(kuhn(written))

    assert (report["ok"], report["utility"]) == (True, "zero_sum")
    assert "so it was measured instead" in complaints(report)["V4"]
