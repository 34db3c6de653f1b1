"""The game's own `start` and `advance`, which make every call apart, are the definition."""

import pickle
import random
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import pytest

from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.inputs import random_move
from arena_server.engine.quick_step import QuickStepper
from arena_server.engine.random_streams import WORD_RANGE, block_of
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.own_worker import OwnWorker
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.step_cache import StepCache
from tests.support.games import game_source, shipped_source
from tests.support.misbehaving import MISBEHAVING, misbehaving_source


@pytest.fixture(scope="module")
def sandbox():
    with closing(OwnWorker()) as started:
        yield started


def outcome_of(game, position, move, seed):
    try:
        return game.advance(position, move, seed)
    except GameError as error:
        return error.args


def compare_play(game, cache, matches):
    """Spoils each position that the cache gives. Returns the number of steps."""
    chooser, steps = random.Random(0), 0
    for seed in map(chosen_seed, range(matches)):
        expected, found = game.start(seed, 2), cache.start(seed, 2)
        steps += 1
        while not isinstance(expected, tuple):
            assert repr(found) == repr(replace(expected, by_chance=True))
            found.observations.clear()
            found.legal_actions[0].append("spoiled")
            if expected.over:
                break
            move, steps = random_move(game, expected, chooser), steps + 1
            expected, found = outcome_of(game, expected, move, seed), outcome_of(cache, found, move, seed)
        else:
            assert found == expected
    return steps


@pytest.mark.parametrize("name", ["leduc_poker", "goofspiel"])
def test_it_gives_what_the_game_gives_with_fewer_requests(sandbox, name):
    game = JavaScriptGame.load(sandbox, shipped_source(name))
    counted = Mock(wraps=sandbox)
    steps = compare_play(game, StepCache(QuickStepper(replace(game, sandbox=counted), 2)), 150)
    assert counted.run.call_count < 0.8 * steps
    assert {calls[0].function for (_, calls), _ in counted.run.call_args_list} == {"position"}


@pytest.mark.sweep(
    "odd characters",
    "a throw",
    "the same state, ended",
    "a draw sets the next one's range",
    "many draws",
    "a deal by draws",
    "a deal by the seed",
)
@pytest.mark.parametrize("name", MISBEHAVING)
def test_a_game_that_misbehaves_rarely_gets_what_a_match_would_give(sandbox, name):
    game = JavaScriptGame.load(sandbox, misbehaving_source(name))
    compare_play(game, StepCache(QuickStepper(game, 2)), 24)


def test_a_word_that_the_stream_passes_over_does_not_choose_a_remembered_step(sandbox):
    seed, size, passed_over, usual = "s" + "0" * 32, 4056, 1915570, 1903728
    assert block_of(seed, passed_over)[0] >= WORD_RANGE - WORD_RANGE % size
    assert block_of(seed, passed_over)[0] % size == block_of(seed, usual)[0] % size
    step = f"return {{ state, rewards: [random.int({size}), 0], terminal: true }};"
    game = JavaScriptGame.load(sandbox, game_source(step=step))
    cache, opening, turns = StepCache(QuickStepper(game, 2)), game.start(seed, 2), (usual - 1, passed_over - 1)
    node, _ = cache.step(cache.deal(seed))
    expected = [game.advance(replace(opening, turn=turn), "a", seed).rewards for turn in turns]
    assert [list(cache.step((seed, turn, node, "a"))[1]) for turn in turns] == expected
    assert expected[0] != expected[1]


def test_it_forgets_when_it_is_full_and_is_left_out_of_a_pickle(sandbox):
    game = JavaScriptGame.load(sandbox, shipped_source("tic_tac_toe"))
    cache = StepCache(QuickStepper(game, 2), most_bytes=5000)
    first, _ = cache.step(cache.deal("s"))
    compare_play(game, cache, 20)
    assert 0 < len(cache._live) + len(cache._final) <= 6
    assert cache.step(cache.deal("s"))[0] is not first
    cache = StepCache(QuickStepper(game, 2))
    node, _ = cache.step(cache.deal("s"))
    cache.step(("s", 0, node, "4"))
    assert node.steps
    assert not pickle.loads(pickle.dumps(node)).steps
