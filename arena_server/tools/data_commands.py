"""What the data page asks for. These are not tools, and no agent's route reaches them."""

from arena_server.matches.tables import Caller
from arena_server.tools.arena import Arena
from arena_server.tools.definition import Reply, Stage

COMMANDS = Stage()


def data_state(arena: Arena, caller: Caller) -> Reply:
    """The page fetches its own data. With the list of live matches, this changes whenever it should fetch again."""
    return {"attended": arena.store.tables.count_attended(caller.table.id)}
