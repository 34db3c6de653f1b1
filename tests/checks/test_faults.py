"""Each fault fails the check that it belongs to, and its seed and actions lead back to it."""

import json

import pytest

from arena_server.checks.trace import trace
from arena_server.engine.seeds import chosen_seed
from tests.checks.support import brief, check, edit, game, quick
from tests.support.games import DATA, KUHN, game_source

CASES = json.loads((DATA / "faults.json").read_text())["cases"]
UNLOADABLE = ("syntax error", "no render function")
OPEN = {"visibility": {"*": "everyone"}}
ENDS_AT_FOUR = "state.n++; return { state, rewards: [0, 0], terminal: state.n === 4 };"


def replayed(worker, source, entry):
    cursor = len(entry["actions"])
    return trace(worker, source, entry["seed"], entry["actions"], entry["players"], cursor)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.sweep(*(case["name"] for case in CASES if case["name"] != "never ends"))
def test_a_fault_in_kuhn_poker_fails_its_check_and_can_be_reached_again(worker, case):
    source = edit(KUHN, *case["edits"])
    report = quick(source)
    entry = check(report, case["fails"])

    assert not report["ok"]
    assert [other["id"] for other in report["checks"] if other["status"] == "fail"] == [case["fails"]]
    assert entry["message"].startswith(entry["function"])
    assert entry["message"].endswith(entry["repair"])
    if case["name"] in UNLOADABLE:
        assert entry["seed"] is None
        return
    assert chosen_seed(entry["seed"]) == entry["seed"]
    page = replayed(worker, source, entry)
    if case["name"] == "never ends":
        assert page["end"] == "max_steps"
    elif entry["views"]:
        view = page["steps"][0]["views"][entry["views"]["seat"]]
        assert view == {key: entry["views"]["first"][key] for key in view}
    elif case["fails"] in ("V0", "V2", "V3", "V4") or "bare string" in case["name"]:
        assert (page["fault"]["function"], page["fault"]["turn"]) == (entry["function"], len(entry["actions"]))
    else:
        assert page["steps"][0]["turn"] == len(entry["actions"])


@pytest.mark.parametrize(
    ("check_id", "function", "words", "source"),
    [
        ("V0", "meta", "`players`", game_source({"players": 17})),
        (
            "V0",
            "observe",
            "undefined at observation.m",
            game_source(OPEN, observe="return { m: state.m };"),
        ),
        ("V0", "step", "NaN at state.x", game_source(OPEN, step=f"if (state.n === 2) state.x = NaN; {ENDS_AT_FOUR}")),
        ("V2", "source", "Math.random", game_source(OPEN, top="const luck = Math.random();")),
        ("V2", "render", "Date", game_source(OPEN, render="return { html: String(new Date()) };")),
        ("V2", "step", "Math.random", game_source(OPEN, step=f"try {{ Math.random(); }} catch {{}} {ENDS_AT_FOUR}")),
        ("V3", "init", "no table", game_source(OPEN, init="throw new Error('no table');")),
        ("V3", "legal_actions", "7 as an action", game_source(OPEN, legal_actions="return player ? [] : [7];")),
        ("V3", "legal_actions", "no seat", game_source(OPEN, legal_actions="return player || state.n ? [] : ['a'];")),
        ("V3", "legal_actions", "meta.actions", game_source({**OPEN, "actions": ["a"]})),
        ("V3", "step", "CPU time", game_source(OPEN, step=f"while (state.n === 2); {ENDS_AT_FOUR}")),
        ("V4", "step", "2 rewards for 3 seats", game_source({**OPEN, "players": [2, 3]}, step=ENDS_AT_FOUR)),
        ("V4", "step", "max_steps (3)", game_source({**OPEN, "max_steps": 3})),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_each_kind_of_fault_fails_its_own_check(check_id, function, words, source):
    entry = check(brief(source), check_id)

    assert (entry["status"], entry["function"]) == ("fail", function)
    assert words in entry["message"]


@pytest.mark.parametrize("body", ["throw new Error('no table');", "return { n: 0, players: 2, at: Date.now() };"])
def test_a_game_that_loads_passes_v0_and_what_could_not_run_is_skipped(body):
    report = quick(game_source(OPEN, init=body))

    assert check(report, "V0")["status"] == "pass"
    assert {check(report, later)["status"] for later in ("V1", "V4", "V5", "V6", "V7", "V8")} == {"skip"}


def test_one_action_among_hundreds_that_throws_is_found(worker):
    source = game_source(
        OPEN,
        legal_actions="return state.n % 2 === player ? Array.from({ length: 300 }, (_, n) => `m${n}`) : [];",
        step=f"if (action === 'm217') throw new Error('no such move'); {ENDS_AT_FOUR}",
    )
    entry = check(quick(source), "V3")

    assert entry["actions"][-1] == "m217"
    assert "no such move" in replayed(worker, source, entry)["fault"]["message"]


def test_a_fault_in_a_simultaneous_game_has_joint_actions(worker):
    source = game("sealed_bids", ("state.round++;", "if (state.round++ === 1 && actions[0] === '2') null.x;"))
    entry = check(quick(source), "V3")

    assert [entry["actions"][1][seat] for seat in (0, 2)] == ["2", None]
    assert replayed(worker, source, entry)["fault"]["line"] == entry["line"]


def test_a_few_playouts_that_do_not_end_are_a_warning():
    source = game_source(
        {**OPEN, "max_steps": 3}, step="state.n++; return { state, rewards: [0, 0], terminal: action === 'a' };"
    )
    report = quick(source)

    assert report["ok"]
    assert (check(report, "V4")["status"], check(report, "V4")["actions"]) == ("warn", ["b", "b", "b"])
