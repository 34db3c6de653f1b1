"""Reading requests and writing replies."""

from typing import Any

import orjson
from pydantic_core import from_json
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from arena_server import limits
from arena_server.errors import ArenaError
from arena_server.tools.arena import Arena

_STATUS = {
    "invalid_arguments": 400,
    "forbidden": 403,
    "not_found": 404,
    "too_large": 413,
    "rate_limited": 429,
    "unavailable": 503,
}


def arena_of(connection: HTTPConnection) -> Arena:
    arena: Arena = connection.app.state.arena
    return arena


def json_response(reply: dict[str, Any], status: int | None = None) -> Response:
    status = status or (200 if reply["ok"] else _STATUS.get(reply["error"]["code"], 409))
    return Response(orjson.dumps(reply), status, media_type="application/json")


async def read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise ArenaError(
                "too_large", f"The request is over the limit of {limits.REQUEST_BYTES:,} bytes. Send less."
            )
    return bytes(body)


async def read_arguments(request: Request) -> Any:
    body = (await read_body(request)).removeprefix(b"\xef\xbb\xbf")
    try:
        # Not orjson, which would round a seed beyond 64 bits.
        return from_json(body, allow_inf_nan=False) if body.strip() else {}
    except ValueError as error:
        raise ArenaError("invalid_arguments", f"The body is not JSON: {error}. Send one JSON object.") from None
