"""The oldest releases that pyproject.toml allows of the libraries that `verifiers` and `kaggle-environments` pin."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import StdioServerParameters

from tests.support.exports import run, write_rows
from tests.support.mcp import mcp_agent
from tests.support.server import ARENA, Server

BOUNDS = dict(re.findall(r'"([\w-]+)>=([\d.]+)', (Path(__file__).parents[1] / "pyproject.toml").read_text()))
OLDEST = {name: BOUNDS[name] for name in ("mcp", "pettingzoo", "open_spiel", "gymnasium")}
TRAINING = """
import sys
sys.modules["mcp"] = None  # openenv replaces it with a release that the server cannot use.
import pyspiel
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test
from arena_server import adapters, client

api_test(adapters.aec_env("kuhn_poker"), num_cycles=10)
check_env(adapters.gym_env("kuhn_poker"), skip_render_check=True)
pyspiel.random_sim_test(adapters.openspiel_game("kuhn_poker"), 2, False, False)
adapters.text_env("kuhn_poker").reset()
"""

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def oldest(tmp_path_factory):
    """The variables of a process that finds them first."""
    folder = tmp_path_factory.mktemp("oldest")
    pins = [f"{name}=={version}" for name, version in (OLDEST | {"mcp-types": OLDEST["mcp"]}).items()]
    install = ["pip", "install", "--quiet", "--no-deps", "--no-compile", "--target", folder, *pins]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return {"PYTHONPATH": str(folder)}


def test_they_serve_and_their_matches_verify_with_the_newest(oldest, tmp_path, monkeypatch):
    rows = []
    with monkeypatch.context() as patched:
        patched.setenv("PYTHONPATH", oldest["PYTHONPATH"])
        server = Server(tmp_path)
    relay = StdioServerParameters(command=ARENA, args=["mcp", "--server", server.url], env=oldest)
    with server, mcp_agent(relay) as agent:
        for game, library in (("openspiel:kuhn_poker", "open_spiel"), ("pettingzoo:tictactoe_v3", "pettingzoo")):
            view = agent.start_match(environment=game, seats=["agent", "random"])
            while not view["done"]:
                view = agent.move()
            episode, steps = server.episode(view["match_id"])
            assert OLDEST[library] in episode["engine"]
            rows += [episode, *steps]
        assert "has no go_v6" in agent.refused("start_match", environment="pettingzoo:go_v6")["message"]
    assert run("verify", write_rows(tmp_path / "games.jsonl", rows), "--data", tmp_path).status == 0


def test_the_environments_pass_their_checks_and_need_no_mcp(oldest):
    done = subprocess.run([sys.executable, "-c", TRAINING], env=os.environ | oldest, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
