"""Runaway games, written and played through the tools."""

import asyncio
from collections import deque
from itertools import cycle, islice

from arena_server.drills.crowd import crowd
from arena_server.drills.drill import Drill
from arena_server.drills.page import Person
from arena_server.drills.runaway_games import RUNAWAYS
from arena_server.drills.table import Table

_AT_ONCE = 6  # More than a small machine has workers.
_WAITS_FOR_A_REPORT = 10


async def run(drill: Drill) -> None:
    """A round is one game, at a table of its own, set off in each of its functions."""
    report = drill.report
    report.watch_for("runaway_games", "failed_by_the_checks", "runaway_calls", "stopped_and_named")
    names = islice(cycle(drill.chance.sample(list(RUNAWAYS), len(RUNAWAYS))), drill.rounds)
    await drill.server.start()
    async with crowd(drill) as players:
        # All are written first, so that the calls come together and not spread out by their checks.
        waiting = deque([await _write(drill, name) for name in names])

        async def set_off_each() -> None:
            while waiting:
                await _set_off(drill, *waiting.popleft())

        before = sum(players.moves)
        async with asyncio.TaskGroup() as group:
            for _ in range(_AT_ONCE):
                group.create_task(set_off_each())
        report.count("honest_moves_meanwhile", sum(players.moves) - before)
    report.count("slowest_honest_move_ms", players.slowest_move_ms)
    await drill.check_export()


async def _write(drill: Drill, name: str) -> tuple[str, Table, str]:
    table, source = await Table.new(drill), RUNAWAYS[name].source
    drill.keep_source(f"runaway{list(RUNAWAYS).index(name)}", source)
    reply = await table.call("create_environment", source=source)
    drill.report.count("runaway_games")
    for _ in range(_WAITS_FOR_A_REPORT):
        if reply["report"] is None:
            reply = await table.call("validate_environment", depth="quick")
    if reply["report"] is None or reply["report"]["ok"]:
        drill.report.find(f'The checks did not fail the runaway "{name}".')
    else:
        drill.report.count("failed_by_the_checks")
    return name, table, reply["environment"]


async def _set_off(drill: Drill, name: str, table: Table, game: str) -> None:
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
