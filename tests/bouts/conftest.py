import subprocess
import sys
import tempfile

import pytest

from arena_server.bouts.targets import processes
from tests.bouts.support import SERVERS, script


@pytest.fixture(autouse=True)
def _own_settings(tmp_path, monkeypatch):
    """No test may find the user's keys or models, or a real container engine."""
    monkeypatch.setenv("ARENA_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("ARENA_CONTAINER_ENGINE", str(tmp_path / "no-engine"))
    monkeypatch.delenv("ARENA_DATABASE", raising=False)
    monkeypatch.delenv("ARENA_MODELS", raising=False)
    monkeypatch.setattr("arena_server.cli.bouts_running.log_to_stderr", lambda: None)
    monkeypatch.setattr(processes, "GRACE_SECONDS", 0.1)


@pytest.fixture(scope="session")
def sdk():
    """A server written with the official SDK: `sdk.command(habit)` for stdio, and `sdk.url` for HTTP."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's own can be too long for a socket's name.
        address = f"{folder}/socket"
        with subprocess.Popen([sys.executable, SERVERS / "sdk.py", address], stdout=subprocess.PIPE) as nursery:
            try:
                nursery.url = nursery.stdout.readline().decode().strip()
                assert nursery.url
                nursery.command = lambda habit: script("sdk_launcher.py", address, habit)
                yield nursery
            finally:
                nursery.kill()
