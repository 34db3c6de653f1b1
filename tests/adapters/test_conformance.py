"""PettingZoo's and Gymnasium's own test suites."""

from functools import partial

import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo

from arena_server.adapters import ArenaError, aec_env, gym_env, openspiel_game, parallel_env
from tests.adapters.support import PAYDAY, SEALED, UNNUMBERED, each_shipped

strict = pytest.mark.filterwarnings(
    "error",
    "ignore:.*is not legal for seat",  # Two of the suites sample without the mask.
    "ignore:Action mask numpy array is all zeros",  # At the end of an episode.
    "ignore:State numpy array is all zeros",  # Before the first move of a game with no deal.
    "ignore:.*not having a spec",
    "ignore::ResourceWarning",  # Other tests' leavings, whenever the collector finds them.
    "ignore::pytest.PytestUnraisableExceptionWarning",
)
pytestmark = [strict, pytest.mark.usefixtures("one_worker")]


def conforms(game, players):
    zoo.api_test(aec_env(game, players), num_cycles=40)
    zoo.seed_test(partial(aec_env, game, players), num_cycles=5)
    zoo.parallel_api_test(parallel_env(game, players), num_cycles=30)
    zoo.parallel_seed_test(partial(parallel_env, game, players), num_cycles=5)
    zoo.state_test(aec_env(game, players, on_illegal="repeat"), parallel_env(game, players), num_cycles=5)
    check_env(gym_env(game, seat=None, players=players, render_mode="ansi"))


@each_shipped
@pytest.mark.sweep(every=5)
def test_a_shipped_game(name, players):
    conforms(name, players)


@pytest.mark.parametrize("name", UNNUMBERED)
@pytest.mark.parametrize("adapter", [aec_env, gym_env, parallel_env, openspiel_game])
@pytest.mark.sweep(every=5)
def test_a_shipped_game_with_text_or_a_wide_range_is_refused_with_the_reason(adapter, name):
    with pytest.raises(ArenaError, match=f"{UNNUMBERED[name]}.* cannot be numbered"):
        adapter(name)


@pytest.mark.filterwarnings("ignore:(Observation|State) is a single number")
@pytest.mark.parametrize(
    ("source", "players"), [(PAYDAY, 1), (PAYDAY, 8), (SEALED, 8)], ids=["alone", "eight in turn", "eight at once"]
)
def test_other_seat_counts(file, source, players):
    conforms(file(source), players)
