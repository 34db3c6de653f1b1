"""A running server, as a visitor reaches it. It takes one table there, and goes to no other address than the one given.

Paths hold that table's secrets, so no line quotes a path, a reply or a library's message about one.
"""

import json
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2 as httpx
from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import connect

from arena_server import limits
from arena_server.server.operating.doctor.lines import Line
from arena_server.server.routes.addresses import is_loopback

_SECONDS = 20
_RENEW_WITHIN_DAYS = 14
_PASS_HOST = "Have the proxy pass the Host header on (nginx: proxy_set_header Host $http_host;)"
_PASS_ALL = "Have the proxy pass every path and method on, unchanged."
_UPGRADE = (
    "Have the proxy pass upgrades on (nginx: proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; "
    'proxy_set_header Connection "upgrade";).'
)
_INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}},
}


def check(origin: str) -> Iterator[Line]:
    tls = ssl.create_default_context()
    yield (connection := _connection(origin, tls))
    if connection.status == "fail":
        return
    with httpx.Client(base_url=origin, verify=tls, timeout=_SECONDS, trust_env=False) as http:
        try:
            yield from _Visit(origin, http, tls).lines()
        except httpx.HTTPError as error:
            advice = "Check the scheme and the port, and read the logs of the proxy and the server."
            yield Line("server", "fail", f"A request got no answer ({type(error).__name__}).", advice)


def _dial(origin: str) -> socket.socket:
    parts = urlsplit(origin)
    return socket.create_connection((parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)), _SECONDS)


def _connection(origin: str, tls: ssl.SSLContext) -> Line:
    host = urlsplit(origin).hostname or ""
    try:
        with _dial(origin) as plain:
            if origin.startswith("https:"):
                with tls.wrap_socket(plain, server_hostname=host) as wrapped:
                    return _certificate(wrapped.getpeercert() or {})
    except ssl.SSLCertVerificationError as error:
        advice = (
            "Give the proxy a current certificate for this name, with its chain. Name a private CA in SSL_CERT_FILE."
        )
        return Line("tls", "fail", f"The certificate is refused: {error.verify_message.rstrip('.')}.", advice)
    except ssl.SSLError:
        advice = "The server itself speaks plain HTTP. Put a TLS proxy on this port (nginx: listen … ssl;)."
        return Line("tls", "fail", "No TLS is spoken there.", advice)
    except OSError as error:
        advice = "Check that the server and its proxy run, and the name, the port and the firewall."
        return Line("server", "fail", f"Cannot connect to {origin}: {error.strerror or error}.", advice)
    if is_loopback(host):
        return Line("tls", "ok", "None is needed on loopback.")
    found = "This is plain HTTP: keys and cookies cross the network readable, and browsers withhold WebMCP."
    return Line("tls", "warn", found, "Put a TLS proxy in front, and give --public-url its https address.")


def _certificate(certificate: dict[str, Any]) -> Line:
    days = (ssl.cert_time_to_seconds(certificate["notAfter"]) - time.time()) / (24 * 3600)
    found = f"The certificate is trusted, and lasts until {certificate['notAfter']}."
    return Line("tls", "ok", found) if days > _RENEW_WITHIN_DAYS else Line("tls", "warn", found, "Renew it.")


def _field(response: httpx.Response, *names: str) -> Any:
    with suppress(ValueError, LookupError, TypeError):
        value = response.json()
        for name in names:
            value = value[name]
        return value
    return None


