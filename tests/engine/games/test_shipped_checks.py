"""Episodes of shipped games are marked as validated on the strength of this test."""

import pytest

from arena_server.assets import ENVIRONMENTS
from arena_server.checks.validate import validate
from arena_server.engine.utility import SHIPPED_UTILITY
from tests.checks.support import complaints
from tests.engine.games.support import shipped_game


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ENVIRONMENTS.glob("*.js")), ids=lambda path: path.stem)
@pytest.mark.sweep("connect_four")
def test_a_shipped_game_passes_the_full_checks_with_no_warning(path):
    assert complaints(validate(path.read_text(), "full")) == {}


@pytest.mark.parametrize("path", sorted(ENVIRONMENTS.glob("*.js")), ids=lambda path: path.stem)
@pytest.mark.sweep("othello")
def test_a_shipped_game_passes_the_quick_checks_with_no_warning(worker, path):
    report = validate(path.read_text(), "quick")

    assert complaints(report) == {}
    assert report["utility"] == (shipped_game(worker, path.stem).meta.utility or SHIPPED_UTILITY[path.stem])
