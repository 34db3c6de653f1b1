"""Pages that drop, never read, or read slowly."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any, Self

from arena_server import limits
from arena_server.bench.drills.crowd import crowd
from arena_server.bench.drills.drill import Drill
from arena_server.bench.drills.page import Page, PageClosedError, Person
from arena_server.bench.drills.processes import heap_bytes, peer_ports
from arena_server.bench.drills.server import PATIENCE_SECONDS, until
from arena_server.bench.drills.table import Reply, Table

_DEAF_PAGES = 8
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
class _Show:
    """A match that a person watches, and that is never further on than their attentive page."""

    table: Table
    person: Person
    view: Reply

    @classmethod
    async def begin(cls, drill: Drill) -> Self:
        table = await Table.new(drill)
        view = await table.start(await table.add_game("poster", _GAME), ["agent"])
        return cls(table, await Person.at(drill, table), view)

    def is_current(self, state: dict[str, Any]) -> bool:
        last_shown = max((int(row["action"]) for row in state["match"]["rows"]), default=0)
        return str(last_shown + 1) in self.view["legal_actions"]

    async def play(self, moves: int, attentive: Page) -> None:
        for _ in range(moves):
            self.view = await self.table.move(self.view)
            while not self.is_current(await attentive.next_state()):
                pass


async def run(drill: Drill) -> None:
    """The deaf pages and the slow one stay throughout. In each round others are dropped while they are sent moves."""
    server, report = drill.server, drill.report
    await server.start()
    show, slow_states = await _Show.begin(drill), list[dict[str, Any]]()
    async with crowd(drill) as players, show.person.page() as attentive, AsyncExitStack() as pages:
        await show.play(_MOVES_PER_ROUND, attentive)
        before, read_before = heap_bytes(server.pid), attentive.bytes_read
        deaf = [await pages.enter_async_context(show.person.page()) for _ in range(_DEAF_PAGES)]
        for page in deaf:
            page.go_deaf()
        report.count("pages_that_never_read", len(deaf))
        ports = {page.port for page in deaf}
        async with asyncio.TaskGroup() as group:
            slow = group.create_task(_read_slowly(drill, show.person, slow_states))
            for _ in range(drill.rounds):
                await _drop_pages(drill, show, attentive)
                report.peak("memory_growth_kib", (heap_bytes(server.pid) - before) // limits.KIB)
                if ports <= peer_ports(server.pid):
                    due = len(deaf) * (attentive.bytes_read - read_before)
                    report.peak("kib_due_to_connected_deaf_pages", due // limits.KIB)
            if not await until(lambda: slow_states and show.is_current(slow_states[0])):
                report.find("The slow page never caught up.")
            slow.cancel()
        attentive.drop()
        await until(lambda: not ports & peer_ports(server.pid), pause=0.5)
        report.count("deaf_pages_never_let_go", len(ports & peer_ports(server.pid)))
    await show.table.resign(show.view)
    report.count("slowest_honest_move_ms", players.slowest_move_ms)
    if "kib_due_to_connected_deaf_pages" not in report.counts:
        report.doubts.append("The deaf pages were closed before a round's moves could pile up behind them.")
    if report.counts["deaf_pages_never_let_go"]:
        report.find(f"After {PATIENCE_SECONDS} s, the server still held the connection of a page that never read.")
    if report.counts["memory_growth_kib"] * limits.KIB > (_DEAF_PAGES + _DROPPED_PER_ROUND) * _MEMORY_FOR_A_PAGE:
        report.find(f"The server grew by more than {_MEMORY_FOR_A_PAGE // limits.MIB} MiB for each open page.")
    await drill.check_export()


async def _drop_pages(drill: Drill, show: _Show, attentive: Page) -> None:
    report, ports = drill.report, set()
    for _ in range(_DROPPED_PER_ROUND):
        async with show.person.page() as page:
            ports.add(page.port)
            if show.is_current(await page.next_state()):
                report.count("reconnected_with_the_current_state")
            else:
                report.find("A page that reconnected was shown an earlier state.")
            await show.play(_MOVES_PER_ROUND // _DROPPED_PER_ROUND - 1, attentive)
            await asyncio.gather(show.play(1, attentive), _drop_soon(drill, page))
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
