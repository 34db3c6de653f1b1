"""Reading requests and writing replies."""

from typing import Any

import orjson
from pydantic_core import from_json
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from arena_server import limits
from arena_server.errors import ArenaError
from arena_server.server.arena import Arena

_STATUS = {
    "invalid_arguments": 400,
    "forbidden": 403,
    "not_found": 404,
    "too_large": 413,
    "rate_limited": 429,
    "unavailable": 503,
}
_USUAL_RETRY_SECONDS = 60


def arena_of(connection: HTTPConnection) -> Arena:
    arena: Arena = connection.app.state.arena
    return arena


def json_response(reply: dict[str, Any], status: int | None = None) -> Response:
    status = status or (200 if reply["ok"] else _STATUS.get(reply["error"]["code"], 409))
    headers = {"Retry-After": str(reply.get("retry_after", _USUAL_RETRY_SECONDS))} if status == 429 else None
    return Response(orjson.dumps(reply), status, headers, "application/json")


def _check_size(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        raise ArenaError("too_large", f"The request is over the limit of {limits.REQUEST_BYTES:,} bytes. Send less.")


async def read_body(request: Request) -> bytes:
    """Nothing is ever inflated, and what is said to be too long is refused unread."""
    for name, value in request.scope["headers"]:
        if name == b"content-length" and value.isdigit():
            _check_size(int(value.lstrip(b"0")[:20] or 0))
        elif name == b"content-encoding" and value.lower() not in (b"", b"identity"):
            advice = f"Send plain JSON, of at most {limits.REQUEST_BYTES:,} bytes."
            raise ArenaError("invalid_arguments", f"This server takes no compressed requests. {advice}")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        _check_size(len(body))
    return bytes(body)


async def read_arguments(request: Request) -> Any:
    return parse_json(await read_body(request))


def parse_json(body: bytes) -> Any:
    body = body.removeprefix(b"\xef\xbb\xbf")
    try:
        # Not orjson, which would round a seed beyond 64 bits.
        return from_json(body, allow_inf_nan=False) if body.strip() else {}
    except ValueError as error:
        # This is the parser's own limit on nesting. A test checks that it equals ours.
        if "recursion limit" in str(error):
            problem = f"The request is nested deeper than the limit of {limits.REQUEST_NESTING} levels."
            raise ArenaError("too_large", f"{problem} Flatten it.") from None
        raise ArenaError("invalid_arguments", f"The body is not JSON: {error}. Send one JSON object.") from None
