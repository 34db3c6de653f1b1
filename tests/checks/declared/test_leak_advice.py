"""What V5 says about a path that matches nothing, a view worked out from secrets, and a lack of time."""

import pytest

from arena_server.checks.declared import check as declared
from arena_server.checks.declared import verdict
from arena_server.engine.processes.cpu_budget import CpuBudget
from tests.checks.support import brief, check, game


@pytest.mark.parametrize(
    ("declaration", "named"),
    [
        ('deducible: ["cards.card"], visibility: {', '"cards.card" in meta.deducible'),
        ('visibility: { spares: "nobody",', '"spares" in meta.visibility'),
    ],
)
def test_a_path_that_cannot_match_is_a_warning(declaration, named):
    entry = check(brief(game("kuhn", ("visibility: {", declaration))), "V5")

    assert entry["status"] == "warn"
    assert f"No sampled state has {named}, which is probably a typo" in entry["message"]


def test_a_mistyped_path_is_named_beside_the_leak_that_it_causes():
    entry = check(brief(game("kuhn", ('"cards.$seat"', '"card.$seat"'))), "V5")

    assert entry["status"] == "fail"
    assert '"card.$seat" in meta.visibility, which is probably a typo' in entry["message"]


def test_a_field_that_the_code_sets_but_play_did_not_reach_is_only_mentioned():
    source = game(
        "kuhn",
        ("visibility: {", 'visibility: { jackpot: "everyone",'),
        ("const bets =", "if (state.bets.length > 9) state.jackpot = 1; const bets ="),
    )
    entry = check(brief(source), "V5")

    assert entry["status"] == "pass"
    assert 'No sampled state has "jackpot" in meta.visibility.' in entry["message"]


def test_what_the_seat_could_work_out_must_come_from_visible_fields():
    unseen = "bets: state.bets, unseen: [state.spare, state.cards[1 - player]].sort(),"
    entry = check(brief(game("kuhn", ("bets: state.bets,", unseen))), "V5")

    assert entry["status"] == "fail"
    assert "must be worked out from visible fields" in entry["repair"]


@pytest.mark.parametrize(("caller", "stage"), [(declared, "look_for_leaks"), (verdict, "look_for_copies")])
def test_a_lack_of_time_is_not_blamed_on_the_game(monkeypatch, caller, stage):
    usual = getattr(caller, stage)

    def late(runner, *arguments):
        runner._cpu = CpuBudget(0)
        return usual(runner, *arguments)

    monkeypatch.setattr(caller, stage, late)
    entry = check(brief.__wrapped__(game("kuhn")), "V5")

    assert entry["status"] == "skip"
    assert "CPU time while looking for leaks" in entry["message"]
    assert "loop" not in entry["message"]
