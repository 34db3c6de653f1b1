"""A real server under load."""

import asyncio
import random
import subprocess
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from statistics import median, quantiles
from typing import Any

from arena_server.bench.loopback import ARENA, BARE, Running, Wire, running, serve_command
from arena_server.bench.measure import Bench, Figure
from arena_server.open_files import raise_open_file_limit

_LIVE_MATCHES = 500
_CONNECTIONS = 32
_WAITING_CLIENTS = 1000
_WAKE_UPS = 300
_GAME = {"environment": "connect_four"}

Seated = tuple[str, dict[str, Any]]


async def _repeat(server: Running, seconds: float, request: Callable[[Wire], Awaitable[Any]]) -> float:
    async def keep_asking(wire: Wire) -> int:
        count = 0
        while not count or time.perf_counter() < started + seconds:
            await request(wire)
            count += 1
        wire.close()
        return count

    wires = [await Wire.to(server) for _ in range(_CONNECTIONS)]
    started = time.perf_counter()
    return sum(await asyncio.gather(*map(keep_asking, wires))) / (time.perf_counter() - started)


async def _against_bots(server: Running, count: int) -> deque[Seated]:
    wire, seated = await Wire.to(server), deque[Seated]()
    for _ in range(count):
        key = await wire.new_table()
        seated.append((key, await wire.call(key, "start_match", seats=["agent", "random"], **_GAME)))
    wire.close()
    return seated


def moves(bench: Bench) -> Iterator[Figure]:
    """Only the request's own move counts, though the bot's reply is in it and a finished match is replaced."""

    async def move(wire: Wire) -> None:
        key, view = seated.popleft()
        view = await wire.move(key, view, chooser.choice(view["legal_actions"]))
        if view["done"]:
            view = await wire.call(key, "start_match", seats=["agent", "random"], **_GAME)
        seated.append((key, view))

    def echo(wire: Wire) -> Awaitable[Any]:
        return wire.move(*seated[0], "3")

    chooser, count = random.Random(0), max(_CONNECTIONS, bench.count(_LIVE_MATCHES))
    with running(serve_command(bench.scratch / "moves")) as ours, running(BARE) as bare:
        seated = asyncio.run(_against_bots(ours, count))
        yield bench.compare(
            f"Durable moves over HTTP, {count} live matches",
            "moves/s",
            lambda seconds: asyncio.run(_repeat(ours, seconds, move)),
            "A bare Starlette route",
            lambda seconds: asyncio.run(_repeat(bare, seconds, echo)),
            1 / 8,
        )


def _resident_kib(server: Running) -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)]))


async def _wake_ups(server: Running, waiting: int, woken: int) -> list[Figure]:
    async def wait(key: str) -> float:
        wire = await Wire.to(server)
        try:
            while not (await wire.call(key, "wait_for_turn", timeout_seconds=50))["your_turn"]:
                pass
            return time.perf_counter()
        finally:
            wire.close()

    await _against_bots(server, woken)  # So that what the server loads once is not charged to the matches.
    wire, empty, hosts, guests = await Wire.to(server), _resident_kib(server), [], []
    for _ in range(waiting + woken):
        host, guest = await wire.new_table(), await wire.new_table()
        view = await wire.call(host, "start_match", seats=["agent", "open"], **_GAME)
        await wire.call(guest, "join_match", code=view["invites"][0]["code"])
        hosts.append((host, view))
        guests.append(guest)
    live, waits, delays = _resident_kib(server), [], []
    for guest in guests:
        waits.append(asyncio.create_task(wait(guest)))
        await wire.call(guest, "get_observation")  # This paces them, so that all are waiting when the clock starts.
    attended = _resident_kib(server)
    for (host, view), waited in zip(hosts[:woken], waits, strict=False):
        sent_at = time.perf_counter()
        await wire.move(host, view, "3")
        delays.append(1000 * (await waited - sent_at))
    for waited in waits:
        waited.cancel()
    wire.close()
    name = f"From a move to the other seat's wake-up, {waiting:,} clients waiting"
    return [
        Figure(f"{name}: median", median(delays), "ms"),
        Figure(f"{name}: 99th percentile", quantiles(delays, n=100, method="inclusive")[-1], "ms"),
        Figure("The server's memory for a live match", (live - empty) / len(hosts), "KiB"),
        Figure("The server's memory for a waiting client", (attended - live) / len(hosts), "KiB"),
    ]


def waking(bench: Bench) -> Iterator[Figure]:
    raise_open_file_limit()
    with running(serve_command(bench.scratch / "waking")) as server:
        yield from asyncio.run(_wake_ups(server, bench.count(_WAITING_CLIENTS), bench.count(_WAKE_UPS)))


def starting(bench: Bench) -> Iterator[Figure]:
    def serve() -> float:
        started = time.perf_counter()
        with running(serve_command(bench.scratch / "starting")):
            return time.perf_counter() - started

    def print_help() -> float:
        started = time.perf_counter()
        subprocess.run([*ARENA, "--help"], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    yield Figure("Start-up of arena serve", median(serve() for _ in range(bench.rounds)), "s")
    yield Figure("arena --help", median(print_help() for _ in range(bench.rounds)), "s")
