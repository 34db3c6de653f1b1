from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import patch

import pytest

from arena_server.data.catalog.resolver import find_game
from arena_server.data.solutions import Solutions
from arena_server.data.store import Store
from arena_server.data.store.analyses import AnalysisStore
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.information_state import InfoState
from arena_server.engine.processes.service import ServicePool
from arena_server.engine.seeds import chosen_seed
from arena_server.errors import ArenaError
from tests.support.games import game_source
from tests.support.server import eventually

THROWS = find_game("rock_paper_scissors").spec


@pytest.fixture
def store(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path}/arena.db")) as opened:
        yield opened


def test_callers_share_one_run_and_a_restart_needs_none(store, load):
    with patch.object(ServicePool, "call", autospec=True, side_effect=ServicePool.call) as call:
        with closing(Solutions(store)) as solutions, ThreadPoolExecutor(4) as threads:
            policies = list(threads.map(solutions.policy, [THROWS] * 4, [2] * 4))
        with closing(Solutions(store)) as restarted:
            restarted.check(THROWS, 2)
            assert policies == [restarted.policy(THROWS, 2)] * 4
    assert call.call_count == 1
    game = load(THROWS.source)
    opening = game.start(chosen_seed(1), 2)
    odds = policies[0].probabilities(InfoState.opening(game.meta, opening, 1))
    assert odds == pytest.approx({"rock": 1 / 3, "paper": 1 / 3, "scissors": 1 / 3})

    other = load("kuhn_poker")
    with pytest.raises(ArenaError, match="not in the game's solved tree"):
        policies[0].probabilities(InfoState.opening(other.meta, other.start(chosen_seed(1), 2), 0))


def test_a_game_that_cannot_be_solved_is_refused_with_the_reason():
    refusals = [
        (find_game("oh_hell").spec, 3, "too large"),
        (GameSpec(game_source(step="throw new Error('oops');")), 2, "oops"),
        (GameSpec("openspiel:kuhn_poker", foreign=True), 2, "JavaScript"),
    ]
    with closing(Solutions(None)) as solutions:
        for spec, players, words in refusals:
            for ask in (solutions.policy, solutions.check):
                with pytest.raises(ArenaError, match=words) as refusal:
                    ask(spec, players)
                assert refusal.value.code == "invalid_arguments"


def test_closing_ends_a_run_and_refuses_later_ones():
    solutions = Solutions(None)
    with ThreadPoolExecutor(1) as threads:
        run = threads.submit(solutions.policy, find_game("liars_dice").spec, 2)
        eventually(lambda: any(service.pid for service in solutions._solvers.services))
        solutions.close()
        assert run.exception().code == "unavailable"
    solutions.close()
    with pytest.raises(ArenaError, match="stopping"):
        solutions.check(THROWS, 2)


def test_a_document_of_another_version_counts_as_absent(store):
    analyses = AnalysisStore(store.database)
    for value in (1, 2):
        analyses.put("hash", 2, "kind", 7, {"value": value})
    assert [analyses.get("hash", 2, "kind", version) for version in (7, 8)] == [{"value": 2}, None]
