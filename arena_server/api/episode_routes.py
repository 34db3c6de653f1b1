"""Downloading finished matches."""

import asyncio
from collections.abc import Iterable, Iterator

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from arena_server import limits
from arena_server.api import identity
from arena_server.api.http import arena_of
from arena_server.episodes import rows
from arena_server.errors import ArenaError
from arena_server.matches import records
from arena_server.matches.match import Match
from arena_server.store.tables import Table

_PARAMETERS = ("match_id", "table", "environment", "format")


async def download(request: Request) -> Response:
    arena, query = arena_of(request), request.query_params
    # A filter that was silently ignored would give a researcher the wrong data.
    if unknown := [name for name in query if name not in _PARAMETERS]:
        raise ArenaError("invalid_arguments", f"{unknown[0][:60]} is not one of {', '.join(_PARAMETERS)}.")
    if query.get("format", "jsonl") != "jsonl":
        raise ArenaError("invalid_arguments", "format must be jsonl.")
    matches: Iterable[Match]
    if "match_id" in query:
        match = await asyncio.to_thread(arena.keeper.load, query["match_id"])
        rows.require_finished(match)
        matches, name = [match], f"{match.environment.id}-{match.id[:9]}"
    else:
        table = await _table(request)
        matches, name = (
            map(records.from_record, arena.store.matches.finished(table.id, query.get("environment"))),
            "episodes",
        )
    return StreamingResponse(
        _in_blocks(rows.jsonl(arena.store.matches, matches)),
        media_type="application/x-ndjson",
        headers={"Content-Disposition": f'attachment; filename="{name}.jsonl"'},
    )


async def _table(request: Request) -> Table:
    if "table" not in request.query_params:
        if "authorization" not in request.headers:
            raise ArenaError("invalid_arguments", "Pass match_id, or use the url that export_episodes returns.")
        return (await identity.bearer_caller(request)).table
    table = await asyncio.to_thread(arena_of(request).tables.of_export_token, request.query_params["table"])
    if table is None:
        raise ArenaError("not_found", "No table has that token. Call export_episodes for a new link.")
    return table


def _in_blocks(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Each item costs a hop to a thread, so lines go out many at a time."""
    block = bytearray()
    for line in lines:
        block += line
        if len(block) >= 64 * limits.KIB:
            yield bytes(block)
            block.clear()
    yield bytes(block)


ROUTES = [Route("/api/episodes", download)]
