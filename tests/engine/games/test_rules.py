"""`Rules` makes every call apart, and is the definition. The loops inside the JavaScript engine must agree with it."""

import random
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pytest

from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules, run_tasks
from arena_server.engine.play import play_at_random, replay
from arena_server.engine.quick_step import QuickStepper
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.step_cache import StepCache
from tests.support.games import SECRET_GAME, game_source, shipped_source

SEED = chosen_seed(1)
ROUND_TABLE = game_source(
    {"max_steps": 20},
    observe="return { n: state.n, player };",
    step="state.n++; return { state, rewards: Array(state.players).fill(random.int(9)), terminal: false };",
)


@pytest.mark.parametrize(
    ("source", "players"),
    [(shipped_source("goofspiel"), 2), (SECRET_GAME, 3), (ROUND_TABLE, 9), (ROUND_TABLE, 10), (ROUND_TABLE, 16)],
    ids=["simultaneous", "secrets", "9 seats", "10 seats", "16 seats"],
)
def test_each_fast_path_gives_what_the_plain_calls_give(worker, source, players):
    game = JavaScriptGame.load(worker, source)
    counted = replace(game, sandbox=Mock(wraps=worker))
    moves, fast = zip(*play_at_random(counted, SEED, players, random.Random(0)), strict=True)
    rules, stepper = Rules(game.meta, players), QuickStepper(game, players)
    plain = [game.run(rules.start(SEED))]
    for move in moves[1:]:
        plain.append(game.run(rules.advance(plain[-1], move, SEED)))
    stepper._step_as_a_match_does = Mock(side_effect=AssertionError("The quick step fell back on single calls."))
    cache = StepCache(stepper)

    assert counted.sandbox.run.call_count == len(fast)  # A fast path that failed would have been tried again.
    assert [replace(position, by_chance=True) for position in fast] == plain
    assert [position for _, position in replay(cache, SEED, cache.start(SEED, players), moves[1:])] == plain
    assert plain[-1].end_reason == ("max_steps" if source == ROUND_TABLE else "terminal")
    assert len(plain[-1].observations) == players


def test_tasks_that_run_together_share_requests_and_keep_their_order(worker):
    game = JavaScriptGame.load(worker, SECRET_GAME)
    rules, execute = Rules(game.meta, 3), Mock(wraps=partial(worker.run, game.program))
    openings = [game.start(chosen_seed(number), 3) for number in range(3)]
    tasks = [rules.start(chosen_seed(0)), rules.with_views(openings[1]), rules.start(chosen_seed(2))]

    assert run_tasks(tasks, execute) == openings
    assert execute.call_count == 2
