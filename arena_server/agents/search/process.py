"""Search as a service's process runs it. That process is sent neither the state nor the seed."""

import random
from dataclasses import asdict
from functools import cache, lru_cache
from typing import Any

from arena_server.agents.search.bot import SearchBot
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.information_state import InfoState
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.state import Game

SEARCH_SECONDS = 30.0


@cache
def _worker() -> Worker:
    return Worker()


@lru_cache(maxsize=16)
def _game(source: str, foreign: bool) -> Game:
    return GameSpec(source, foreign).load(_worker())


@lru_cache(maxsize=16)
def _bot(source: str, foreign: bool, players: int, simulations: int) -> SearchBot:
    return SearchBot(_game(source, foreign), players, simulations, SEARCH_SECONDS)


def why_unable(source: str, foreign: bool, players: int) -> str | None:
    return SearchBot(_game(source, foreign), players, 1).why_unable()


def decide(setup: list[Any], seat: int, entries: list[Any], chance: str) -> dict[str, Any]:
    return asdict(_bot(*setup).decide(InfoState.of(seat, entries), random.Random(chance)))
