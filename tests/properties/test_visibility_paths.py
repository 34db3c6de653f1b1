"""Visibility rules against a naive reading of the contract, and the paths that they are applied to."""

import json
from itertools import product

from hypothesis import example, given
from hypothesis import strategies as st

from arena_server.checks.declared.visibility import Visibility
from arena_server.checks.paths import changes, differing_paths, edited, nodes, value_at
from arena_server.engine.meta import Meta, parse_meta
from arena_server.engine.sandbox.calls import GameError
from tests.properties.support import examples, json_values

DEEPEST = 3
KEYS = ["a", "unnamed", 0, "1", 2]
PATTERNS = [".".join(parts) for size in (1, 2, 3) for parts in product(["*", "$seat", "a", "0"], repeat=size)]
audiences = st.sampled_from(["everyone", "nobody", "owner", "others", [0], [1, 7]])
rule_sets = st.dictionaries(st.sampled_from(PATTERNS), audiences, max_size=8).map(
    lambda rules: {path: who for path, who in rules.items() if "$seat" in path or who not in ("owner", "others")}
)


def paths_up_to(size):
    return [path for length in range(size + 1) for path in product(KEYS, repeat=length)]


def allowed(rules, path, players):
    """Tries every pattern that could match, from the strongest down."""
    seats = set(range(players))
    for size in range(len(path), 0, -1):
        spellings = [[str(key), *["$seat"] * (str(key) in map(str, seats)), "*"] for key in path[:size]]
        for pattern in product(*spellings):
            if (who := rules.get(".".join(pattern))) is None:
                continue
            if isinstance(who, list):
                return seats & set(who)
            owner = {int(path[pattern.index("$seat")])} if "$seat" in pattern else set()
            return {"everyone": seats, "nobody": set(), "owner": owner, "others": seats - owner}[who]
    return seats if rules == {"*": "everyone"} else set()


@examples(60)
@given(rule_sets, st.integers(1, 3))
@example({"*.a": "everyone", "a.a": "nobody"}, 2)
@example({"a.*.a": "everyone", "a.$seat.a": "owner"}, 2)
def test_who_sees_a_field_and_who_sees_anything_in_it(rules, players):
    visibility = Visibility(parse_meta({"visibility": rules}).visibility, [], players)
    expected = {path: allowed(rules, path, players) for path in paths_up_to(DEEPEST)}
    assert {path: visibility.access(path).seats for path in expected} == expected
    for path in paths_up_to(DEEPEST - 1)[1:]:
        below = (expected[path + rest] for rest in paths_up_to(DEEPEST - len(path)))
        assert visibility.seeing_any_of(path) == set().union(*below), path


WRITTEN_KEYS = [key for key in Meta().model_dump() if not key.startswith("has_")]  # Those are read from the source.


@examples(40)
@given(st.sampled_from(WRITTEN_KEYS), json_values(st.sampled_from(["", "a.", "a[0]", "$seat", "owner"])))
def test_meta_is_taken_as_it_is_or_refused_by_its_field(field, value):
    try:
        meta = parse_meta({field: value})
        outcome = meta.ignored.get(field, getattr(meta, field))
    except GameError as error:
        outcome = value if f"`{field}`" in str(error) else error
    assert json.dumps(outcome) == json.dumps(value)


@examples(40)
@given(json_values(st.sampled_from(["a", "0", "a.b"])), st.integers(0, 20))
def test_an_edit_is_found_where_it_was_made(value, number):
    parts = list(nodes(value))
    assert all(value_at(value, path) is part for path, part in parts)
    path, _ = parts[number % len(parts)]
    after = json.loads(edited(json.dumps(value), {path: "new"}))
    assert (value_at(after, path), differing_paths(value, after)) == ("new", [path])
    assert not list(changes(value, json.loads(json.dumps(value))))
