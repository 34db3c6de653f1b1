import json

import orjson
import pytest

from arena_server import limits
from arena_server.agents.llm.prompt import answer
from arena_server.agents.llm.reply import InvalidReplyError, read_move
from arena_server.engine.decision import Decision

ACTIONS = ["check", "bet", "3", "Qa", "qa", "True", "None"]


def read(reply):
    return read_move(reply if isinstance(reply, str) else json.dumps(reply), ACTIONS, str)


@pytest.mark.parametrize("parts", [("bet", 'It is "strong" </think> {', 5), ("Qa", None, None)])
def test_the_exported_answer_reads_back(parts):
    assert read(answer(*parts)) == Decision(*parts)


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ('```json\n{"action": "bet"}\n```', "bet"),
        ('With {"card": "Q"} and {braces} I choose {"action": "bet"}. Good luck!', "bet"),
        ('<think>{"action": "check"}?</think>{"action": "bet"}', "bet"),
        ('Not {"action": "check"} but {"action": "bet"}', "bet"),
        ('{"rationale": "Two\nlines", "action": "bet"}', "bet"),
        ({"action": " BET "}, "bet"),
        ({"action": 3}, "3"),
        ({"action": "qa"}, "qa"),
    ],
)
def test_an_unconstrained_reply_is_understood(reply, action):
    assert read(reply).action == action


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "bet",
        '{"rationale": "Cut short", "action": "be',
        '<think>Perhaps {"action": "bet"}',
        '<think>Perhaps {"action": "bet"}</think>I pass.',
        pytest.param('{"a":' * 100_000, id="deep"),
        pytest.param('{"action": ' + "9" * 5000 + "}", id="long number"),
        {"move": "bet"},
        {"action": "QA"},
        {"action": "bet 2"},
        {"action": ["bet"]},
        {"action": True},
        {"action": None},
        {"action": 0},
    ],
)
def test_no_action_is_guessed(reply):
    with pytest.raises(InvalidReplyError):
        read(reply)


@pytest.mark.parametrize(
    ("given", "kept"), [(1, 1), (5.0, 5), ("4", 4), (0, None), (6, None), (0.9, None), (True, None), ([3], None)]
)
def test_a_confidence_is_kept_only_if_it_is_on_the_scale(given, kept):
    confidence = read({"action": "bet", "confidence": given}).confidence
    assert (confidence, type(confidence)) == (kept, type(kept))


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("half \ud83d a pair, whole 😀", "half \ufffd a pair, whole 😀"),
        ("no\0 bell\a\x1b, but\nlines", "no bell, but\nlines"),
        pytest.param("😀" * 9000, "😀" * limits.RATIONALE_CHARS, id="long"),
        ("  ", None),
        ({"why": "not text"}, None),
    ],
)
def test_a_rationale_is_well_formed_text(given, kept):
    assert orjson.loads(orjson.dumps(read({"action": "bet", "rationale": given}).rationale)) == kept
