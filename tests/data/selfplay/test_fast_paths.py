"""The referee, which makes every call apart, is the definition. No faster way may give other rows."""

import json
from dataclasses import replace
from unittest.mock import patch

import orjson
import pytest

from arena_server.data.catalog.resolver import NamedGame, find_game, shipped_files
from arena_server.data.selfplay.engines import engine_warning
from arena_server.data.selfplay.in_engine import InEngine, without_ids_and_times
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.refereed import MatchRunner
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.sandbox.calls import Call, Program
from arena_server.engine.sandbox.worker import Worker
from tests.support.counting import IN_TURNS, counting
from tests.support.games import game_source
from tests.support.misbehaving import MISBEHAVING, OPENING, RARE, STEP, misbehaving_source


@pytest.fixture(scope="module")
def v8():
    with Worker("v8") as started:
        yield started


@pytest.fixture(scope="module")
def uncached():
    """As with a large game, whose states are copied and never written as text once the cache is full."""
    with patch.dict("arena_server.engine.sandbox.worker._LIMITS", cachedChars=0), Worker() as started:
        yield started


def plan_for(source, players=2):
    return Plan(NamedGame("test", GameSpec(source, trusted=True)), [("random",) * players], "1")


def rows(plan, worker, count):
    """As text, so that 1 and 1.0 differ and so does the order of keys."""
    batch = MatchRunner(plan, worker).play(range(count))
    lines = b"".join(batch.blocks).decode("ascii").splitlines()
    return [json.dumps(without_ids_and_times(json.loads(line)) | {"engine": None}) for line in lines], batch.outcomes


def refereed(plan, worker, count):
    with patch.object(InEngine, "if_rows_agree", return_value=None):
        return rows(plan, worker, count)


WITH_INPUTS = ("haggle", "holdem", "werewolf", "word_scouts")


@pytest.mark.parametrize("name", WITH_INPUTS)
@pytest.mark.sweep("holdem")
def test_a_game_with_inputs_is_left_to_the_referee_and_both_engines_agree(worker, v8, name):
    game = find_game(name)
    plan = Plan(game, [("random",) * game.spec.load(worker).meta.seat_counts[-1]], "1")
    with patch.object(InEngine, "if_rows_agree", side_effect=AssertionError("It tried the faster way")):
        assert rows(plan, v8, 3) == rows(plan, worker, 3)


@pytest.mark.parametrize("name", [name for name in shipped_files() if name not in WITH_INPUTS])
@pytest.mark.sweep("card_duel", "goofspiel", "othello")
def test_both_engines_give_the_referees_episodes(worker, v8, uncached, name):
    game = find_game(name)
    plan = Plan(game, [("random",) * game.spec.load(worker).meta.seat_counts[-1]], "1")
    count = 4 if name in ("battleship", "card_duel", "othello") else 20
    expected = refereed(plan, worker, count)
    with patch("arena_server.data.selfplay.refereed._add", side_effect=AssertionError("It fell back on the referee")):
        assert rows(plan, worker, count) == expected
        assert rows(plan, v8, count) == expected
        assert rows(plan, uncached, count) == expected


@pytest.mark.parametrize("name", MISBEHAVING)
def test_a_game_that_misbehaves_rarely_gets_what_a_match_would_give(worker, uncached, name):
    plan = plan_for(misbehaving_source(name))
    expected = refereed(plan, worker, 40)
    assert any('"action": "b"' in row and '"bbb"' in row for row in expected[0])
    with patch.object(InEngine, "_gives_same_rows", return_value=True):  # Without the help of the trial matches.
        assert rows(plan, worker, 40) == expected
        assert rows(plan, uncached, 40) == expected


def test_the_trials_of_a_game_with_long_matches_are_cut_short(worker):
    plan = plan_for(IN_TURNS)
    with patch("arena_server.data.selfplay.in_engine._TRIAL_TURNS", 10), counting(JavaScriptGame, "advance") as steps:
        played = rows(plan, worker, 1)
    assert steps.call_count == 3 * 10
    assert played == refereed(plan, worker, 1)
    assert played[1][0][2:] == (200, "terminal")


