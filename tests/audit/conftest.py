import pytest

from arena_server.audit.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium(loopback_only=True) as started:
        yield started
