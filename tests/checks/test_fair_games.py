"""No false alarms."""

import pytest

from arena_server.checks.validate import validate
from tests.checks.support import FAIR_GAMES, cells, complaints, game, quick
from tests.support.games import KUHN


@pytest.mark.parametrize("name", FAIR_GAMES)
@pytest.mark.sweep(every=7)
def test_a_fair_game_passes(name):
    assert complaints(quick(game(name))) == {}


@pytest.mark.slow
def test_a_private_peek_at_a_public_place_passes_unless_what_it_saw_is_told():
    noted = "state.notes[seat][place] = state.crates[place]"
    assert complaints(quick(game("peek"))) == {}
    assert "`notes." in complaints(quick(game("peek", (noted, f"state.opened.push(({noted}))"))))["V5"]


def test_a_small_game_passes_at_full_depth_and_is_exhausted():
    report = validate(KUHN, "full")

    assert complaints(report) == {}
    assert report["coverage"]["exhausted"]


def test_the_matrix_sets_what_is_declared_against_what_is_measured():
    matrix = quick(KUHN)["matrix"]
    shown, kept = ("visible", "seen", None), ("hidden", "unseen", None)

    assert {
        row["field"]: [(cell["declared"], cell["measured"], cell["flag"]) for cell in row["cells"]]
        for row in matrix["rows"]
    } == {"cards.0": [shown, kept], "cards.1": [kept, shown], "spare": [kept, kept], "bets.*": [shown, shown]}


@pytest.mark.parametrize(
    ("name", "field", "flags"),
    [
        ("leduc", "deck.*", ["reveal", "reveal"]),
        ("leduc", "cards.1", [None, None]),
        ("tricks", "hands.1.*", ["reveal", None, "reveal"]),
        ("tricks", "stock.*", [None, None, None]),
        ("half_deck", "hands.0.*", [None, "deducible"]),
        ("sealed_bids", "bids.0.*", [None, None, None]),
    ],
)
@pytest.mark.sweep(every=4)
def test_the_matrix_marks_reveals_and_deductions_and_nothing_else(name, field, flags):
    assert [cell["flag"] for cell in cells(quick(game(name)), field)] == flags


@pytest.mark.parametrize(
    "change",
    [
        ("bets: [] };", "bets: [], hint: deck[1] === 2 };"),
        ("{ ...state, bets };", "{ ...state, bets, hint: NAMES[state.cards[1]] };"),
    ],
    ids=["part of it at the deal", "all of it in mid-game"],
)
def test_a_public_field_that_sometimes_gives_a_secret_away_is_named_for_the_person_to_judge(change):
    declared = ('bets: "everyone"', 'bets: "everyone", hint: "everyone"')
    report = quick(game("kuhn", declared, change, ("bets: state.bets,", "bets: state.bets, hint: state.hint ?? null,")))
    cell = cells(report, "cards.1")[0]

    assert report["ok"]
    assert cell["flag"] == "reveal"
    assert "`hint`" in cell["note"]


def test_a_deck_that_is_dealt_from_by_an_index_is_revealed_and_not_leaked():
    source = game(
        "goofspiel",
        ("[prize, ...prizes] = random.shuffle(CARDS)", "prizes = random.shuffle(CARDS), prize = prizes[0]"),
        ("state.prizes.shift()", "state.prizes[state.played.length]"),
    )
    report = quick(source)

    assert complaints(report) == {}
    assert cells(report, "prizes.*")[0]["flag"] == "reveal"
