"""Pages that drop, never read, or read slowly."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any, Self

from arena_server import limits
from arena_server.bench.drills.background_players import background_players
from arena_server.bench.drills.client import Client, Reply
from arena_server.bench.drills.drill import Drill
from arena_server.bench.drills.page import Page, PageClosedError, Person
from arena_server.bench.drills.processes import heap_bytes, peer_ports
from arena_server.bench.drills.server import TIMEOUT_SECONDS, until

_STALLED_PAGES = 8
_DROPPED_PER_ROUND = 8
_SLOW_SECONDS = 0.3
# Each move is a push of 200 kB, so that one round overflows what the kernel will hold for a page that does not read.
_MOVES_PER_ROUND = 40
_MEMORY_FOR_A_PAGE = 3 * limits.MIB

# Its board never changes, so that the server's cache of boards is no part of the growth.
_GAME = f"""
const meta = {{ name: "Poster", players: 1, max_steps: {limits.MAX_STEPS}, visibility: {{ "*": "everyone" }} }};
function init() {{ return {{ n: 0 }}; }}
function legal_actions({{ n }}) {{ return [String(n + 1)]; }}
function observe() {{ return {{}}; }}
function step({{ n }}) {{ return {{ state: {{ n: n + 1 }}, rewards: [0], terminal: false }}; }}
function render() {{ return {{ html: "x".repeat(2e5) }}; }}
"""


@dataclass
class _WatchedMatch:
    """A match that a person watches. It never gets ahead of the one page that reads promptly."""

    table: Client
    person: Person
    view: Reply

    @classmethod
    async def begin(cls, drill: Drill) -> Self:
        table = await Client.new(drill)
        view = await table.start(await table.add_game("poster", _GAME), ["agent"])
        return cls(table, await Person.at(drill, table), view)

    def is_current(self, state: dict[str, Any]) -> bool:
        last_shown = max((int(row["action"]) for row in state["match"]["rows"]), default=0)
        return str(last_shown + 1) in self.view["legal_actions"]

    async def play(self, moves: int, reading: Page) -> None:
        for _ in range(moves):
            self.view = await self.table.move(self.view)
            while not self.is_current(await reading.next_state()):
                pass


async def run(drill: Drill) -> None:
    """The stalled pages and the slow one stay throughout. Each round, others are dropped as they are sent moves."""
    server, report = drill.server, drill.report
    await server.start()
    watched, slow_states = await _WatchedMatch.begin(drill), list[dict[str, Any]]()
    async with background_players(drill) as players, watched.person.page() as reading, AsyncExitStack() as pages:
        await watched.play(_MOVES_PER_ROUND, reading)
        before, read_before = heap_bytes(server.pid), reading.bytes_read
        stalled = [await pages.enter_async_context(watched.person.page()) for _ in range(_STALLED_PAGES)]
        for page in stalled:
            page.stop_reading()
        report.count("pages_that_never_read", len(stalled))
        ports = {page.port for page in stalled}
        async with asyncio.TaskGroup() as group:
            slow = group.create_task(_read_slowly(drill, watched.person, slow_states))
            for _ in range(drill.rounds):
                await _drop_pages(drill, watched, reading)
                report.peak("memory_growth_kib", (heap_bytes(server.pid) - before) // limits.KIB)
                if ports <= peer_ports(server.pid):
                    due = len(stalled) * (reading.bytes_read - read_before)
                    report.peak("kib_due_to_connected_deaf_pages", due // limits.KIB)
            if not await until(lambda: slow_states and watched.is_current(slow_states[0])):
                report.find("The slow page never caught up.")
            slow.cancel()
        reading.drop()
        await until(lambda: not ports & peer_ports(server.pid), pause=0.5)
        report.count("deaf_pages_never_let_go", len(ports & peer_ports(server.pid)))
    await watched.table.resign(watched.view)
    report.count("slowest_honest_move_ms", players.slowest_move_ms)
    if "kib_due_to_connected_deaf_pages" not in report.counts:
        report.doubts.append("The stalled pages were closed before a round's moves could pile up behind them.")
    if report.counts["deaf_pages_never_let_go"]:
        report.find(f"After {TIMEOUT_SECONDS} s, the server still held the connection of a page that never read.")
    if report.counts["memory_growth_kib"] * limits.KIB > (_STALLED_PAGES + _DROPPED_PER_ROUND) * _MEMORY_FOR_A_PAGE:
        report.find(f"The server grew by more than {_MEMORY_FOR_A_PAGE // limits.MIB} MiB for each open page.")
    await drill.check_export()


async def _drop_pages(drill: Drill, watched: _WatchedMatch, reading: Page) -> None:
    report, ports = drill.report, set()
    for _ in range(_DROPPED_PER_ROUND):
        async with watched.person.page() as page:
            ports.add(page.port)
            if watched.is_current(await page.next_state()):
                report.count("reconnected_with_the_current_state")
            else:
                report.find("A page that reconnected was shown an earlier state.")
            await watched.play(_MOVES_PER_ROUND // _DROPPED_PER_ROUND - 1, reading)
            await asyncio.gather(watched.play(1, reading), _drop_soon(drill, page))
        report.count("pages_dropped")
    if not await until(lambda: not ports & peer_ports(drill.server.pid)):
        report.find("The server held on to the connection of a page that was dropped.")


async def _drop_soon(drill: Drill, page: Page) -> None:
    await asyncio.sleep(drill.chance.uniform(0, 0.01))
    page.drop()


async def _read_slowly(drill: Drill, person: Person, latest: list[dict[str, Any]]) -> None:
    """Its answers to pings wait behind the pushes, so the server may close it. It reconnects, as the real page does."""
    while True:
        async with person.page() as page:
            with suppress(PageClosedError):
                while True:
                    latest[:] = [await page.next_state()]
                    drill.report.count("states_read_by_the_slow_page")
                    await asyncio.sleep(_SLOW_SECONDS)
        await asyncio.sleep(_SLOW_SECONDS)
