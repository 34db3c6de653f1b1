"""What a long match, a large store and a large file cost."""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import arena_dataset
from arena_server.bench.loopback import ARENA, Running, Wire, running, serve_command, store_options
from arena_server.bench.measure import Bench, Figure, rate_of
from arena_server.bench.playing import random_plan
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.episodes import records
from arena_server.data.selfplay.output import write_matches
from arena_server.data.selfplay.refereed import Host
from arena_server.data.selfplay.workers import play_all
from arena_server.data.store import Store
from arena_server.data.store.episodes import EpisodeStore, WholeMatch
from arena_server.data.store.urls import sqlite_url
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.seeds import new_token

_LONG_MATCH = 5000
_MOVES_TIMED = 300
_USUAL_STEPS = 100_000
_ENDLESS_GAME = """
const meta = { players: 1, max_steps: 100000, visibility: { "*": "everyone" } };
const init = () => ({ n: 0 }), legal_actions = () => ["go", "stop"], observe = (state) => state;
const render = ({ n }) => ({ html: `${n} <b data-action="go">Go</b> <b data-action="stop">Stop</b>` });
const step = ({ n }, action) => ({ state: { n: n + 1 }, rewards: [1], terminal: action === "stop" });
"""
# In a process of its own, so that the peak is that of the one child.
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))"""
_LOAD = "import arena_dataset, sys; print(sum(1 for _ in arena_dataset.load(sys.argv[1])))"


class _Player:
    def __init__(self, wire: Wire, key: str, view: dict[str, Any]) -> None:
        self._wire, self._key, self._view = wire, key, view

    @classmethod
    async def at(cls, server: Running) -> "_Player":
        wire = await Wire.to(server)
        key = await wire.new_table()
        return cls(wire, key, await wire.call(key, "start_match", environment="endless", seats=["agent"]))

    async def move(self) -> float:
        started = time.perf_counter()
        self._view = await self._wire.move(self._key, self._view, "go")
        return 1000 * (time.perf_counter() - started)


async def _move_costs(bench: Bench, small: Running, large: Running, stored_steps: int) -> list[Figure]:
    fresh, late, crowded = await _Player.at(small), await _Player.at(small), await _Player.at(large)
    for _ in range(length := bench.count(_LONG_MATCH)):
        await late.move()
    times = [[await player.move() for player in (fresh, late, crowded)] for _ in range(bench.count(_MOVES_TIMED))]
    usual, *others = map(median, zip(*times, strict=True))
    names = (f"A move after {length:,} others in its match", f"A move in a store of {stored_steps:,} steps")
    beside = "A new match in a new store"
    return [Figure(name, cost, "ms", beside, usual, cost / usual) for name, cost in zip(names, others, strict=True)]


def _fill(folder: Path, steps: int) -> int:
    """With copies of a hundred matches, under new ids."""
    with closing(Store(sqlite_url(folder / "arena.db"))) as store, Worker() as worker:
        install_shipped_games(store.environments, worker)
        plan, stored = random_plan("connect_four"), 0
        host = Host(plan, worker)
        matches = [host.refereed(plan.lineups[0], plan.seed_of(number)) for number in range(min(100, steps // 20))]
        while stored < steps:
            copies = []
            for match in matches:
                copy = replace(match, id=new_token("m"))
                rows = [
                    step._replace(match_id=copy.id, document=step.document.replace(match.id, copy.id))
                    for step in match.unsaved_steps
                ]
                copies.append(WholeMatch(records.to_record(copy, None), rows, records.results(copy)))
                stored += len(rows)
            EpisodeStore(store.database).add(copies)
    return stored


def _peak_megabytes(*command: str) -> float:
    return int(subprocess.check_output([sys.executable, "-c", _PEAK, *command])) / 1e6


def growth(bench: Bench) -> Iterator[Figure]:
    games, large = bench.scratch / "games", bench.scratch / "large"
    games.mkdir()
    (games / "endless.js").write_text(_ENDLESS_GAME)
    steps = _fill(large, bench.count(10 * _USUAL_STEPS))
    with (
        running(serve_command(bench.scratch / "small", "--watch", str(games))) as small_server,
        running(serve_command(large, "--watch", str(games))) as large_server,
    ):
        yield from asyncio.run(_move_costs(bench, small_server, large_server, steps))
    for kind in ("jsonl", "parquet"):
        file = str(bench.scratch / f"export.{kind}")
        export = [*ARENA, "export", "--format", kind, "-o", file, *store_options(large)]
        yield Figure(f"Peak memory to export {steps:,} steps as {kind}", _peak_megabytes(*export), "MB")
        yield Figure(f"Peak memory to load that {kind}", _peak_megabytes(sys.executable, "-c", _LOAD, file), "MB")


def _passes(read: Any, file: Path, seconds: float) -> float:
    def whole_passes() -> Iterator[int]:
        yield 0
        while True:
            for _ in read(file):
                pass
            yield rows

    with file.open("rb") as lines:
        rows = sum(1 for _ in lines)
    return rate_of(whole_passes(), seconds)


def _bare(file: Path) -> Iterator[Any]:
    with file.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def _without_orjson(file: Path) -> Iterator[Any]:
    usual, arena_dataset.fast_loads = arena_dataset.fast_loads, None
    try:
        yield from arena_dataset.load(file)
    finally:
        arena_dataset.fast_loads = usual


def loading(bench: Bench) -> Iterator[Figure]:
    file = bench.scratch / "loading.jsonl"
    write_matches(file, play_all(random_plan("connect_four"), range(bench.count(1000)), 1))
    bare, beside = partial(_passes, _bare, file), "A json.loads loop"
    for name, read in (("The loader alone", _without_orjson), ("The loader with orjson", arena_dataset.load)):
        yield bench.compare(name, "rows/s", partial(_passes, read, file), beside, bare, 0.6)
