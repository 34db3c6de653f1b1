"""Sandbox workers killed in the middle of a step."""

import asyncio
import os
import signal

from arena_server import limits
from arena_server.bench.drills.background_players import background_players
from arena_server.bench.drills.client import Client, Reply
from arena_server.bench.drills.drill import Drill
from arena_server.bench.drills.processes import children_of, command_line, heap_bytes, is_running, is_stopped
from arena_server.bench.drills.server import Server, until

# Far more than a worker holds otherwise, and enough that malloc gives it back the moment that `step` returns.
_MARK_BYTES = 40 * limits.MIB
_TWICE_EVERY = 4
_POLL_SECONDS = 0.003

_GAME = f"""
const meta = {{ name: "Slow dice", players: 1, max_steps: {limits.MAX_STEPS} }};
function init() {{ return {{ n: 0, total: 0 }}; }}
function legal_actions() {{ return ["roll"]; }}
function observe(state) {{ return state; }}
function step({{ n, total }}) {{
  const roll = 1 + random.int(6);
  const mark = new Uint8Array({_MARK_BYTES}).fill(1);
  for (let i = 0; i < 2e6; i++);
  return {{ state: {{ n: n + mark[0], total: total + roll }}, rewards: [roll], terminal: false }};
}}
function render({{ total }}) {{ return {{ html: `<button data-action="roll">${{total}}</button>` }}; }}
"""


async def run(drill: Drill) -> None:
    """A round is a move whose worker is killed. In some, the worker that takes the step over is killed as well."""
    report, counts = drill.report, drill.report.counts
    report.watch_for("moves_interrupted", "workers_killed_in_mid_step", "moves_refused_whole")
    await drill.server.start()
    table = await Client.new(drill)
    view = await table.start(await table.add_game("slow_dice", _GAME), ["agent"])
    async with background_players(drill) as players:
        for played in range(1, 2 * drill.rounds + 6):
            moving = asyncio.create_task(table.move(view))
            try:
                await _interrupt(drill, moving, twice=(counts["moves_interrupted"] + 1) % _TWICE_EVERY == 0)
                view = await moving
            finally:
                moving.cancel()
            if view["done"] or view["observation"] != {"n": played, "total": view["returns"][0]}:
                report.find(f"After move {played}, the match has ended or gone astray: {view}")
            if report.findings or counts["moves_interrupted"] == drill.rounds:
                break
    await table.resign(view)
    report.count("slowest_honest_move_ms", players.slowest_move_ms)
    if counts["moves_interrupted"] < drill.rounds:
        report.doubts.append("Too few workers were caught in mid-step.")
    await drill.check_export()


async def _interrupt(drill: Drill, moving: asyncio.Task[Reply], *, twice: bool) -> None:
    if not await _kill_in_step(drill, moving):
        return
    drill.report.count("moves_interrupted")
    if twice:
        refused = drill.report.counts["moves_refused_whole"]
        with drill.outage():
            await _kill_in_step(drill, moving)
            await until(lambda: moving.done() or drill.report.counts["moves_refused_whole"] > refused)


async def _kill_in_step(drill: Drill, moving: asyncio.Task[Reply]) -> bool:
    """A worker is stopped first, and killed only if it then still holds the memory that `step` holds."""
    await until(lambda: moving.done() or _marked(drill.server), pause=_POLL_SECONDS)
    if (worker := _marked(drill.server)) is None:
        return False
    os.kill(worker, signal.SIGSTOP)
    await until(lambda: is_stopped(worker), pause=_POLL_SECONDS)
    if heap_bytes(worker) < _MARK_BYTES:
        os.kill(worker, signal.SIGCONT)
        return False
    os.kill(worker, signal.SIGKILL)
    await until(lambda: not is_running(worker), pause=_POLL_SECONDS)
    drill.report.count("workers_killed_in_mid_step")
    return True


def _marked(server: Server) -> int | None:
    """A child that has been forked, and has not yet become a worker, shows the server's own memory."""
    return next((pid for pid in children_of(server.pid) if _is_worker(pid) and heap_bytes(pid) >= _MARK_BYTES), None)


def _is_worker(pid: int) -> bool:
    return "sandbox/child.py" in command_line(pid)
