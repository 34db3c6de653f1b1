"""A real Ollama and a real model, through both of its APIs. The model is too small to play well: this is plumbing."""

import hashlib
import os
import random
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import httpx2 as httpx
import pytest

from arena_server.agents.llm.config import Model
from arena_server.agents.llm.seat import ModelSeat
from arena_server.engine.information_state import InfoState
from arena_server.engine.meta import Meta
from tests.support.models import OLLAMAS_APIS
from tests.support.server import eventually

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]

PROGRAMS = Path(__file__).parents[3] / ".programs"
REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
# With one thread, since Ollama's threads spin for each other and crawl on a busy machine.
MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
PARAMETER num_ctx 1024
'''
MODEL = "smol:" + hashlib.sha256((REPOSITORY + MODELFILE).encode()).hexdigest()[:8]
ACTIONS = ['zq-7 "left"', "zq-9 right"]


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """The address of an Ollama of our own that has the model."""
    choices = (
        [os.environ["ARENA_OLLAMA"]] if os.environ.get("ARENA_OLLAMA") else ["ollama", PROGRAMS / "ollama/bin/ollama"]
    )
    program = next(filter(None, map(shutil.which, choices)), None)
    if not program:
        pytest.skip("There is no ollama program. Put it on PATH, or give its path in ARENA_OLLAMA.")
    program = Path(program).absolute()
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    home = tmp_path_factory.mktemp("ollama")
    settings = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(PROGRAMS / "ollama-models"),
        "OLLAMA_NO_CLOUD": "1",
    }
    with (home / "log").open("w") as log:
        process = subprocess.Popen([program, "serve"], env=settings, stdout=log, stderr=log)
    try:
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:

            def list_models():
                assert process.poll() is None, (home / "log").read_text()
                with suppress(httpx.ConnectError):
                    return client.get("/api/tags").json()

            if MODEL not in [model["name"] for model in eventually(list_models)["models"]]:
                import_model(program, settings)
        yield url
    finally:
        process.terminate()
        process.wait(60)


def import_model(program, settings):
    from huggingface_hub import snapshot_download

    with tempfile.TemporaryDirectory() as folder:
        try:
            wanted = ["config.json", "tokenizer*.json", "special_tokens_map.json", "model.safetensors"]
            snapshot_download(REPOSITORY, allow_patterns=wanted, local_dir=folder)
        except (OSError, httpx.HTTPError) as error:
            pytest.skip(f"{REPOSITORY} cannot be downloaded: {type(error).__name__}.")
        Path(folder, "Modelfile").write_text(MODELFILE)
        created = subprocess.run([program, "create", MODEL], cwd=folder, env=settings, capture_output=True, text=True)
        assert created.returncode == 0, created.stderr


def decide(url, provider, model=MODEL, rules="One door hides a prize. Pick a door.", **settings):
    url += "/v1" if provider == "openai" else ""
    seat = ModelSeat(
        Model("smol", provider, model, url, timeout_seconds=200, **settings),
        SimpleNamespace(meta=Meta(name="Doors", rules=rules)),
        1,
    )
    return seat.decide(InfoState.of(0, [({"doors": 2}, ACTIONS, [0], 0.0)]), random.Random(1))


@pytest.mark.parametrize("provider", OLLAMAS_APIS)
def test_the_model_makes_a_legal_move(ollama, provider):
    decision = decide(ollama, provider)
    assert (decision.fallback, decision.retries) == (False, 0), decision
    assert decision.action in ACTIONS
    assert decision.confidence in range(1, 6)
    assert decision.rationale
    usage = decision.usage
    assert (usage["model"], usage["finish_reason"], usage["cost"], len(usage["calls"])) == (MODEL, "stop", None, 1)
    assert min(usage["input_tokens"], usage["output_tokens"]) > 10


@pytest.mark.parametrize(
    ("provider", "extra"), [("ollama", {"options": {"num_predict": 3}}), ("openai", {"max_tokens": 3})]
)
def test_a_reply_that_is_cut_off_is_not_retried(ollama, provider, extra, log):
    decision = decide(ollama, provider, extra=extra)
    assert (decision.fallback, decision.retries) == (True, 0)
    assert (decision.usage["finish_reason"], decision.usage["output_tokens"]) == ("length", 3)
    assert "token limit" in log.text


@pytest.mark.parametrize("provider", OLLAMAS_APIS)
def test_an_unknown_model_is_not_retried(ollama, provider, log):
    decision = decide(ollama, provider, model="absent")
    assert (decision.fallback, decision.retries) == (True, 0)
    assert "ollama pull" in log.text


def test_rules_that_overflow_the_context_are_not_cut_in_silence(ollama, log):
    decision = decide(ollama, "ollama", rules="1 2 3 " * 1000)
    assert (decision.fallback, decision.retries) == (True, 0)
    assert "num_ctx" in log.text
