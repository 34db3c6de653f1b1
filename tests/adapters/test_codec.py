import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from arena_server import adapters
from arena_server.adapters import ArenaError, Codec
from arena_server.adapters.inference import infer_layout
from arena_server.adapters.layout import LayoutEncoder
from arena_server.engine.games.javascript import JavaScriptGame
from tests.adapters.support import showing
from tests.support.games import game_source

# Everything here could be mistaken for something else here.
ALIKE = [
    *(None, False, True, 0, 1, -1, 0.5, 0.1, 0.1 + 2**-56, 2**24, 2**24 + 1, 2**53 - 1, 2**53, "", "0", "a", "aa"),
    *([], [[]], [None], [0], [0, 0], [False], [""], [{}], [None, None], [[], []], [[0], []], [[], [0]]),
    *({}, {"a": None}, {"a": 0}, {"a": False}, {"a": ""}, {"a": []}, {"a": {}}, {"b": 0}, {"a": 0, "b": 0}),
]


def encoder_for(*observations):
    """As if each of 100 playouts had shown them all."""
    return LayoutEncoder(infer_layout([(n, one) for n in range(100) for one in observations], 100, ["act"]))


def distinct(encoder, observations):
    vectors = [encoder.encode(observation) for observation in observations]
    assert all(np.isfinite(vector).all() and vector.shape == (encoder.size,) for vector in vectors)
    return len({(vector + 0).tobytes() for vector in vectors})  # Adding 0 makes -0 the 0 that a learner would see.


@pytest.mark.parametrize("place", [lambda x: x, lambda x: {"k": x}, lambda x: [x], lambda x: [{"k": [x]}, None]])
def test_values_that_look_alike_get_different_vectors(place):
    observations = [place(value) for value in ALIKE]
    assert distinct(encoder_for(*observations), observations) == len(ALIKE)


def test_any_two_values_differ_in_a_layout_made_for_them_alone():
    for place, one in enumerate(ALIKE):
        for other in ALIKE[:place]:
            for pair in ([one, other], [{"k": one}, {"k": other}, {}], [[one], [other], []]):
                layout = infer_layout([(0, value) for value in pair], 1, [])
                assert distinct(LayoutEncoder(layout), pair) == len(pair), pair


def test_the_slots_of_a_saved_layout_never_move():
    layout = {
        "fields": {
            "turn": {"null": True, "number": {"exponent": 2, "parts": 1, "common": [1, 2, 3]}},
            "rows": {"items": {"length": 2, "item": {"text": {"alphabet": ".X", "length": 2}}}},
            "card": {"boolean": True, "text": ["J", "Q"]},
        }
    }
    saved = {"codec_version": 1, "players": 1, "actions": ["a"], "size": 19, "layout": layout}
    vector = Codec.from_json(json.dumps(saved)).encode({"turn": 3, "rows": ["X."], "card": "Q"})
    card, rows, turn = [0, 0, 0, 1], [0.5, 0, 1, 1, 0, 0, 0, 0, 0], [0, 1, 0.75, 0, 0, 1]
    assert vector.tolist() == card + rows + turn


@pytest.mark.parametrize(
    ("misfit", "said"),
    [
        ({"cards": ["J", "A"]}, "observation.cards[1] is 'A', which is not among its 2 known texts"),
        ({"cards": ["J", "J", "J"]}, "observation.cards has 3 items, and there is room for 2"),
        ({"cards": None}, "observation.cards is null, a kind of value that has no place"),
        ({"pot": True}, "observation.pot is True, a kind"),
        ({"pot": 0.1}, "observation.pot is 0.1, which float32 would round"),
        ({"pot": 2**24 + 1}, "observation.pot is 16777217, which float32 would round"),
        ({"pot": 1e300}, "would round"),
        ({"pot": 5e-324}, "would round"),
        ({"pot": 10**400}, "would round"),
        ({"pot": float("nan")}, "would round"),
        ({"new": 1}, "observation.new is a key that has no place"),
        ({"row": "..Z."}, "observation.row has the character 'Z'"),
        ({"row": "....."}, "observation.row has 5 characters, and there is room for 4"),
    ],
)
def test_what_does_not_fit_names_its_path_and_the_repair(misfit, said):
    rows = [f"{number:04b}".replace("0", ".").replace("1", "X") for number in range(16)]
    encoder = encoder_for(*({"cards": ["J", "Q"], "pot": 40, "row": row} for row in rows))
    with pytest.raises(ArenaError, match="Give the game an encode_observation") as error:
        encoder.encode(misfit)
    assert said in error.value.message
    assert str(pickle.loads(pickle.dumps(error.value))) == error.value.message


