import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena_server.engine.differences import applied, differences

LINES = [f"Line {number} of a long log" for number in range(300)]
_TEXTS = st.lists(st.sampled_from(["a long piece of text ", "another ", "é"]), max_size=6).map("".join)
VALUES = st.recursive(
    st.sampled_from([0, False, 1, True, None]) | _TEXTS,
    lambda parts: st.lists(parts, max_size=6) | st.dictionaries(st.sampled_from(["a", "", "a/b", "~1", "0"]), parts),
    max_leaves=12,
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(VALUES, max_size=5), st.lists(VALUES, max_size=2), st.lists(VALUES, max_size=2), st.booleans())
def test_the_later_value_can_be_rebuilt(shared, first, second, swapped):
    before, after = [{"o": first + shared}, {"o": shared + second}][:: -1 if swapped else 1]
    assert json.dumps(applied(before, differences(before, after)), sort_keys=True) == json.dumps(after, sort_keys=True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (LINES[:200], LINES[:201]),
        (LINES[:200], LINES[1:201]),
        (LINES[:200][::-1], LINES[1:201][::-1]),
        (LINES, LINES[:100] + LINES[101:]),
        ("\n".join(LINES[:200]), "\n".join(LINES[:201])),
        ("\n".join(LINES[:200]), "\n".join(LINES[1:201])),
        ([[0] * 50] * 50, [[0] * 50] * 20 + [[0] * 49 + [False]] + [[0] * 50] * 29),
        ([0] * 999, [1] + [0] * 997 + [2]),
        (dict.fromkeys(LINES, 0), dict.fromkeys(LINES[1:], 0) | {LINES[5]: 1}),
    ],
    ids=["log", "latest lines", "newest first", "a card gone", "text", "latest text", "grid", "two cells", "table"],
)
def test_a_small_change_to_a_large_value_is_short(before, after):
    found = differences({"o": before}, {"o": after})
    assert json.dumps(applied({"o": before}, found)) == json.dumps({"o": after})
    assert len(json.dumps(found)) < 100
