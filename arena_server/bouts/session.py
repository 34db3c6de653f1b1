"""An MCP client that writes down every message. The SDK's would hide the very faults that a bout looks for."""

import time
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Protocol

import orjson

from arena_server.bouts import limits
from arena_server.bouts.limits import AtomError, clip, plain_json
from arena_server.bouts.record import Call, Event, Json, Record
from arena_server.bouts.redaction import redact
from arena_server.bouts.wire import Exchange, tools_of

PROTOCOL_VERSION = "2025-11-25"
_METHOD_NOT_FOUND = -32601


class Link(Protocol):
    """One connection to one server. Deadlines are on `time.monotonic`, and passing one raises TimeoutError."""

    def send(self, message: Json, deadline: float) -> None: ...

    def receive(self, deadline: float) -> bytes: ...

    def files(self) -> dict[str, str] | None:
        """The sandbox as it is now, or None if it cannot be read."""

    def facts(self) -> Json:
        """For `Record.session`."""


class Session:
    def __init__(self, link: Link, record: Record, timeout: float, secrets: Sequence[str] = ()) -> None:
        self._link = link
        self._events = record.events
        self._timeout = timeout
        self._secrets = secrets
        self._last_id = 0
        self._messages = 0
        self._values = 0
        self.notices: list[Json] = []  # What the server said unasked.

    def initialize(self) -> None:
        client = {"name": "arena", "version": version("arena-server")}
        hello = self._ask("initialize", {"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client})
        if not hello.succeeded:
            raise AtomError(f"initialize failed: {clip(hello.text)}")
        if instructions := hello.result.get("instructions"):
            self.notices.append({"instructions": instructions})
        try:
            self._send({"method": "notifications/initialized"}, time.monotonic() + self._timeout)
        except TimeoutError:
            raise AtomError(f"notifications/initialized was not taken within {self._timeout:g} s") from None

    def list_tools(self) -> list[Json]:
        tools: list[Json] = []
        params: Json = {}
        for _ in range(limits.TOOL_LIST_PAGES):
            page = self._ask("tools/list", params)
            tools += tools_of(page)
            if not (cursor := page.result.get("nextCursor")):
                return tools
            params = {"cursor": cursor}
        raise AtomError(f"the tool list goes on for over {limits.TOOL_LIST_PAGES} pages")

    def call(self, call: Call) -> Exchange:
        return self._ask("tools/call", call._asdict())

    def _ask(self, method: str, params: Json) -> Exchange:
        self._last_id += 1
        deadline = time.monotonic() + self._timeout
        try:
            self._send({"id": self._last_id, "method": method, "params": params}, deadline)
            while "method" in (message := self._receive(deadline)):
                self._handle(message, deadline)
        except TimeoutError:
            raise AtomError(f"{method} got no reply within {self._timeout:g} s") from None
        if repr(message.get("id")) != repr(self._last_id):
            raise AtomError(f"the server answered a request that is not open: {_shown(message)}")
        given = [message[key] for key in ("result", "error") if message.get(key) is not None]
        if len(given) != 1 or not isinstance(given[0], dict):
            raise AtomError(f"a reply must hold one object, as result or as error: {_shown(message)}")
        return Exchange(method, params, reply=message)

    def _handle(self, message: Json, deadline: float) -> None:
        if "id" not in message:
            self.notices.append({"method": message["method"], "params": message.get("params")})
        elif message["method"] == "ping":
            self._send({"id": message["id"], "result": {}}, deadline)
        else:  # Roots, sampling and elicitation: the harness offered none of them.
            refusal = {"code": _METHOD_NOT_FOUND, "message": "This client takes no requests."}
            self._send({"id": message["id"], "error": refusal}, deadline)

    def _send(self, fields: Json, deadline: float) -> None:
        message = {"jsonrpc": "2.0", **fields}
        self._events.append(Event("out", redact(message, self._secrets)))
        self._link.send(message, deadline)

    def _receive(self, deadline: float) -> Json:
        frame = self._link.receive(deadline)
        self._messages += 1
        self._values += limits.count_values(frame)
        if self._messages > limits.ATOM_MESSAGES:
            raise AtomError(f"the server flooded the wire with over {limits.ATOM_MESSAGES:,} messages")
        if self._values > limits.ATOM_VALUES:
            raise AtomError(f"the server flooded the wire with over {limits.ATOM_VALUES:,} JSON values")
        try:
            message = plain_json(frame)
        except ValueError as fault:
            raise AtomError(f"the server sent a frame that is not plain JSON: {fault}") from None
        message = redact(message, self._secrets)
        if not _is_rpc(message):
            raise AtomError(f"the server sent JSON that is not a JSON-RPC 2.0 message: {_shown(message)}")
        self._events.append(Event("in", message))
        return dict(message)


def _is_rpc(message: Any) -> bool:
    return (
        isinstance(message, dict)
        and message.get("jsonrpc") == "2.0"
        and isinstance(message.get("method", ""), str)
        and type(message.get("id")) in (int, str, type(None))
    )


def _shown(message: Any) -> str:
    return clip(orjson.dumps(message).decode(), 120)
