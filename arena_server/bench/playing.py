"""Self-play and the training environments. A step is a mask, an observation and a move."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import orjson

from arena_server import adapters
from arena_server.bench import peers
from arena_server.bench.bare_games import bare_steps
from arena_server.bench.measure import Bench, Figure, on_one_core, rate_of
from arena_server.data.catalog.resolver import find_game
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.workers import play_all
from arena_server.engine.sandbox.calls import Engine

_BATCH = 64
_SETTLING_STEPS = 150
_WORKERS_START_SECONDS = 1.5
_PETTINGZOO = "PettingZoo's own"


def random_plan(game: str, engine: Engine = "quickjs") -> Plan:
    return Plan(find_game(game), [("random", "random")], "bench", engine)


def _written(bench: Bench, plan: Plan, workers: int) -> Generator[int]:
    with (bench.scratch / "ours.jsonl").open("wb") as file, closing(play_all(plan, range(10**9), workers)) as batches:
        for batch in batches:
            file.writelines(batch.blocks)
            yield sum(length for _, _, length, _ in batch.outcomes)


def _selfplay_rate(bench: Bench, plan: Plan, seconds: float, workers: int = 1, settle_seconds: float = 0) -> float:
    """Each round has new workers, which remember nothing of the game."""
    with closing(_written(bench, plan, workers)) as steps:
        next(steps)
        settled_at = time.monotonic() + settle_seconds
        while time.monotonic() < settled_at:
            next(steps)
        return rate_of(steps, seconds)


def _pettingzoo_rate(game: str, seconds: float) -> float:
    return rate_of(peers.aec_episodes(peers.pettingzoo_env(game)), seconds)


def _openspiel_rate(bench: Bench, game: str, seconds: float) -> float:
    (batch,) = play_all(random_plan(game), range(1), 1)
    episode_row, step_row = map(orjson.loads, batch.blocks[0].splitlines()[:2])
    with (bench.scratch / "theirs.jsonl").open("wb") as file:
        return rate_of(peers.openspiel_episodes(game, episode_row, step_row, file), seconds)


def selfplay(bench: Bench) -> Iterator[Figure]:
    for game in peers.GAMES:
        with on_one_core():
            ours, theirs = partial(_selfplay_rate, bench, random_plan(game)), partial(_pettingzoo_rate, game)
            yield bench.compare(f"Self-play on QuickJS, {game}", "steps/s", ours, _PETTINGZOO, theirs, 2)


def selfplay_v8(bench: Bench) -> Iterator[Figure]:
    for game in peers.GAMES:
        with on_one_core():
            ours, theirs = (
                partial(_selfplay_rate, bench, random_plan(game, "v8")),
                partial(_openspiel_rate, bench, game),
            )
            yield bench.compare(f"Self-play on V8, {game}", "steps/s", ours, "OpenSpiel, same rows", theirs, 1)


def workers(bench: Bench) -> Iterator[Figure]:
    rate = partial(
        _selfplay_rate, bench, random_plan("connect_four"), settle_seconds=_WORKERS_START_SECONDS * bench.scale
    )
    yield bench.compare("Two workers, connect_four", "steps/s", partial(rate, workers=2), "One worker", rate, 1.7)


def _adapter_rate(game: str, seconds: float) -> float:
    with adapters.aec_env(game) as env:
        return rate_of(peers.aec_episodes(env), seconds)


def adapter(bench: Bench) -> Iterator[Figure]:
    for game in peers.GAMES:
        ours, theirs = partial(_adapter_rate, game), partial(_pettingzoo_rate, game)
        yield bench.compare(f"One environment, {game}", "steps/s", ours, _PETTINGZOO, theirs, 1)


def _vector_steps(env: Any) -> Iterator[int]:
    turns, chance = env.reset(0), np.random.default_rng(0)
    while True:
        turns = env.step((chance.random(turns.action_mask.shape) + turns.action_mask).argmax(axis=1))
        yield _BATCH


def _vector_rate(game: str, engine: Engine, seconds: float, settling_steps: int = 0) -> float:
    with adapters.vector_env(game, _BATCH, engine=engine) as env:
        return rate_of(islice(_vector_steps(env), settling_steps, None), seconds)


def vector(bench: Bench, engine: Engine = "quickjs") -> Iterator[Figure]:
    for game in peers.GAMES:
        name = f"{_BATCH} environments on {peers.ENGINES[engine]}, {game}"
        ours, theirs = partial(_vector_rate, game, engine), partial(_pettingzoo_rate, game)
        yield bench.compare(name, "steps/s", ours, _PETTINGZOO, theirs, 2)


def vector_real(bench: Bench) -> Iterator[Figure]:
    """A trainer takes millions of steps, so the first, in which the cache fills and V8 compiles, are left out."""
    rate = partial(_vector_rate, settling_steps=bench.count(_SETTLING_STEPS))
    for game, nearest in peers.REAL_GAMES.items():
        ours, theirs = partial(rate, game, "v8"), partial(rate_of, peers.openspiel_tensors(nearest))
        yield bench.compare(
            f"{_BATCH} environments on V8, {game}", "steps/s", ours, f"OpenSpiel's {nearest}", theirs, 0.5
        )
    ours = partial(rate, "card_duel", "quickjs")
    bare = partial(rate_of, bare_steps(find_game("card_duel").spec.source, 2, "quickjs", encodes=True))
    yield bench.compare(
        f"{_BATCH} environments on QuickJS, card_duel", "steps/s", ours, "Bare, with the encoder", bare, 0.5
    )
