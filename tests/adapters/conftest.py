import pytest

from tests.adapters.support import written


@pytest.fixture
def file(tmp_path):
    """Writes a game's source, and gives its path."""
    return lambda source: written(tmp_path, source)
