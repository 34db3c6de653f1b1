import pytest

from arena_server.sandbox.worker import Worker


@pytest.fixture(scope="session")
def worker():
    with Worker() as started:
        yield started
