"""Submitting, listing and withdrawing JavaScript policies."""

import asyncio
from typing import Annotated

from pydantic import Field

from arena_server.agents.policies.code import PolicyCode
from arena_server.agents.policies.reading import checked_name
from arena_server.data.callers import Caller
from arena_server.data.catalog.editions import Edition
from arena_server.data.policies.catalog import summary_of
from arena_server.data.policies.trial import require_passed
from arena_server.data.store.policies import StoredPolicy, check_name_is_free
from arena_server.engine.processes.jobs import run_job
from arena_server.engine.scheduling.tasks import slot_in
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.tools.arguments import InEnvironment
from arena_server.server.tools.definition import Reply, ToolList
from arena_server.wakeups import environment_topic

TOOLS = ToolList()

_TRIAL = "arena_server.data.policies.trial:try_source"
_TRIAL_SECONDS = 40.0
_MOST_LISTED = 100
_AWAITING = "Its name waits for the server's operator. Until then only this table can seat it, and no match is rated."


class NamedPolicy(InEnvironment):
    name: Annotated[str, Field(max_length=100)] = Field(description="Up to 40 letters, digits, - and _.")


class SubmitPolicy(NamedPolicy):
    source: str = Field(min_length=1, description="JavaScript that defines function act(turn, game).")


@TOOLS.tool("Submit a bot", idempotent=True)
async def submit_policy(arena: Arena, caller: Caller, arguments: SubmitPolicy) -> Reply:
    """Saves a JavaScript bot for a game once it has played trial matches. Pass its `seat` word to start_match.
    act(turn, game) returns an action id or {action, input, rationale, confidence}, within 1 s. turn is {seat, players,
    observation, legal_actions, inputs, history, seed}; game has the game's own functions. Use random.int or
    random.choice for chance. Nothing lasts between calls. The same name again replaces your bot. The source stays
    private."""
    name = checked_name(arguments.name)
    edition = await asyncio.to_thread(_playable, arena, caller, arguments.environment, name)
    source = await arena.editor.tidy(arguments.source)
    given = {"name": name, "source": source, "game_source": edition.spec.source, "foreign": edition.is_foreign}
    async with slot_in(arena.policy_trials):
        trial = await run_job(_TRIAL, given, seconds=_TRIAL_SECONDS)
    require_passed(trial)
    saved = await asyncio.to_thread(_save, arena, caller, edition, PolicyCode(name, "javascript", source))
    message = {"message": _AWAITING} if saved.status == "awaiting_review" else {}
    return {"environment": edition.id, **summary_of(saved, own=True), "trial": trial, **message}


def _playable(arena: Arena, caller: Caller, environment_id: str | None, name: str) -> Edition:
    edition = arena.library.find(caller.table, environment_id)
    arena.library.playable(edition)
    versions = arena.store.policies.listed(edition.id, current=False)
    check_name_is_free([one for one in versions if one.name == name], caller.table.id)
    return edition


def _save(arena: Arena, caller: Caller, edition: Edition, code: PolicyCode) -> StoredPolicy:
    arena.library.find(caller.table, edition.id)  # The game may have been deleted during the trial.
    with arena.stored_quotas.new_policy(caller.table.id, arena.store.policies.count):
        status = "awaiting_review" if arena.review_games else "accepted"
        saved = arena.policies.add(edition.id, code, caller.table.id, status)  # type: ignore[arg-type]
    arena.wakeups.wake(caller.table.id, environment_topic(edition.id))
    return saved


def policies_for(arena: Arena, caller: Caller, environment_id: str) -> list[Reply]:
    """The table's own first, and then the operator's."""
    visible = arena.policies.visible(environment_id, caller.table.id)
    visible.sort(key=lambda one: (one.owner_table != caller.table.id, one.owner_table is not None))
    return [summary_of(one, own=one.owner_table == caller.table.id) for one in visible[:_MOST_LISTED]]


@TOOLS.tool("List a game's bots", read_only=True)
def list_policies(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    """Lists up to 100 of the policies that can take a seat in a game, yours first, each with its `seat` word for
    start_match. For your own, `note` says why it last forfeited, or why the operator refused its name."""
    edition = arena.library.find(caller.table, arguments.environment)
    return {"environment": edition.id, "policies": policies_for(arena, caller, edition.id)}


@TOOLS.tool("Withdraw a bot", destructive=True)
def withdraw_policy(arena: Arena, caller: Caller, arguments: NamedPolicy) -> Reply:
    """Takes one of your policies out of new matches. Its live matches go on, and its results stay on the ladder. The
    name stays yours, and submit_policy brings it back."""
    edition = arena.library.find(caller.table, arguments.environment)
    policy = arena.store.policies.get(edition.id, arguments.name)
    if policy is None or policy.owner_table != caller.table.id:
        raise ArenaError("not_found", "You have no policy of that name for this game. list_policies has yours.")
    arena.store.policies.change(policy, is_current=False)
    arena.wakeups.wake(caller.table.id, environment_topic(edition.id))
    return {"environment": edition.id, "name": policy.name, "status": "withdrawn"}
