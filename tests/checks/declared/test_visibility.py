import pytest

from arena_server.checks.declared.visibility import Visibility

RULES = {
    "table": "everyone",
    "table.deck": "nobody",
    "table.deck.0": [1, 7],
    "seats.*": "everyone",
    "seats.$seat": "others",
    "seats.2": "nobody",
    "seats.$seat.hand": "owner",
}


@pytest.mark.parametrize(
    ("path", "seats"),
    [
        (("table", "pot"), {0, 1, 2}),
        (("table", "deck", 3, "rank"), set()),
        (("table", "deck", 0, "rank"), {1}),
        (("seats", 0, "hat"), {1, 2}),
        (("seats", "1", "hat"), {0, 2}),
        (("seats", 2, "hat"), set()),
        (("seats", 2, "hand", 0), {2}),
        (("seats", 3, "hand"), {0, 1, 2}),
        (("unlisted",), set()),
    ],
)
def test_the_longest_rule_wins_and_then_the_most_literal(path, seats):
    assert Visibility(RULES, [], 3).access(path).seats == seats


def test_a_container_is_partly_seen_by_whoever_may_see_something_in_it():
    visibility = Visibility(RULES, [], 3)

    assert visibility.seeing_any_of(("table", "deck")) == {1}
    assert visibility.seeing_any_of(("table", "deck", 1)) == set()
