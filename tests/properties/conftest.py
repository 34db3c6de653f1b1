"""Every run tries the same examples. `ARENA_PROPERTY_SCALE=50` tries fifty times as many, and `--whole-sweeps` ten."""

import os

from hypothesis import HealthCheck, settings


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
