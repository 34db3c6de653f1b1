"""The quotas on an address, in front of every route. Calls of tools are counted later, once their table is known."""

import ipaddress
from functools import lru_cache

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena_server import limits
from arena_server.engine.scheduling.semaphore import TENANT, Tenant
from arena_server.errors import ArenaError
from arena_server.server.limits.admission import ADDRESS, Admission
from arena_server.server.routes.http import json_response, parse_json, read_body

_CALLS = ("/api/tools/", "/api/page/tools/", "/api/page/person/")
_FREE = ("/static/", "/healthz")  # A page whose script was refused could not even say so.
# Counted apart from the page's requests, so that a runaway program leaves the people at its address alone.
_FOR_PROGRAMS = ("/mcp/", "/api/tools", "/api/tables", "/api/episodes", "/api/ladder", "/docs/", "/llms.txt")
_WORK_WITHOUT_TABLE = ("/api/episodes", "/api/ladder", "/api/proofs/")
_SECRET_IN_URL = ("/mcp/", "/table/", "/study/", "/api/study/", "/api/episodes", "/api/proofs/audits/")
_INVALID_REQUEST = -32600


@lru_cache(maxsize=4096)
def network_of(host: str) -> str:
    """One subscriber has a whole /64 of IPv6."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host[:64]
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


class Throttle:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith(_FREE):
            await self._app(scope, receive, send)
            return
        admission: Admission = scope["app"].state.arena.admission
        path, address = scope["path"], network_of(scope["client"][0]) if scope.get("client") else "unknown"
        ADDRESS.set(address)
        # Always set, since a request on a kept connection can inherit from the one before.
        TENANT.set(Tenant(address, "agent") if path.startswith(_WORK_WITHOUT_TABLE) else None)
        try:
            is_call = path.startswith(_CALLS)
            if path.startswith("/mcp/"):
                is_call, receive = await _peek_at_mcp(scope, receive)
            if not is_call:
                admission.requests.charge((address, "agent" if path.startswith(_FOR_PROGRAMS) else "human"))
        except ArenaError as error:
            await _refusal(path, error)(scope, receive, send)
        except ClientDisconnect:
            return
        else:
            await self._app(scope, receive, _counting_guesses(admission, address, scope, receive, send))


async def _peek_at_mcp(scope: Scope, receive: Receive) -> tuple[bool, Receive]:
    """Whether it calls a tool, whose refusal must be the tool's own result. And the body, to be read again."""
    body = await read_body(Request(scope, receive))
    if body.count(b"[") + body.count(b"{") > limits.REQUEST_NESTING:
        parse_json(body)
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return b'"tools/call"' in body or b'"tools\\/call"' in body, receive_again


def _counting_guesses(admission: Admission, address: str, scope: Scope, receive: Receive, send: Send) -> Send:
    """Only a wrong secret is refused. Otherwise one agent with a stale key would shut out its whole address."""
    if admission.guesses.limit is None:
        return send
    replaced = False

    async def send_or_refuse(message: Message) -> None:
        nonlocal replaced
        status = message.get("status")
        if status == 401 or (status == 404 and scope["path"].startswith(_SECRET_IN_URL)):
            try:
                admission.guesses.charge(address, "This one is unknown too: copy it again from the page.")
            except ArenaError as error:
                replaced = True
                await _refusal(scope["path"], error)(scope, receive, send)
        if not replaced:
            await send(message)

    return send_or_refuse


def _refusal(path: str, error: ArenaError) -> Response:
    usual = json_response(error.reply())
    if path.startswith("/api/"):
        return usual
    headers = {name: value for name, value in usual.headers.items() if name == "retry-after"}
    if path.startswith("/mcp/"):  # MCP's clients show the message of a JSON-RPC error, and of nothing else.
        fault = {"code": _INVALID_REQUEST, "message": error.message, "data": error.reply()}
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": fault}, usual.status_code, headers)
    return PlainTextResponse(error.message, usual.status_code, headers)
