"""V1, and V2's warnings about variables and generators."""

import math

import pytest

from arena_server.checks.explore import Exploration
from arena_server.checks.replays import check_replay
from arena_server.checks.runner import Runner
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.sandbox.calls import Program
from tests.checks.support import brief, check, complaints, game
from tests.support.games import KUHN, game_source

OPEN = {"visibility": {"*": "everyone"}}
GENERATOR = "const next = (x) => (x * 16807) % 2147483647;"
DEAL = "random.shuffle([0, 1, 2])"


@pytest.mark.parametrize(
    ("change", "function"),
    [
        (("spare: deck[2]", "spare: deck[1]"), "init"),
        (("? 2 : 1", "? 3 : 1"), "step"),
        (('["J", "Q", "K"]', '["J", "Q", "A"]'), "observe"),
        (('["pass", "bet"]', '["bet", "pass"]'), "legal_actions"),
    ],
)
def test_v1_fails_when_the_second_process_disagrees(worker, change, function):
    """The sandbox leaves a game no known way to disagree with itself, so here the second run is of an edited game."""
    loaded = JavaScriptGame.load(worker, KUHN)
    play = Exploration(Rules(loaded.meta, 2, inspect=True))
    cpu = CpuBudget(math.inf)
    play.play(Runner(worker, loaded.program, cpu), 1000, 300)

    elsewhere = Runner(worker, Program(game("kuhn", change)), cpu, remember=False)
    finding = check_replay(elsewhere, loaded.meta, play.playouts, 2000)

    assert (finding.status, finding.function) == ("fail", function)


@pytest.mark.parametrize(
    ("function", "source"),
    [
        ("observe", game_source(OPEN, top="let calls = 0;", observe="return { n: state.n + calls++ };")),
        ("init", game_source(OPEN, top="const ALL = [1, 2];", init="return { n: 0, players: 2, top: ALL.pop() };")),
        (
            "step",
            game_source(OPEN, top="let deck;", init="deck = [1]; return { n: 0, players: 2 };").replace(
                "state.n++;", "state.n += deck.length;"
            ),
        ),
    ],
    ids=["a counter", "a constant that is used up", "a variable that init sets"],
)
def test_v2_warns_of_a_result_that_depends_on_variables_living_on(function, source):
    entry = check(brief(source), "V2")

    assert (entry["status"], entry["function"]) == ("warn", function)


@pytest.mark.parametrize("start", ["seed", "random.int(2 ** 31)"])
def test_secrets_from_a_home_made_generator_fail(start):
    deal = f"[[0, 1, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0], [1, 0, 2], [0, 2, 1]][next({start}) % 6]"
    report = brief(GENERATOR + game("kuhn", (DEAL, deal)))

    assert [check(report, check_id)["status"] for check_id in ("V2", "V5")] == ["warn", "fail"]
    assert "generator" in check(report, "V5")["message"]


def test_an_open_game_with_a_home_made_generator_is_only_warned():
    source = game_source(OPEN, top=GENERATOR, init="return { n: 0, players: 2, luck: seed };")
    report = brief(source.replace("state.n++;", "state.n++; state.luck = next(state.luck);"))

    assert report["ok"]
    assert list(complaints(report)) == ["V2"]


def test_a_seed_that_is_only_stored_is_no_generator():
    assert complaints(brief(game("kuhn", ("bets: [] };", "bets: [], seed };")))) == {}
