import logging
import random
import threading
from types import SimpleNamespace

import pytest

from arena_server.agents.llm import retry
from arena_server.agents.llm.config import Model
from arena_server.agents.llm.seat import ModelSeat
from arena_server.engine.information_state import InfoState
from arena_server.engine.meta import Meta
from tests.support.models import KEY, MODEL_ID, PROVIDERS, StandIn


class Impatient(threading.Event):
    """A stop signal that notes each pause and does not sit it out."""

    def __init__(self):
        super().__init__()
        self.pauses = []

    def wait(self, timeout=None):
        self.pauses.append(timeout)
        return self.is_set()


class Player:
    """A seat in front of the stand-in."""

    secret = "queen-of-spades"

    def __init__(self, stand_in, provider):
        self.provider = provider
        self.stop = Impatient()
        self._settings = {"name": "mock", "model": MODEL_ID, "url": stand_in.url(provider), "key": KEY}

    def seat(self, **settings):
        model = Model(provider=self.provider, **self._settings | settings)
        return ModelSeat(model, SimpleNamespace(meta=Meta(name="Cards", rules="The high card wins.")), 2, self.stop)

    def info_state(self, actions=("check", "bet"), past=()):
        views = [*past, {"card": self.secret}]
        return InfoState.of(1, [(view, list(actions), [1], 0.0, actions[0]) for view in views])

    def decide(self, actions=("check", "bet"), past=(), seed=0, **settings):
        return self.seat(**settings).decide(self.info_state(actions, past), random.Random(seed))


@pytest.fixture
def stand_in():
    with StandIn(keeps_connections=True) as started:
        yield started


@pytest.fixture(params=PROVIDERS)
def player(request, stand_in):
    return Player(stand_in, request.param)


@pytest.fixture
def player_of(stand_in):
    """For a test that is about one provider."""
    return lambda provider="openai": Player(stand_in, provider)


@pytest.fixture
def log(caplog, monkeypatch):
    """Every logger at its most talkative, the HTTP library's too."""
    monkeypatch.setattr(retry, "_reported", {})
    monkeypatch.setattr(logging.getLogger("arena_server"), "propagate", True)
    caplog.set_level(logging.DEBUG)
    return caplog