def test_what_the_sample_suggests_fits_too():
    squares = ["a1", "a2", "a3", "b1", "b2", "b3"]
    seen = [(n, {"board": {squares[n % 6]: "XO"[n % 2]}, "hand": list("JQK"), "up": "J", "pot": 1}) for n in range(99)]
    encoder = LayoutEncoder(infer_layout([*seen, (0, {"log": [1]}), (1, {"log": [1, 1]})], 100, []))
    unseen = [{"board": {"a1": "O", "b3": "X"}}, {"up": "K"}, {"pot": -1000}, {"pot": 2.5}, {"log": [1, 1, 1, 1]}]
    assert distinct(encoder, unseen) == len(unseen)


def test_an_observation_too_large_to_encode_names_its_largest_field():
    with pytest.raises(ArenaError, match=r"limit is 100,000\. observation\.log takes the most"):
        LayoutEncoder(infer_layout([(0, {"n": 1, "log": [list("abcdefghij")] * 1000})], 1, []))


def test_indices_follow_meta_actions():
    codec = adapters.codec("kuhn_poker")
    assert (codec.actions, codec.index("bet"), codec.mask(["bet"]).tolist()) == (["pass", "bet"], 1, [0, 1])
    with pytest.raises(
        ArenaError, match=r"'fold' is not among the codec's 2\. List every action id in .*meta\.actions"
    ):
        codec.mask(["fold"])


def test_inferred_actions_are_in_natural_order_in_every_process(file):
    path = file(showing(["x", {"b": 1, "a": "y"}], "z").replace("['a', 'b']", "['bid 10', 'call', 'bid 2', 'bid 02']"))
    codec = adapters.codec(path)
    assert codec.actions == ["bid 02", "bid 2", "bid 10", "call"]
    script = "import sys; from arena_server.adapters import codec; print(codec(sys.argv[1]).to_json())"
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    assert subprocess.check_output([sys.executable, "-c", script, path], env=environment, text=True) == (
        codec.to_json() + "\n"
    )


def test_an_incomplete_meta_actions_is_refused_at_once(worker):
    source = showing(1).replace('"players": 1', '"players": 1, "actions": ["a"]')
    with pytest.raises(ArenaError, match="'b' is not among"):
        Codec.of(JavaScriptGame.load(worker, source), 1)


def supplying(body):
    return showing({"n": 1, "more": [0]}, {"n": 1, "more": [2]}, top=f"function encode_observation(o) {{ {body} }}")


def test_a_saved_codec_outlives_an_edit_of_its_game(file, tmp_path):
    path = file(supplying("return [o.n / 10, o.more[0], true];"))
    adapters.codec(path).save(tmp_path / "codec.json")
    path.write_text(supplying("return [o.more[0]];"))
    saved = Codec.load(tmp_path / "codec.json")
    for codec in (saved, pickle.loads(pickle.dumps(saved)), adapters.gym_env(path, codec=saved).codec):
        assert codec.encode({"n": 1, "more": [2]}).tolist() == [np.float32(0.1), 2, 1]
    assert adapters.codec(path).size == 1


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (
            "return [o.n];",
            r"same float32 numbers to two observations that differ at observation\.more\.0\.",
        ),
        ("return [1 + o.more[0] / 1e9];", "same float32 numbers"),
        ("return [2 ** 24 + 1];", r"16777217 at \[0\]"),
        ("return Array(1 + o.more[0]).fill(1);", "Pad with zeros"),
        ("return [1, [2]];", r"\[2\] at \[1\]\. Return a flat list"),
        ("return [null];", "Return a flat list"),
        ("return [];", "Return a list of 1 to"),
        ("return [0 / 0];", r"NaN at encoding\[0\]"),
        ("return o.no.field;", r"encode_observation \(line 1\) threw TypeError"),
    ],
)
def test_a_faulty_supplied_encoding_is_refused(worker, body, said):
    with pytest.raises(ArenaError, match=said):
        Codec.of(JavaScriptGame.load(worker, supplying(body)), 1)


@pytest.mark.parametrize(
    "edit", [{"codec_version": 2}, {"size": 3}, {"actions": ["a", "a"]}, {"layout": None}, {"layout": {"set": 1}}]
)
def test_a_damaged_codec_is_refused(edit):
    saved = json.loads(adapters.codec("kuhn_poker").to_json())
    with pytest.raises(ArenaError, match="codec"):
        Codec.from_json(json.dumps(saved | edit))


def test_a_game_that_never_ends_is_sampled_within_a_bound(worker):
    endless = game_source({"max_steps": 100_000}, observe="return 'x'.repeat(30000);").replace("=== 4", "< 0")
    assert Codec.of(JavaScriptGame.load(worker, endless), 2).size == 1
