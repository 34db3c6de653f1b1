"""Runaway games, written and played through the tools."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import cycle, islice
from typing import TypeVar

from arena_server.bench.drills.background_players import background_players
from arena_server.bench.drills.client import Client
from arena_server.bench.drills.drill import Drill
from arena_server.bench.drills.page import Person
from arena_server.bench.drills.report import UnavailableError, UndecidedError
from arena_server.bench.drills.runaway_games import RUNAWAYS

T = TypeVar("T")

_AT_ONCE = 6  # More than a small machine has workers.


async def run(drill: Drill) -> None:
    """A round is one game, at a table of its own, triggered in each of its functions."""
    report = drill.report
    report.watch_for("runaway_games", "failed_by_the_checks", "with_no_report_in_time")
    report.watch_for("runaway_calls", "stopped_and_named")
    names = islice(cycle(drill.chance.sample(list(RUNAWAYS), len(RUNAWAYS))), drill.rounds)
    await drill.server.start()
    async with background_players(drill) as players:
        # All are written first, so that the calls come together and are not spread out by their checks.
        games = await _some_at_once([partial(_write, drill, name) for name in names])
        before = sum(players.moves)
        await _some_at_once([partial(_trigger, drill, *game) for game in games])
        report.count("honest_moves_meanwhile", sum(players.moves) - before)
    report.count("slowest_honest_move_ms", players.slowest_move_ms)
    await drill.check_export()


async def _some_at_once(jobs: list[Callable[[], Awaitable[T]]]) -> list[T]:
    slots = asyncio.Semaphore(_AT_ONCE)

    async def do(job: Callable[[], Awaitable[T]]) -> T:
        async with slots:
            try:
                return await job()
            except UnavailableError as error:
                raise UndecidedError(f"A runaway was not run to its limit. Is the machine busy? {error}") from None

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(do(job)) for job in jobs]
    return [task.result() for task in tasks]


async def _write(drill: Drill, name: str) -> tuple[str, Client, str]:
    table, source = await Client.new(drill), RUNAWAYS[name].source
    drill.keep_source(f"runaway{list(RUNAWAYS).index(name)}", source)
    reply = await table.call("create_environment", source=source)
    drill.report.count("runaway_games")
    if reply["report"] is None:
        drill.report.count("with_no_report_in_time")
    elif reply["report"]["ok"]:
        drill.report.find(f'The checks passed the runaway "{name}".')
    else:
        drill.report.count("failed_by_the_checks")
    return name, table, reply["environment"]


async def _trigger(drill: Drill, name: str, table: Client, game: str) -> None:
    for function in RUNAWAYS[name].functions:
        drill.report.count("runaway_calls")
        view = await table.start(game, ["agent", "random"] if function == "init" else ["agent"])
        if function != "init" and not view["done"]:
            view = await table.move(view, function)
        fault = view.get("fault", {}).get("message")
        if function == "render" and not view["done"]:
            async with (await Person.at(drill, table)).page() as page:
                fault = (await page.next_state())["match"]["board_error"]
        if fault and fault.startswith(function):
            drill.report.count("stopped_and_named")
        else:
            drill.report.find(f'The runaway "{name}" in {function} was reported as: {fault}')
        if not view["done"]:
            await table.resign(view)
