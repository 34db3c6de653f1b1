"""From a request's secret to its table."""

import asyncio
import secrets

from starlette.requests import HTTPConnection
from starlette.responses import Response

from arena_server.data.callers import Caller, Route
from arena_server.data.store.tables import Table
from arena_server.errors import ArenaError
from arena_server.server.routes.http import arena_of

_COOKIE_SECONDS = 400 * 24 * 3600  # Browsers allow no longer lifetime. Each visit renews it.
_TAB_CHARS = 32


class UnknownSecretError(ArenaError):
    def __init__(self, message: str) -> None:
        super().__init__("forbidden", message)


def mcp_url(base_url: str, table: Table) -> str:
    return f"{base_url}/mcp/{table.agent_key}"


def page_url(base_url: str, table: Table) -> str:
    return f"{base_url}/table/{table.page_token}"


def _cookie_name(connection: HTTPConnection, purpose: str) -> str:
    # Cookies ignore ports, so two servers on one machine would otherwise overwrite each other's.
    return f"arena_{arena_of(connection).store.database.identity}{purpose}"


def person_secret(connection: HTTPConnection, purpose: str = "") -> str | None:
    return connection.cookies.get(_cookie_name(connection, purpose))


def remember_person(connection: HTTPConnection, response: Response, secret: str, purpose: str = "") -> None:
    # This does not go by the request's host name, which a proxy may have changed.
    secure = connection.app.state.addresses.uses_tls
    name = _cookie_name(connection, purpose)
    # Lax, so that someone who follows an invite from another site keeps their table.
    response.set_cookie(name, secret, _COOKIE_SECONDS, httponly=True, samesite="lax", secure=secure)


def _found(connection: HTTPConnection, table: Table, interface: Route) -> Caller:
    """The scope keeps the caller, for the log and for the MCP SDK's handlers."""
    tab = connection.headers.get("arena-tab", "")[:_TAB_CHARS] if interface in ("human_ui", "webmcp") else None
    caller = connection.scope["caller"] = Caller(table, interface, connection.scope["base_url"], tab=tab or None)
    return caller


async def page_caller(connection: HTTPConnection, interface: Route) -> Caller:
    table = await asyncio.to_thread(arena_of(connection).tables.of_person, person_secret(connection))
    if table is None:
        raise UnknownSecretError("This browser has no table. Allow cookies for this site and reload the page.")
    return _found(connection, table, interface)


async def agent_caller(connection: HTTPConnection, agent_key: str, interface: Route) -> Caller:
    arena = arena_of(connection)
    if arena.store.database.looks_up_at_once:
        table = arena.tables.of_agent(agent_key)
    else:
        table = await asyncio.to_thread(arena.tables.of_agent, agent_key)
    if table is None:
        raise UnknownSecretError(
            "No table has that agent key. It may have been renewed. Copy it from the page, or POST /api/tables for one."
        )
    return _found(connection, table, interface)


def _bearer(connection: HTTPConnection) -> str | None:
    scheme, _, key = connection.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else None


def is_operator(connection: HTTPConnection) -> bool:
    token, given = arena_of(connection).operator_token, _bearer(connection)
    return bool(token and given and secrets.compare_digest(token.encode(), given.encode()))


async def bearer_caller(connection: HTTPConnection) -> Caller:
    key = _bearer(connection)
    if key is None:
        raise UnknownSecretError("Send `Authorization: Bearer <agent_key>`. POST /api/tables gives a key.")
    return await agent_caller(connection, key, "http")
