"""Schemas as the sandbox reads them. The jsonschema package is the independent judge."""

import json
import random
from collections import Counter

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena_server.engine.choices import with_input
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.inputs import checked_choice, own_view, random_choice
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.seeds import chosen_seed
from arena_server.errors import ArenaError
from tests.support.games import game_source

SEED = chosen_seed(0)
DIGIT = {"type": "integer", "minimum": 0, "maximum": 2}
SCHEMAS = [
    {"type": "integer", "minimum": -1.5, "maximum": 2},
    {"type": "number", "minimum": 0, "maximum": 1.5},
    {"type": "string", "minLength": 1, "maxLength": 2, "examples": ["a", "🂡🂡"]},
    {"type": "boolean"},
    {"enum": [1, "1", False, [0], {"a": 1, "b": 2}]},
    {"type": "array", "items": DIGIT, "minItems": 1, "maxItems": 2},
    {"type": "array", "items": {"enum": ["a", 0, True]}, "uniqueItems": True},
    {"type": "object", "properties": {"b": DIGIT, "a": {"type": "boolean"}}},
]
VALUES = st.recursive(
    st.sampled_from([0, 1, 2, 3, -1, -2, 0.5, 2.0, True, False, "", "a", "1", "🂡🂡", "abc"]),
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.sampled_from(["a", "b", "__proto__"]), parts),
    max_leaves=4,
)


def offering(worker, schema, **bodies):
    """The game, and seat 0's first view, in which "a" takes that input."""
    text = schema if isinstance(schema, str) else json.dumps(schema)
    game = JavaScriptGame.load(worker, game_source(action_inputs=f"return {{ a: {text} }};", **bodies))
    return game, own_view(game.start(SEED, 2), 0)


def accepts(game, view, value):
    try:
        checked_choice(game, view, with_input("a", value))
    except ArenaError as error:
        return error.code != "illegal_action"
    return True


def is_valid(schema, value):
    closed = {"required": list(schema["properties"]), "additionalProperties": False} if "properties" in schema else {}
    return jsonschema.Draft202012Validator(schema | closed).is_valid(value)


@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_value_is_accepted_exactly_if_json_schema_accepts_it(worker, schema):
    game, view = offering(worker, schema)
    drawn = game.find_inputs(view.observation, ["a"], 1, 20)["a"]
    assert len(drawn) > 1
    assert all(is_valid(schema, value) for value in drawn)

    @settings(max_examples=60, deadline=None, derandomize=True)
    @given(VALUES)
    def agree(value):
        assert accepts(game, view, value) == is_valid(schema, value)

    agree()


@pytest.mark.parametrize(("number", "count"), [(0, 4), (3, 2), (4, 5), (5, 3 + 9), (6, 1 + 3 + 6 + 6), (7, 6)])
def test_enumeration_lists_each_value_once(worker, number, count):
    game, view = offering(worker, SCHEMAS[number])
    choices = game.enumerated_choices(view.observation, view.legal_actions)
    assert game.enumerated().start(SEED, 2).legal_actions[0] == list(choices)
    assert choices.pop("b") == "b"
    assert len(choices) == count
    assert all(is_valid(SCHEMAS[number], choice["input"]) for choice in choices.values())


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"type": "string", "maxLength": 5}, "no examples"),
        ({"type": "string", "examples": ["a"]}, "lacks a maxLength"),
        ({"type": "integer", "minimum": 1}, "lacks a minimum or a maximum"),
        ({"type": "integer", "minimum": 5, "maximum": 4}, "no integer from 5 to 4"),
        ({**DIGIT, "multipleOf": 2}, "the keyword multipleOf"),
        ({"type": "array", "items": DIGIT}, "lacks a maxItems"),
        ({"type": "array", "items": DIGIT, "minItems": 4, "uniqueItems": True}, "needs 4 items"),
        ({"type": "object", "properties": {"a": DIGIT}, "required": []}, "optional properties"),
        ({"type": "object", "properties": {"a": {"type": "text"}}}, '"a".a a schema with neither an enum nor a type'),
        ({"enum": []}, "enum is empty"),
        ("{ type: 'integer', minimum: 0, maximum: NaN }", "NaN at inputs.a.maximum"),
    ],
)
def test_a_schema_outside_the_subset_is_the_games_fault(worker, schema, words):
    with pytest.raises(GameError) as raised:
        offering(worker, schema)
    assert (raised.value.function, words in raised.value.problem) == ("action_inputs", True), raised.value


def test_entries_for_ids_that_are_not_legal_are_not_read(worker):
    _, view = offering(worker, json.dumps(DIGIT) + ", get z() { throw new Error('read'); }, y: 5")
    assert view.inputs == {"a": DIGIT}


@pytest.mark.parametrize(
    ("simultaneous", "move", "expected"),
    [
        (False, with_input("a", 0), ["a", 0]),
        (False, "b", ["b", None]),
        (True, (with_input("a", 2), None), [["a", None], [2, None]]),
        (True, ("b", None), [["b", None], [None, None]]),
    ],
)
def test_step_gets_the_ids_and_the_inputs_apart(worker, simultaneous, move, expected):
    step = "return { state: [...arguments].slice(1), rewards: [0, 0], terminal: true };"
    game, _ = offering(worker, DIGIT, meta={"simultaneous": simultaneous}, step=step, observe="return state;")
    assert game.advance(game.start(SEED, 2), move, SEED).observations[0] == expected
    plain = JavaScriptGame.load(worker, game_source(step=step, observe="return state;"))
    assert plain.advance(plain.start(SEED, 2), "a", SEED).observations[0] == ["a"]


def drawn_inputs(game, view, count):
    chooser, only_a = random.Random(0), view._replace(legal_actions=["a"])
    return Counter(random_choice(game, only_a, chooser)["input"] for _ in range(count))


def test_random_draws_reach_both_bounds_and_what_lies_between(worker):
    drawn = drawn_inputs(*offering(worker, {"type": "integer", "minimum": 200, "maximum": 20_000}), 100)
    assert (min(drawn), max(drawn), len(drawn) > 50) == (200, 20_000, True)


def test_examples_are_all_that_is_played_where_there_are_some(worker):
    schema = {"type": "integer", "minimum": 1, "maximum": 99, "examples": [5, 7, 9, 500]}
    game, view = offering(worker, schema, check_input="return input === 7 ? 'No.' : null;")
    assert set(drawn_inputs(game, view, 30)) == {5, 9}


def test_the_one_accepted_value_of_a_few_hundred_is_always_found(worker):
    schema = {"type": "integer", "minimum": 1, "maximum": 300}
    assert set(drawn_inputs(*offering(worker, schema, check_input="return input === 123 ? null : 'No.';"), 10)) == {123}


def test_an_action_with_no_input_to_be_found_gives_way_to_another(worker):
    game, view = offering(worker, DIGIT, check_input="return 'No.';")
    assert {random_choice(game, view, random.Random(seed)) for seed in range(8)} == {"b"}


def test_escape_html_leaves_no_markup(worker):
    game = JavaScriptGame.load(worker, game_source(render="return { html: escape_html(observation) };"))
    assert game.render("<a b='c' d=\"&\">é").html == "&#60;a b=&#39;c&#39; d=&#34;&#38;&#34;&#62;é"
