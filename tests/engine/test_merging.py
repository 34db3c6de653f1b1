import random

import pytest

from arena_server.engine.source.merging import diff, merge
from tests.support.games import shipped_source


def applied(text, edits):
    lines = text.split("\n")
    for edit in reversed(edits):
        lines[edit["start"] : edit["end"]] = edit["lines"]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("A b c d", "a b c D", "A b c D"),
        ("a B c d", "a b C d", "a B C d"),
        ("x a b c d", "a b c d y", "x a b c d y"),
        ("a d", "a b c D", "a D"),
        ("a x b c d", "a B c d", "a x B c d"),
        ("a B c d", "a B c D", "a B c D"),
        ("a B c d", "a X c d", None),
        ("a c d", "a X c d", None),
        ("a x b c d", "a y b c d", None),
        ("a d", "a b x c d", None),
        ("a B x c d", "a b x C d", None),
    ],
)
def test_only_changes_to_the_same_lines_need_a_choice(mine, theirs, merged):
    base, mine, theirs = (text.replace(" ", "\n") for text in ("a b c d", mine, theirs))
    for own, other in ((mine, theirs), (theirs, mine)):
        edits = merge(base, own, other)
        assert (None if any(edit["overlap"] for edit in edits) else applied(own, edits).replace("\n", " ")) == merged


def test_an_overlap_shows_each_side_with_its_own_line_numbers():
    (edit,) = merge("a\nb\nc", "new\na\nmine\nc", "a\ntheirs\nc")
    overlap = {"mine": [[(2, None, "b"), (None, 3, "mine")]], "theirs": [[(2, None, "b"), (None, 2, "theirs")]]}
    assert edit == {"start": 2, "end": 3, "lines": ["theirs"], "overlap": overlap}


def test_random_edits_of_a_real_game_lose_no_new_line():
    chance = random.Random(1)
    base = "\n".join(shipped_source("card_duel").split("\n")[-120:])

    def edited(author):
        lines = base.split("\n")
        for number in range(chance.randint(1, 5)):
            start = chance.randrange(len(lines))
            lines[start : start + chance.randint(0, 3)] = [f"{author} {number}"] * chance.randint(0, 2)
        return "\n".join(lines)

    def new_lines(text, author):
        return [line for line in text.split("\n") if line.startswith(f"{author} ")]

    clean = 0
    for _ in range(100):
        mine, theirs = edited("mine"), edited("theirs")
        assert applied(base, merge(base, base, theirs)) == theirs
        assert merge(base, mine, base) == merge(base, mine, mine) == []
        edits = merge(base, mine, theirs)
        unasked = [edit for edit in edits if not edit["overlap"]]
        assert new_lines(applied(mine, unasked), "mine") == new_lines(mine, "mine")
        assert new_lines(applied(mine, edits), "theirs") == new_lines(theirs, "theirs")
        if unasked == edits:
            clean += 1
            assert applied(mine, edits) == applied(theirs, merge(base, theirs, mine))
    assert 50 < clean < 100


def test_a_diff_has_three_lines_around_each_change():
    old = "\n".join(map(str, range(1, 31)))
    first, second = diff(old, old.replace("\n5\n", "\n").replace("25", "25\nnew"))
    assert [row[:2] for row in first] == [(2, 2), (3, 3), (4, 4), (5, None), (6, 5), (7, 6), (8, 7)]
    assert second[3] == (None, 25, "new")
    assert diff(old, old) == []
