"""Requests to a search process, which is sent neither the state nor the seed.

A process remembers the histories that it has been sent, so a request carries only the newest part of one. Any process
can take any request: one that lacks the earlier part says so, and is sent more.
"""

import random
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, lru_cache
from typing import Any

import orjson

from arena_server.agents.registry import Bot, Context, agent_named
from arena_server.engine.decision import Decision
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.information_state import Entry, InfoState
from arena_server.engine.sandbox.worker import Worker
from arena_server.lru import LruCache

SEARCH_SECONDS = 30.0
_FIRST_ENTRIES = 8  # Each further try sends so many times more.
_HISTORY_BYTES = 16 * 2**20  # As JSON.

# By key: an information state, and the size of its history.
_histories = LruCache[tuple[InfoState, int]](_HISTORY_BYTES)


def request_decision(call: Callable[..., Any], setup: list[Any], info_state: InfoState, bot_seed: str) -> Decision:
    """The server's side. `call` runs a function in some search process, and `setup` is from `setup_of`."""
    newest_first: list[tuple[str, Entry]] = []
    unsent: InfoState | None = info_state
    while True:
        wanted = _FIRST_ENTRIES * max(1, len(newest_first))
        while unsent and len(newest_first) < wanted:
            newest_first.append((unsent.key, unsent.entry()))
            unsent = unsent.before
        if answer := call(decide, setup, info_state.seat, newest_first, unsent is None, bot_seed):
            return Decision(**answer)


def decide(setup: list[Any], seat: int, newest_first: list[Any], whole: bool, bot_seed: str) -> dict[str, Any] | None:
    """None if the entries reach back neither to the opening nor to a history that this process has."""
    known, entries = None, []
    for key, entry in newest_first:
        if known := _histories.pop(key):
            break
        entries.append(entry)
    if not known and not whole:
        return None
    before, size = known or (None, 0)
    info_state, size = InfoState.of(seat, reversed(entries), before), size + len(orjson.dumps(entries))
    _histories.put(info_state.key, (info_state, size), size)
    return asdict(_bot(*setup).decide(info_state, random.Random(bot_seed)))


def setup_of(name: str, spec: GameSpec, players: int) -> list[Any]:
    return [name, spec.source, spec.foreign, spec.trusted, players]


def why_unable(name: str, *game: Any) -> str | None:
    return agent_named(name).why_unable(_context(*game))


@cache
def _worker() -> Worker:
    return Worker()


@lru_cache(maxsize=16)
def _context(source: str, foreign: bool, trusted: bool, players: int) -> Context:
    return Context(GameSpec(source, foreign, trusted).load(_worker()), players, search_seconds=SEARCH_SECONDS)


@lru_cache(maxsize=16)
def _bot(name: str, *game: Any) -> Bot:
    return agent_named(name).bot(_context(*game))
