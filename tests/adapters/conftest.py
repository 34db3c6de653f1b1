from types import SimpleNamespace

import pytest

from arena_server.adapters import loading
from tests.adapters.support import written


@pytest.fixture
def file(tmp_path):
    """Writes a game's source, and gives its path."""
    return lambda source: written(tmp_path, source)


@pytest.fixture
def one_worker(monkeypatch, worker):
    """Starting a process for each environment would take most of the tests' time. test_processes.py does without."""
    shared = SimpleNamespace(engine=worker.engine, run=worker.run, stream=worker.stream, close=lambda: None)
    monkeypatch.setattr(loading, "OwnWorker", lambda *_: shared)
