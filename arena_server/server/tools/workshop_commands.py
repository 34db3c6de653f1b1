"""What the workshop on the person's page asks for: revisions, their differences, merging, and deleting a game."""

import asyncio
import time

from arena_server.data.callers import Caller
from arena_server.data.store.deleted_games import delete_game
from arena_server.server.arena import Arena
from arena_server.server.authoring.drafts import require_owner
from arena_server.server.tools.arguments import Arguments, Identifier, RevisionNumber
from arena_server.server.tools.definition import Reply, ToolList
from arena_server.wakeups import environment_topic

COMMANDS = ToolList()


class NamedGame(Arguments):
    environment: Identifier


@COMMANDS.tool()
def list_revisions(arena: Arena, caller: Caller, arguments: NamedGame) -> Reply:
    edition = arena.library.find(caller.table, arguments.environment)
    return {"revisions": arena.library.history(caller.table, edition, limit=None)}


class CompareRevisions(NamedGame):
    revision: RevisionNumber
    old_environment: Identifier
    old_revision: RevisionNumber


@COMMANDS.tool()
async def compare_revisions(arena: Arena, caller: Caller, arguments: CompareRevisions) -> Reply:
    old = await asyncio.to_thread(arena.library.find, caller.table, arguments.old_environment, arguments.old_revision)
    new = await asyncio.to_thread(arena.library.find, caller.table, arguments.environment, arguments.revision)
    return {"diff": await arena.editor.diff(old.revision.source, new.revision.source)}


class MergeEdits(NamedGame):
    base: str
    source: str


@COMMANDS.tool()
async def merge_edits(arena: Arena, caller: Caller, arguments: MergeEdits) -> Reply:
    """The edits that bring the newest revision into `source`, a text that started as `base`. Nothing is saved."""
    head = await asyncio.to_thread(arena.library.find, caller.table, arguments.environment)
    edits = await arena.editor.merge(arguments.base, arguments.source, head.revision.source)
    return {"revision": head.number, "source": head.revision.source, "edits": edits}


@COMMANDS.tool()
def delete_environment(arena: Arena, caller: Caller, arguments: NamedGame) -> Reply:
    edition = arena.library.find(caller.table, arguments.environment)
    require_owner(caller.table, edition)
    delete_game(arena.store.database, edition.id, time.time())
    arena.wakeups.wake(caller.table.id, environment_topic(edition.id))
    return {}