def test_the_referees_rows_are_parsed_only_to_escape_them(worker):
    for text, parsed in (("plain", False), ("caf\u00e9", True)):
        plan = plan_for(game_source(observe=f'return "{text}";'))
        with patch("arena_server.data.selfplay.refereed.orjson", wraps=orjson) as parser:
            lines = refereed(plan, worker, 1)[0]
        assert (json.loads(lines[1])["observation"], parser.loads.called) == (text, parsed)


def test_a_difference_between_the_engines_is_found_and_said():
    assert engine_warning(replace(plan_for(game_source()), engine="v8")) is None
    waves = "return Array.from({ length: 300 }, (_, n) => Math.sinh(n / 7) + Math.log10(n + 0.3));"
    warning = engine_warning(replace(plan_for(game_source(observe=waves)), engine="v8"))
    assert "Math.log10, Math.sinh" in warning
    assert "In a trial they did" in warning


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("for (;;);", {"time"}),
        ("const all = []; for (;;) all.push(Array(1e6).fill(1.5));", {"memory", "crash"}),
        ("const all = []; for (;;) all.push(new Uint8Array(2e8).fill(1));", {"memory", "crash", "threw", "time"}),
        ("return init();", {"stack"}),
        ("return Date.now();", {"ambient"}),
    ],
)
def test_v8_is_held_to_limits_too(v8, body, kinds):
    assert v8.run(Program(game_source(init=body)), [Call("init", "[0]")])[0].error.kind in kinds


def test_v8_offers_no_more_than_quickjs_and_keeps_nothing(worker, v8):
    names = "return Object.getOwnPropertyNames(globalThis).filter((name) => globalThis[name] !== undefined);"
    program = Program(
        game_source(
            init=names, observe="const last = RegExp.$1 ?? null; /(a)/.test('a'); return last;", step="\nnull.x"
        )
    )
    offered = [set(engine.run(program, [Call("init", "[0]")])[0].state[2:-2].split('","')) for engine in (v8, worker)]
    assert offered[0] <= offered[1]
    assert [result.value for result in v8.run(program, [Call("observe", "[0,0]")] * 2)] == ["null", "null"]
    assert v8.run(program, [Call("step", "[0,0]")])[0].error.line == 6


@pytest.mark.parametrize(
    "change", ["Array.prototype.kept = 1", "Object.prototype.kept = 1", "[].__proto__.at = 0", "delete ''.__proto__.at"]
)
def test_v8_leaves_three_prototypes_open_and_a_change_to_one_does_what_it_does_on_quickjs(worker, change):
    program = Program(
        game_source(init=f"const was = [[].kept ?? 0]; {change}; return [was, [].kept ?? 0, 'a'.at(0), [7].at(0)];")
    )
    with Worker("v8") as fresh:
        assert fresh.run(program, [Call("init", "[0]")] * 2) == worker.run(program, [Call("init", "[0]")] * 2)


def test_a_write_that_the_reading_of_the_source_misses_is_caught_when_it_happens(worker):
    observe = f"if ({RARE}) state.list.unshift(7); return player;"
    plan = plan_for(game_source(init=f"return {OPENING};", observe=observe, step=STEP % ("", "state.list[0]")))
    with patch("arena_server.engine.quick_step.views_are_pure", return_value=True):
        assert rows(plan, worker, 40) == refereed(plan, worker, 40)


def test_a_shuffle_by_sorting_is_found_to_differ_between_the_engines():
    init = "return { n: 0, players: 2, deck: [...Array(20).keys()].sort(() => random.int(2) - 0.5) };"
    warning = engine_warning(replace(plan_for(game_source(init=init, observe="return state;")), engine="v8"))
    assert "sort" in warning
    assert "In a trial they did" in warning
