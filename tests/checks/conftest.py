from dataclasses import replace

import pytest

from arena_server.checks.depth import DEPTHS


@pytest.fixture(autouse=True)
def _no_clock(monkeypatch):
    """Counted work alone decides these reports, however busy the machine is."""
    for name, depth in DEPTHS.items():
        monkeypatch.setitem(DEPTHS, name, replace(depth, seconds=600))
    monkeypatch.setattr("arena_server.checks.trace._PAGE_SECONDS", 600)
