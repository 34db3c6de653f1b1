"""kill -9 under load."""

import asyncio

from arena_server.bench.drills.background_players import background_players
from arena_server.bench.drills.drill import Drill

_MATCHES = 20
_LONGEST_RUN_SECONDS = 0.5


async def run(drill: Drill) -> None:
    """A kill counts as a round only if it cut off a move."""
    server, report, counts = drill.server, drill.report, drill.report.counts
    report.watch_for("kills", "kills_with_a_move_in_flight", "moves_in_flight_at_a_kill")
    report.watch_for("of_those_saved_before_the_kill")
    await server.start()
    async with background_players(drill, _MATCHES, pause=0) as players:
        while counts["kills_with_a_move_in_flight"] < drill.rounds and counts["kills"] < 2 * drill.rounds + 5:
            await asyncio.sleep(drill.chance.uniform(0, _LONGEST_RUN_SECONDS))
            cut_off = counts["moves_in_flight_at_a_kill"]
            report.count("kills")
            if orphans := server.kill():  # They can be seen only on Linux.
                report.count("processes_left_running", await server.count_survivors(orphans))
            await server.close()
            await server.start()
            report.count("kills_with_a_move_in_flight", counts["moves_in_flight_at_a_kill"] > cut_off)
            await players.progress()
    if counts.get("processes_left_running"):
        report.find("A killed server's child process went on running.")
    if counts["kills_with_a_move_in_flight"] < drill.rounds:
        report.doubts.append("Too few of the kills came while a move was in flight.")
    await drill.check_export()
