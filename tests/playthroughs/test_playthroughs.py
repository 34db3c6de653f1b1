import pytest

from tests.playthroughs.record import FOLDER, SHIPPED, playthrough


@pytest.mark.parametrize("name", SHIPPED)
def test_a_game_plays_as_recorded(worker, name):
    """If the change is meant, `make playthroughs` records it."""
    assert playthrough(worker, name) == (FOLDER / f"{name}.txt").read_text("utf-8")
