"""A real Ollama and a real model, through both of its APIs. The model is too small to play well: this is plumbing."""

import hashlib
import random
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from arena_server.agents.llm.config import Model
from arena_server.agents.llm.seat import ModelSeat
from arena_server.engine.information_state import InfoState
from arena_server.engine.meta import Meta
from tests.support.models import OLLAMAS_APIS
from tests.support.ollama import PROGRAMS, REPOSITORY, SMALL_SETTINGS, downloaded_model, running_ollama

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]

MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''
MODEL = "smol:" + hashlib.sha256((REPOSITORY + MODELFILE + SMALL_SETTINGS).encode()).hexdigest()[:8]
ACTIONS = ['zq-7 "left"', "zq-9 right"]


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """The address of an Ollama of our own that has the model."""
    with running_ollama(tmp_path_factory.mktemp("ollama"), PROGRAMS / "ollama-models") as started:
        if MODEL not in started.models:
            with tempfile.TemporaryDirectory() as folder:
                shutil.copytree(downloaded_model(), folder, dirs_exist_ok=True)
                Path(folder, "Modelfile").write_text(MODELFILE + SMALL_SETTINGS)
                started.create(MODEL, folder)
        yield started.url


def decide(url, provider, model=MODEL, rules="One door hides a prize. Pick a door.", **settings):
    url += "/v1" if provider == "openai" else ""
    seat = ModelSeat(
        Model("smol", provider, model, url, timeout_seconds=200, **settings),
        SimpleNamespace(meta=Meta(name="Doors", rules=rules)),
        1,
    )
    return seat.decide(InfoState.of(0, [({"doors": 2}, ACTIONS, [0], 0.0)]), random.Random(1))


@pytest.mark.slow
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
@pytest.mark.slow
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
