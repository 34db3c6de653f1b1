from contextlib import closing

import pytest

from arena_server.data.store import Store
from arena_server.data.store.environments import Environment, Revision


@pytest.fixture
def store(tmp_path):
    """With one published game, whose code nothing here runs."""
    with closing(Store(f"sqlite:///{tmp_path}/arena.db")) as opened:
        first = Revision("kuhn_poker", 1, "", "hash", "Kuhn poker", None, 0.0, published_at=0.0)
        opened.environments.add(Environment("kuhn_poker", "shipped", 0.0, public_revision=1), first)
        yield opened
