"""The data that matches leave behind."""

from typing import Annotated, Any
from urllib.parse import urlencode

import orjson
from pydantic import Field, WithJsonSchema

from arena_server.data.callers import Caller
from arena_server.data.episodes import records, rows
from arena_server.data.exports.access import require_known
from arena_server.data.exports.filters import CHOICES, FILTER_NAMES, filter_texts, parse_filter
from arena_server.data.exports.formats import ExportSpec, Format
from arena_server.data.exports.minari_datasets import require_minari
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.engine.match import Match
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena
from arena_server.server.matches.seating import sample_match
from arena_server.server.tools.arguments import Arguments, Identifier, InEnvironment, RevisionNumber
from arena_server.server.tools.definition import Reply, ToolList

TOOLS = ToolList()


def export_url(caller: Caller, *, match_id: str | None = None, environment_id: str | None = None) -> str:
    return _url(
        caller, ExportSpec("jsonl", "file", EpisodeFilter(None if match_id else environment_id, match_id=match_id))
    )


def _url(caller: Caller, spec: ExportSpec) -> str:
    """A link that needs no header. The table's token can only read its finished matches, unlike the agent's key.

    A link to one match never carries the token, so that sharing it shares no more.
    """
    match_id = spec.wanted.match_id
    scope = {"match_id": match_id} if match_id else {"table": caller.table.export_token}
    query = {**scope, **filter_texts(spec.wanted), "format": spec.format}
    return (
        f"{caller.base_url}/api/episodes?{urlencode(query | ({'folder': 'true'} if spec.container == 'zip' else {}))}"
    )


def _sample(arena: Arena, match: Match | None) -> list[dict[str, Any]]:
    if match is None:
        return []
    first_step = arena.store.matches.steps(match.id, min(1, match.length))
    return [rows.episode_row(match, match.messages[:1]), *map(orjson.loads, first_step)]


def _latest_finished(arena: Arena, caller: Caller, environment_id: str | None) -> Match | None:
    found = arena.store.matches.latest(caller.table.id, 1, live=False, environment_id=environment_id)
    return records.from_record(found[0]) if found else None


def _played_or_visible(arena: Arena, caller: Caller, environment_id: str | None) -> Match | None:
    """The table's latest finished match. A game that it has played counts even if it can no longer see it."""
    match = _latest_finished(arena, caller, environment_id)
    if match is None and environment_id:
        arena.library.find(caller.table, environment_id)
    return match


def check_export(arena: Arena, spec: ExportSpec, *, for_operator: bool = False) -> Match | None:
    """Refuses what can only come out empty or must not come out. Returns the match, if one is asked for by its id."""
    wanted = spec.wanted
    if spec.format == "minari":
        require_minari()
    if wanted.match_id is None:
        require_known(arena.store, wanted)
        return None
    match = arena.match_service.load(wanted.match_id)
    if for_operator:
        rows.require_finished(match)
    else:
        rows.require_public(match)
    if arena.store.episodes.latest(wanted) is None:
        raise ArenaError("invalid_arguments", "That match does not pass these filters. Leave them out.")
    return match


def _current_match_id(arena: Arena, caller: Caller) -> str:
    """The later of the agent's and the page's. If both have been deleted, the table's last finished one."""
    store, table = arena.store.matches, caller.table
    if current := store.newest_of([table.agent_match_id, table.match_id]):
        return current
    if finished := store.latest(table.id, 1, live=False):
        return finished[0].id
    raise ArenaError("not_found", "This table has no match yet. Call start_match or join_match.")


def _some_of(name: str, description: str) -> Any:
    """A list, as the schema says, or the text that a query string would take."""
    items = {"type": "string", **({"enum": list(CHOICES[name])} if name in CHOICES else {})}
    return WithJsonSchema({"type": "array", "items": items, "description": description})


_Words = Annotated[list[Identifier], Field(min_length=1, max_length=20)] | Identifier


class ExportEpisodes(Arguments):
    match_id: Identifier | None = Field(
        None, description="One finished match. With neither this nor a filter: the table's latest match."
    )
    environment: Identifier | None = Field(
        None, description="A game's id, for all this table's finished matches of it."
    )
    format: Format = Field(
        "jsonl", description="jsonl: whole matches. parquet, minari: transitions. completions, chat: for fine-tuning."
    )
    folder: bool = Field(False, description="A zip with splits, a dataset card and the games' code. Minari always is.")
    revision: RevisionNumber | None = Field(None, description="Only this revision of the game.")
    since: Identifier | None = Field(None, description="Ended at or after this ISO date or time, in UTC.")
    until: Identifier | None = Field(None, description="Ended before this ISO time, or by the end of this date.")
    interface: Annotated[_Words | None, _some_of("interface", "Only moves that came by these routes.")] = None
    player_type: Annotated[_Words | None, _some_of("player_type", "Only moves of these kinds of player.")] = None
    end_reason: Annotated[_Words | None, _some_of("end_reason", "Only matches that ended in these ways.")] = None
    player_id: Annotated[_Words | None, _some_of("player_id", "Only moves of these players, such as bot:mcts.")] = None
    model: Annotated[_Words | None, _some_of("model", "Only moves of these language models.")] = None
    policy: Annotated[_Words | None, _some_of("policy", "Only moves of these policies, by name.")] = None

    def filters(self) -> list[tuple[str, str]]:
        given = self.model_dump(include=set(FILTER_NAMES), exclude_none=True)
        return [(name, ",".join(value) if isinstance(value, list) else str(value)) for name, value in given.items()]


@TOOLS.tool("Export matches", read_only=True)
def export_episodes(arena: Arena, caller: Caller, arguments: ExportEpisodes) -> Reply:
    """Returns a link to this table's finished matches, how many pass the filters, and the schema and first rows of
    one match as JSONL. arena_dataset.load reads a jsonl or parquet link as it is. jsonl keeps whole matches; the other
    formats keep only the moves of the routes and players asked for. A live match is refused."""
    if arguments.match_id and arguments.environment:
        raise ArenaError("invalid_arguments", "Pass match_id or environment, not both.")
    match_id, filters = arguments.match_id, arguments.filters()
    if not match_id and not filters:
        match_id = _current_match_id(arena, caller)
    wanted = parse_filter(filters, table_id=None if match_id else caller.table.id, match_id=match_id or None)
    spec = ExportSpec(arguments.format, "zip" if arguments.folder else "file", wanted)
    check_export(arena, spec)
    store = arena.store.episodes
    latest = store.latest(wanted)
    return {
        "url": _url(caller, spec),
        "episodes": store.size(wanted)[0],
        "schema": rows.SCHEMA,
        "sample": _sample(arena, records.from_record(latest) if latest else None),
    }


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
        "sample": _sample(arena, latest) or _unrecorded_sample(arena, caller, environment_id),
        "sample_is_recorded": latest is not None,
        "counts": {
            "episodes": sum(endings.values()),
            "steps": sum(interfaces.values()),
            "by_end_reason": endings,
            "by_interface": interfaces,
        },
        "url": export_url(caller, environment_id=environment_id),
    }


def _unrecorded_sample(arena: Arena, caller: Caller, environment_id: str | None) -> list[dict[str, Any]]:
    if environment_id is None:
        return []
    edition = arena.library.find(caller.table, environment_id)
    match = sample_match(caller, edition, edition.load(arena.workshop_workers))
    return [rows.episode_row(match, ()), *(orjson.loads(step.document) for step in match.unsaved_steps[:1])]
