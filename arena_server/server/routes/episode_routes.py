"""Downloading finished matches."""

import asyncio
import logging
import re
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from arena_server.data.exports.downloads import Downloads, Reader
from arena_server.data.exports.filters import FILTER_NAMES, parse_filter
from arena_server.data.exports.formats import ExportSpec, parse_format
from arena_server.errors import ArenaError
from arena_server.server.routes import identity
from arena_server.server.routes.http import arena_of
from arena_server.server.tools.data import check_export

logger = logging.getLogger(__name__)

_OWN_PARAMETERS = ("match_id", "table", "format", "folder")
_STALLED_SECONDS = 300  # A client that has stopped reading holds a process, and there are few.
_KINDS = {
    "jsonl": (".jsonl", "application/x-ndjson"),
    "chat": ("-chat.jsonl", "application/x-ndjson"),
    "completions": ("-completions.jsonl", "application/x-ndjson"),
    "parquet": (".parquet", "application/vnd.apache.parquet"),
}


async def download(request: Request) -> Response:
    arena, query = arena_of(request), request.query_params
    spec = _parse_spec(query)
    reader = await _reader(request)
    if spec.wanted.match_id is None and not reader.is_operator:
        if reader.table_id is None:
            raise ArenaError("invalid_arguments", "Pass match_id, or use the url that export_episodes returns.")
        spec = replace(spec, wanted=replace(spec.wanted, table_id=reader.table_id))
    match = await asyncio.to_thread(check_export, arena, spec, for_operator=reader.is_operator)
    if not hasattr(request.app.state, "downloads"):
        request.app.state.downloads = Downloads(arena.store, arena.data_folder)
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", f"{match.environment.id}-{match.id[:9]}") if match else "episodes"
    suffix, media_type = (f"-{spec.format}.zip", "application/zip") if spec.container == "zip" else _KINDS[spec.format]
    headers = {"content-type": media_type, "content-disposition": f'attachment; filename="{name}{suffix}"'}
    return _Download(request.app.state.downloads, spec, reader, headers)


def _parse_spec(query: QueryParams) -> ExportSpec:
    for name in query:
        if name not in _OWN_PARAMETERS + FILTER_NAMES:
            known = ", ".join(_OWN_PARAMETERS + FILTER_NAMES)
            raise ArenaError("invalid_arguments", f"{name[:60]} is not one of {known}.")
        if name in _OWN_PARAMETERS and len(set(query.getlist(name))) > 1:
            raise ArenaError("invalid_arguments", f"{name} is given twice, and takes one value.")
    chosen, folder = parse_format(query.get("format", "jsonl")), query.get("folder", "false").lower()
    if folder not in ("true", "false"):
        raise ArenaError("invalid_arguments", "folder must be true or false.")
    filters = [(name, text) for name, text in query.multi_items() if name in FILTER_NAMES]
    wanted = parse_filter(filters, match_id=query.get("match_id"))
    return ExportSpec(chosen, "zip" if folder == "true" or chosen == "minari" else "file", wanted)


async def _reader(request: Request) -> Reader:
    if "table" in request.query_params:
        table = await asyncio.to_thread(arena_of(request).tables.of_export_token, request.query_params["table"])
        if table is None:
            raise ArenaError("not_found", "No table has that token. Call export_episodes for a new link.")
        return Reader(table.id)
    if identity.is_operator(request):
        return Reader(is_operator=True)
    if "authorization" not in request.headers:
        return Reader()
    try:
        return Reader((await identity.bearer_caller(request)).table.id)
    except identity.UnknownSecretError:
        if "match_id" in request.query_params:  # The id is permission enough, and the header may be a proxy's.
            return Reader()
        raise


@dataclass
class _Download(Response):
    """Its status waits for the first block, so that a refusal is an error and not an empty file."""

    downloads: Downloads
    spec: ExportSpec
    reader: Reader
    fields: dict[str, str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sending = asyncio.create_task(self._send(send, head_only=scope["method"] == "HEAD"))
        leaving = asyncio.create_task(_until_gone(receive))
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            sending.cancel()
            with suppress(asyncio.CancelledError):
                await sending

    async def _send(self, send: Send, *, head_only: bool) -> None:
        headers = [(name.encode(), value.encode()) for name, value in self.fields.items()]
        async with aclosing(self.downloads.blocks(self.spec, self.reader)) as blocks:
            first = b"" if head_only else await anext(blocks)
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            try:
                await _send_block(send, first)
                if not head_only:
                    async for block in blocks:
                        await _send_block(send, block)
            except (ArenaError, TimeoutError) as error:
                # With no last block the connection is dropped, and the client knows that its file is not whole.
                logger.warning("A download was broken off: %s", str(error) or "its client stopped reading.")
                return
        await send({"type": "http.response.body", "body": b""})


async def _send_block(send: Send, block: bytes) -> None:
    message: Message = {"type": "http.response.body", "body": block, "more_body": True}
    async with asyncio.timeout(_STALLED_SECONDS):
        await send(message)


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


ROUTES = [Route("/api/episodes", download)]
