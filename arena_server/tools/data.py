"""The data that matches leave behind."""

from typing import Any, Literal
from urllib.parse import urlencode

import orjson
from pydantic import Field

from arena_server.episodes import rows
from arena_server.errors import ArenaError
from arena_server.matches import records
from arena_server.matches.match import Match
from arena_server.matches.seating import rehearse
from arena_server.matches.tables import Caller
from arena_server.tools.arena import Arena
from arena_server.tools.arguments import Arguments, Identifier, InEnvironment
from arena_server.tools.definition import Reply, Stage

TOOLS = Stage()


def export_url(caller: Caller, *, match_id: str | None = None, environment_id: str | None = None) -> str:
    """A link that needs no header. The table's token can only read its finished matches, unlike the agent's key."""
    scope = {"match_id": match_id} if match_id else {"table": caller.table.export_token, "environment": environment_id}
    query = {name: value for name, value in scope.items() if value}
    return f"{caller.base_url}/api/episodes?{urlencode({**query, 'format': 'jsonl'})}"


def _sample(arena: Arena, match: Match | None) -> list[dict[str, Any]]:
    if match is None:
        return []
    return [rows.episode_row(match), *map(orjson.loads, arena.store.matches.steps(match.id, min(1, match.length)))]


def _latest_finished(arena: Arena, caller: Caller, environment_id: str | None) -> Match | None:
    found = arena.store.matches.latest(caller.table.id, 1, live=False, environment_id=environment_id)
    return records.from_record(found[0]) if found else None


def _played_or_visible(arena: Arena, caller: Caller, environment_id: str | None) -> Match | None:
    """The table's latest finished match. A game that it has played counts even if it can no longer see it."""
    match = _latest_finished(arena, caller, environment_id)
    if match is None and environment_id:
        arena.library.find(caller.table, environment_id)
    return match


class ExportEpisodes(Arguments):
    match_id: Identifier | None = Field(
        None, description="One finished match. With neither this nor environment: the table's latest match."
    )
    environment: Identifier | None = Field(
        None, description="A game's id, for all this table's finished matches of it."
    )
    format: Literal["jsonl"] = Field("jsonl", description="The file format.")


@TOOLS.tool("Export matches", read_only=True)
def export_episodes(arena: Arena, caller: Caller, arguments: ExportEpisodes) -> Reply:
    """Returns a link to finished matches as JSONL with every seat's steps, which arena_dataset.load reads as it is,
    with the schema and the first rows of one match. A live match is refused."""
    if arguments.match_id and arguments.environment:
        raise ArenaError("invalid_arguments", "Pass match_id or environment, not both.")
    if arguments.environment:
        match = _played_or_visible(arena, caller, arguments.environment)
        count = sum(arena.store.matches.count_endings(caller.table.id, arguments.environment).values())
        url = export_url(caller, environment_id=arguments.environment)
    else:
        wanted = [arguments.match_id] if arguments.match_id else [None, caller.table.match_id]
        match = max((arena.keeper.find(caller, one) for one in wanted), key=lambda found: found.started_at)
        count, url = 1, export_url(caller, match_id=match.id)
    return {"url": url, "episodes": count, "schema": rows.SCHEMA, "sample": _sample(arena, match)}


@TOOLS.tool("Describe the dataset", read_only=True)
def describe_dataset(arena: Arena, caller: Caller, arguments: InEnvironment) -> Reply:
    """Describes what this table's finished matches of a game have recorded: the schema of the rows, a sample, and
    counts of episodes by ending and of steps by route. Before any match has finished, the sample comes from an
    unrecorded match between bots, and sample_is_recorded is false."""
    environment_id = arguments.environment or caller.table.environment_id
    latest = _played_or_visible(arena, caller, environment_id)
    endings = arena.store.matches.count_endings(caller.table.id, environment_id)
    interfaces = arena.store.matches.count_steps(caller.table.id, environment_id)
    return {
        "environment": environment_id,
        "schema": rows.SCHEMA,
        "sample": _sample(arena, latest) or _rehearsed_sample(arena, caller, environment_id),
        "sample_is_recorded": latest is not None,
        "counts": {
            "episodes": sum(endings.values()),
            "steps": sum(interfaces.values()),
            "by_end_reason": endings,
            "by_interface": interfaces,
        },
        "url": export_url(caller, environment_id=environment_id),
    }


def _rehearsed_sample(arena: Arena, caller: Caller, environment_id: str | None) -> list[dict[str, Any]]:
    if environment_id is None:
        return []
    edition = arena.library.find(caller.table, environment_id)
    match = rehearse(caller, edition, edition.load(arena.workshop_workers))
    return [rows.episode_row(match), *(orjson.loads(step.document) for step in match.unsaved_steps[:1])]
