"""Every run tries the same examples. `ARENA_PROPERTY_SCALE=50` tries fifty times as many, and `--whole-sweeps` ten."""

import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers


def pytest_configure(config):
    scale = float(os.environ.get("ARENA_PROPERTY_SCALE") or (10 if config.getoption("--whole-sweeps") else 1))
    settings.register_profile(
        "seeded",
        max_examples=round(100 * scale),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
    )
    settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_harvested_constants(monkeypatch):
    """Hypothesis would draw on the literals of whatever other tests have imported, and has no setting against it."""
    monkeypatch.setattr(providers, "_get_local_constants", lambda: providers._local_constants)
