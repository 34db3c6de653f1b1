"""The balance report on a game's page."""

import asyncio
from typing import Annotated

from pydantic import Field

from arena_server import limits
from arena_server.data.callers import Caller
from arena_server.engine.move_validation import seat_count
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.tools.arguments import InEnvironment
from arena_server.server.tools.definition import Reply, ToolList

COMMANDS = ToolList()

# The page asks again at once while a run is under way, so this is how often its progress moves.
_WAIT_SECONDS = 0.5


class ShowBalance(InEnvironment):
    players: Annotated[int, Field(ge=1, le=limits.SEATS)] | None = None
    measure: bool = False


@COMMANDS.tool()
async def balance(arena: Arena, caller: Caller, arguments: ShowBalance) -> Reply:
    edition = await asyncio.to_thread(arena.library.find, caller.table, arguments.environment)
    if edition.meta is None or edition.why_unplayable:
        raise ArenaError("game_error", f"This game cannot be played yet. {edition.why_unplayable}")
    players = seat_count(edition.meta, arguments.players)
    if arguments.measure:
        return {
            "balance": await arena.balance_runs.measure(edition.spec, players, _WAIT_SECONDS, redo_if_cut_short=True)
        }
    return {"balance": await arena.balance_runs.look(edition.spec, players, _WAIT_SECONDS)}
