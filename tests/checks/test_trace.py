import json

import pytest

from arena_server.checks.trace import trace
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.errors import ArenaError
from tests.checks.support import game
from tests.support.games import KUHN, game_source


def test_a_trace_plays_the_given_actions_and_then_goes_on_as_a_live_match_would(worker):
    page = trace(worker, KUHN, 7, ["pass", "bet"])
    live = JavaScriptGame.load(worker, KUHN)
    position = live.start(page["seed"], 2)

    assert [step["action"] for step in page["steps"][:3]] == [None, "pass", "bet"]
    assert (page["end"], page["fault"], page["next_cursor"]) == ("terminal", None, None)
    for step in page["steps"]:
        position = live.advance(position, step["action"], page["seed"]) if step["turn"] else position
        assert (step["state"], step["rewards"]) == (json.loads(position.state), position.rewards)
        assert [view["observation"] for view in step["views"]] == position.observations
        assert [view["legal_actions"] for view in step["views"]] == position.legal_actions
    assert position.terminal


def test_pages_are_bounded_and_join_into_one_playout(worker):
    source = game("rummy")
    pages = [trace(worker, source, "long", players=4)]
    while pages[-1]["next_cursor"] is not None:
        pages.append(trace(worker, source, "long", players=4, cursor=pages[-1]["next_cursor"]))
    steps = [step for page in pages for step in page["steps"]]
    again = trace(worker, source, "long", [step["action"] for step in steps[1:]], 4, cursor=20)

    assert len(pages) > 1
    assert all(len(json.dumps(page, separators=(",", ":"))) < 40_000 for page in pages)
    assert [step["turn"] for step in steps] == list(range(21))
    assert again["steps"] == steps[-1:]


def test_a_huge_value_is_abbreviated_and_marked(worker):
    source = game_source(init="return { n: 0, players: 2, text: 'x'.repeat(2e5), list: Array(2e4).fill([1, 2]) };")
    page = trace(worker, source, 1)
    state = page["steps"][0]["state"]

    assert len(json.dumps(page, separators=(",", ":"))) < 40_000
    assert state["n"] == 0
    assert state["text"].endswith("… (200,000 characters)")
    assert state["list"][-1].startswith("…")


def test_the_log_is_kept_with_its_step_and_with_the_fault(worker):
    source = game_source().replace("state.n++;", "console.log('at', state.n); if (state.n++ === 1) null.x;")
    page = trace(worker, source, 1, ["a", "b"])

    assert [step["log"] for step in page["steps"]] == [[], ["step: at 0"]]
    assert page["end"] == "game_error"
    assert page["fault"] | {"message": ""} == {
        "function": "step",
        "line": 5,
        "message": "",
        "turn": 2,
        "action": "b",
        "log": ["step: at 1"],
    }


def test_a_fault_in_render_shows_but_does_not_stop_the_given_actions(worker):
    page = trace(worker, game_source(render="null.x;"), 1, ["a", "a"])

    assert (page["end"], page["fault"]["function"], page["fault"]["turn"]) == ("game_error", "render", 0)
    assert len(page["steps"]) == 3


def test_a_source_that_does_not_load_gives_a_fault_and_no_steps(worker):
    page = trace(worker, "\nfunction (", 1)

    assert (page["steps"], page["end"], page["fault"]["line"]) == ([], "game_error", 2)


@pytest.mark.parametrize(
    ("name", "arguments", "code", "words"),
    [
        ("kuhn", {"actions": ["pass", "raise"]}, "illegal_action", 'seat 1: "pass", "bet"'),
        ("kuhn", {"actions": [["pass", None]]}, "illegal_action", "actions[0]"),
        ("kuhn", {"actions": ["pass", "pass", "bet"]}, "illegal_action", "over after 2"),
        ("sealed_bids", {"actions": ["0"]}, "illegal_action", "a list by seat"),
        ("sealed_bids", {"actions": [["0", "0", "0"], ["0", "0", "0"]]}, "illegal_action", "actions[1]"),
        ("rummy", {"players": 5}, "invalid_arguments", "2 or 3 or 4"),
        ("kuhn", {"cursor": -1}, "invalid_arguments", "cursor"),
    ],
)
def test_a_bad_argument_is_refused_with_the_choices(worker, name, arguments, code, words):
    with pytest.raises(ArenaError) as refusal:
        trace(worker, game(name), 1, **arguments)

    assert refusal.value.code == code
    assert words in refusal.value.message
