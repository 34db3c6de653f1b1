import pytest

from arena_server.agents.solving.budget import Budget
from arena_server.agents.solving.solve import solve, tree_of
from arena_server.data.catalog.resolver import shipped_files
from arena_server.engine.games.javascript import JavaScriptGame


@pytest.fixture
def load(worker):
    """A shipped game's id, or a source."""
    files = shipped_files()
    return lambda game: JavaScriptGame.load(worker, files[game].read_text() if game in files else game)


@pytest.fixture
def solved(load):
    def run(game, players=2, nodes=1_000_000, **options):
        budget = Budget(nodes)
        return solve(tree_of(load(game), players, budget), budget, **options)

    return run
