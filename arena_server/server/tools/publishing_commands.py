"""The person's part in publishing. These are not tools, and no agent's route reaches them."""

from arena_server.data.callers import Caller
from arena_server.server.arena import Arena
from arena_server.server.authoring.drafts import require_owner
from arena_server.server.authoring.game_proof import proving
from arena_server.server.tools.arguments import Arguments, Identifier, InEnvironment
from arena_server.server.tools.definition import Reply, ToolList
from arena_server.wakeups import environment_topic

COMMANDS = ToolList()


class Confirmation(Arguments):
    environment: Identifier
    code_hash: Identifier


@COMMANDS.tool()
def confirm_publication(arena: Arena, caller: Caller, arguments: Confirmation) -> Reply:
    """The proof records the person's word, so it is signed now. It is served only while its revision is public."""
    edition = arena.library.find(caller.table, arguments.environment)
    with proving(arena.store.game_proofs, arena.keyring, edition, edition.report or {}, "person"):
        arena.publishing.confirm(caller, edition, arguments.code_hash, reviewed=arena.review_games)
    arena.wakeups.wake(environment_topic(edition.id))  # Again, now that there is a proof to link to.
    return {"status": "awaiting_review" if arena.review_games else "published"}


@COMMANDS.tool()
def decline_publication(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    arena.publishing.decline(caller, arena.library.find(caller.table, arguments.environment))
    return {}


@COMMANDS.tool()
def cancel_review(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    arena.publishing.cancel_review(caller, arena.library.find(caller.table, arguments.environment))
    return {}


@COMMANDS.tool()
def withdraw_environment(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    edition = arena.library.find(caller.table, arguments.environment)
    require_owner(caller.table, edition)
    arena.publishing.withdraw(edition, "owner")
    return {}
