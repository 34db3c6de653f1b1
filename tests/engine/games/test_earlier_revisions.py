"""A shipped game plays as its earlier revisions did, which is why they share a ladder."""

import random

import pytest

from arena_server.data.catalog.resolver import earlier_files
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.play import play_at_random
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.source.purity import init_ignores_its_seed
from arena_server.engine.utility import SHIPPED_UTILITY, measure_by_playing
from tests.engine.games.support import shipped_game
from tests.support.games import shipped_source

each_earlier = pytest.mark.parametrize("path", earlier_files(), ids=lambda path: path.stem)


def assert_plays_the_same(worker, path, seeds):
    name = path.stem.partition("@")[0]
    earlier, now = JavaScriptGame.load(worker, path.read_text()), shipped_game(worker, name)
    changed = {"visibility", "utility", "has_house_bot", "rules", "agent_notes"}

    assert now.meta.model_dump(exclude=changed) == earlier.meta.model_dump(exclude=changed)
    assert init_ignores_its_seed(shipped_source(name))
    for players in now.meta.seat_counts:
        for seed in seeds:
            before, after = (
                [turn.position for turn in play_at_random(game, chosen_seed(seed), players, random.Random(seed))]
                for game in (earlier, now)
            )
            assert after == before
    return earlier, now


@each_earlier
def test_states_views_and_rewards_are_the_same(worker, path):
    assert_plays_the_same(worker, path, [0])


@each_earlier
@pytest.mark.sweep("goofspiel@1")
def test_they_are_the_same_for_many_seeds_and_so_is_the_utility(worker, path):
    earlier, now = assert_plays_the_same(worker, path, range(1, 40))

    utility = now.meta.utility or SHIPPED_UTILITY[path.stem.partition("@")[0]]
    assert measure_by_playing(earlier, earlier.meta.usual_seat_count) == utility