class _Visit:
    def __init__(self, origin: str, http: httpx.Client, tls: ssl.SSLContext) -> None:
        self._origin = origin
        self._http = http
        self._tls = tls if origin.startswith("https:") else None
        self._cookie = ""

    def lines(self) -> Iterator[Line]:
        yield (health := self._health())
        if health.status == "fail":
            return
        # As from the page, so that the server compares the origin with its own.
        table = self._http.post("/api/tables", headers={"Origin": self._origin})
        page, mcp = (urlsplit(str(_field(table, name) or "")) for name in ("page_url", "mcp_url"))
        yield (host := self._host(table, f"{mcp.scheme}://{mcp.netloc}"))
        if host.status == "fail":
            return
        yield self._cookie_flags(self._origin + page.path)
        if self._cookie:
            yield self._websocket()
        yield self._mcp(self._origin + mcp.path)
        yield self._large_request(str(_field(table, "agent_key")))

    def _health(self) -> Line:
        response = self._http.get("/healthz")
        found = f"/healthz gave HTTP {response.status_code}."
        if response.status_code == 200 and _field(response, "ok") is True:
            return Line("server", "ok", f"{self._origin} answers.")
        if _field(response, "error", "code") == "forbidden":
            advice = f"{_PASS_HOST}, and start the server with --public-url {self._origin}"
            return Line("host", "fail", "The server refuses the host name that reaches it.", advice)
        if _field(response, "error", "code") == "unavailable":
            return Line("server", "fail", found, "The server cannot use its database. Its log says why.")
        if response.status_code in (502, 503, 504):
            return Line("server", "fail", found, "Start the server, and check the port that the proxy passes to.")
        if response.is_redirect:
            return Line(
                "server", "fail", found, "That is a redirect. Give the address that it leads to, such as https."
            )
        if response.status_code == 401:
            return Line("server", "fail", found, "Take the proxy's log-in away: agents need the Authorization header.")
        return Line("server", "fail", f"{found} That is not the server's answer.", f"Check the scheme. {_PASS_ALL}")

    def _host(self, table: httpx.Response, named: str) -> Line:
        if named == self._origin:
            return Line("host", "ok", "The server accepts this address, and gives it in its links.")
        if table.is_success or _field(table, "error", "code") == "forbidden":
            advice = f"{_PASS_HOST}, and start the server with --public-url {self._origin}"
            return Line("host", "fail", "The server takes itself to be at another address, so pages fail.", advice)
        remedies = {
            429: "Wait, or raise --limit address_tables_per_hour.",
            503: "The database fails: read the server's log.",
        }
        found = f"A new visitor gets no table (HTTP {table.status_code})."
        return Line("server", "fail", found, remedies.get(table.status_code, _PASS_ALL))

    def _cookie_flags(self, page_url: str) -> Line:
        given = self._http.get(page_url).headers.get_list("set-cookie")
        self._cookie, *flags = next((one for one in given if one.startswith("arena_")), "").split(";")
        if not self._cookie:
            advice = "The proxy must pass Set-Cookie on, and must not cache pages."
            return Line("cookie", "fail", "A new visitor gets no cookie.", advice)
        wanted = ["HttpOnly", "SameSite=Lax", *(["Secure"] if self._tls else [])]
        # Strict would cost a guest their table whenever they follow an invite from another site.
        if lacking := [flag for flag in wanted if flag.lower() not in (one.strip().lower() for one in flags)]:
            advice = "The proxy must leave its flags alone (nginx: no proxy_cookie_flags)."
            return Line("cookie", "fail", f"The cookie lacks {', '.join(lacking)}.", advice)
        return Line("cookie", "ok", f"It is {', '.join(wanted)}.")

    def _websocket(self) -> Line:
        url = f"{self._origin.replace('http', 'ws', 1)}/api/page/socket"
        headers = {"Cookie": self._cookie, "Origin": self._origin}
        try:
            # Given a socket, the library follows no redirect, and neither does a browser.
            with (
                _dial(self._origin) as line,
                connect(url, sock=line, ssl=self._tls, additional_headers=headers, open_timeout=_SECONDS) as page,
            ):
                with suppress(WebSocketException, OSError, ValueError, TypeError):
                    if "state" in json.loads(page.recv(_SECONDS)):
                        return Line("websocket", "ok", "The page's socket opens, and is sent its state.")
                advice = "The proxy must pass the Cookie header on."
                return Line("websocket", "fail", "The page's socket opens, but is sent no state.", advice)
        except (InvalidURI, ValueError):
            return Line("websocket", "fail", "The page's socket is redirected.", _PASS_ALL)
        except (WebSocketException, OSError) as error:
            cause = f"HTTP {error.response.status_code}" if isinstance(error, InvalidStatus) else type(error).__name__
            return Line("websocket", "fail", f"The page's socket does not open ({cause}).", _UPGRADE)

    def _mcp(self, url: str) -> Line:
        response = self._http.post(url, json=_INITIALIZE, headers={"Accept": "application/json, text/event-stream"})
        if _field(response, "result", "serverInfo"):
            return Line("mcp", "ok", "A client can initialise.")
        return Line("mcp", "fail", f"A client cannot initialise (HTTP {response.status_code}).", _PASS_ALL)

    def _large_request(self, agent_key: str) -> Line:
        headers = {"Authorization": f"Bearer {agent_key}", "Content-Type": "application/json"}
        body = b"{}".ljust(limits.REQUEST_BYTES)
        response = self._http.post("/api/tools/list_environments", content=body, headers=headers)
        if _field(response, "ok") is True:
            return Line("tools", "ok", "A call with an agent's key, and of the largest size, is answered.")
        advice = {
            401: "The proxy must pass the Authorization header on.",
            413: "The proxy must take bodies of 1 MiB (nginx: client_max_body_size 2m;).",
        }
        found = f"A call of the largest size is refused (HTTP {response.status_code})."
        return Line("tools", "fail", found, advice.get(response.status_code, "Read the proxy's and the server's logs."))
