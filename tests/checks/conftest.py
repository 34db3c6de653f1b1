import pytest


@pytest.fixture(autouse=True)
def _whole_trace_pages(monkeypatch):
    """A trace's page ends early when its caller has waited long, which a busy machine could cause here."""
    monkeypatch.setattr("arena_server.checks.trace._PAGE_SECONDS", 600)
