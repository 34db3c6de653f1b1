import os
from pathlib import Path

import pytest


@pytest.fixture
def child_path(tmp_path, monkeypatch):
    """Lets child processes import the tests' modules, and a `sitecustomize.py` in the folder that is returned."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(Path(__file__).parents[3])]))
    return tmp_path
