"""What a long match, a large store and a large file cost."""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx2 as httpx

import arena_dataset
from arena_server.bench.loopback import ARENA, Running, Wire, running, serve_command, store_options
from arena_server.bench.measure import Bench, Figure, rate_of
from arena_server.bench.playing import random_plan
from arena_server.data.catalog.files import install_shipped_games
from arena_server.data.episodes import records
from arena_server.data.selfplay.output import write_matches
from arena_server.data.selfplay.refereed import MatchRunner
from arena_server.data.selfplay.workers import play_all
from arena_server.data.store import Store
from arena_server.data.store.episodes import WholeMatch
from arena_server.data.store.urls import sqlite_url
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.seeds import new_token

_LONG_MATCH = 5000
_MOVES_TIMED = 300
_USUAL_STEPS = 100_000
_REPLIES = 1000
_ENDLESS_GAME = """
const meta = { players: SEATS, max_steps: 100000, visibility: { "*": "everyone" } };
const init = () => ({ n: 0 }), observe = (state) => state;
const legal_actions = ({ n }, seat) => (n % SEATS === seat ? ["go", "wait"] : []);
const render = ({ n }) => ({ html: `${n} <b data-action="go">Go</b> <b data-action="wait">Wait</b>` });
const step = ({ n }) => ({ state: { n: n + 1 }, rewards: Array(SEATS).fill(1), terminal: false });
"""
# In a process of its own, so that the peak is that of the one child.
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))"""
_LOAD = "import arena_dataset, sys; print(sum(1 for _ in arena_dataset.load(sys.argv[1])))"


class _Player:
    """It must keep moving, since the server closes an idle connection."""

    def __init__(self, wire: Wire, key: str, view: dict[str, Any]) -> None:
        self._wire, self._key, self._view = wire, key, view

    @classmethod
    async def after(cls, moves: int, server: Running, *opponents: str) -> "_Player":
        wire = await Wire.to(server)
        key = await wire.new_table()
        game = {"environment": f"endless{1 + len(opponents)}", "seats": ["agent", *opponents]}
        player = cls(wire, key, await wire.call(key, "start_match", **game))
        for _ in range(moves):
            await player.move()
        return player

    async def move(self) -> float:
        """The milliseconds until it can move again."""
        started = time.perf_counter()
        self._view = await self._wire.move(self._key, self._view, "go")
        while not self._view["your_turn"]:
            self._view = await self._wire.call(self._key, "wait_for_turn")
        return 1000 * (time.perf_counter() - started)

    async def leave(self) -> str:
        return str((await self._wire.call(self._key, "leave_match"))["match_id"])


def _late_and_early(name: str, beside: str, times: Iterable[Sequence[float]]) -> Figure:
    late, early = map(median, zip(*times, strict=True))
    return Figure(name, late, "ms", beside, early, late / early)


async def _move_costs(bench: Bench, small: Running, large: Running, stored_steps: int) -> list[Figure]:
    late = await _Player.after(length := bench.count(_LONG_MATCH), small)
    fresh, in_large = await _Player.after(0, small), await _Player.after(0, large)
    times = [[await player.move() for player in (fresh, late, in_large)] for _ in range(bench.count(_MOVES_TIMED))]
    beside = "A new match in a new store"
    return [
        _late_and_early(f"A move after {length:,} others in its match", beside, ((b, a) for a, b, _ in times)),
        _late_and_early(f"A move in a store of {stored_steps:,} steps", beside, ((c, a) for a, _, c in times)),
        *_click_costs(bench, small, await late.leave(), length),
        await _reply_cost(bench, small),
    ]


async def _reply_cost(bench: Bench, server: Running) -> Figure:
    """With one simulation, so that what is done around the search shows."""
    late = await _Player.after(replies := bench.count(_REPLIES), server, "mcts:1")
    fresh = await _Player.after(0, server, "mcts:1")
    times = [(await late.move(), await fresh.move()) for _ in range(bench.count(_MOVES_TIMED))]
    return _late_and_early(f"A move and the reply of mcts:1 after {2 * replies:,} turns", "A new match", times)


def _click_costs(bench: Bench, server: Running, match_id: str, length: int) -> list[Figure]:
    def click(turn: int) -> float:
        started = time.perf_counter()
        page.post(
            "/api/page/person/replay_turn", json={"match_id": match_id, "seat": 0, "turn": turn}
        ).raise_for_status()
        return 1000 * (time.perf_counter() - started)

    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}", trust_env=False, timeout=None) as page:
        page.get("/", follow_redirects=True)
        first = Figure(f"The first click in a replay, at turn {length:,}", click(length), "ms")
        times = [(click(length - turn), click(turn)) for turn in range(bench.count(_MOVES_TIMED))]
    return [first, _late_and_early(f"A later click near turn {length:,}", "A click near turn 0", times)]


def _fill(folder: Path, steps: int) -> int:
    """With copies of a hundred matches, under new ids."""
    with closing(Store(sqlite_url(folder / "arena.db"))) as store, Worker() as worker:
        install_shipped_games(store.environments, worker)
        plan, stored = random_plan("connect_four"), 0
        runner = MatchRunner(plan, worker)
        matches = [runner.refereed(plan.lineups[0], plan.seed_of(number))[0] for number in range(min(100, steps // 20))]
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
            store.episodes.add(copies)
    return stored


def _peak_megabytes(*command: str) -> float:
    return int(subprocess.check_output([sys.executable, "-c", _PEAK, *command])) / 1e6


def growth(bench: Bench) -> Iterator[Figure]:
    games, large = bench.scratch / "games", bench.scratch / "large"
    games.mkdir()
    for seats in "12":
        (games / f"endless{seats}.js").write_text(_ENDLESS_GAME.replace("SEATS", seats))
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
