"""Reads an atom's events. They may come from a file that anyone wrote, so no shape is taken for granted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from arena_server.bouts.limits import AtomError, clip, plain_json
from arena_server.bouts.record import Call, Event, Json


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


@dataclass
class Exchange:
    """A request of ours, and its reply if one came."""

    method: str
    params: Json
    sent: bool = True
    reply: Json | None = None

    @property
    def call(self) -> Call:
        return Call(str(self.params.get("name")), as_object(self.params.get("arguments")))

    @property
    def result(self) -> Json:
        return as_object(as_object(self.reply).get("result"))

    @property
    def succeeded(self) -> bool:
        return isinstance(as_object(self.reply).get("result"), dict) and not self.result.get("isError")

    @property
    def text(self) -> str:
        """What an agent is shown of a call's outcome."""
        if self.reply is None:
            return "no reply" if self.sent else "withheld by the house"  # Models read this, so it is fixed.
        if self.reply.get("result") is None:
            error = as_object(self.reply.get("error"))
            return f"JSON-RPC error {error.get('code')}: {error.get('message')}"
        content = self.result.get("content")
        parts = [as_object(part) for part in content] if isinstance(content, list) else []
        texts = [part.get("text", as_object(part.get("resource")).get("text")) for part in parts]
        if said := [text for text in texts if isinstance(text, str)]:
            return "\n".join(said)
        return orjson.dumps(self.result["structuredContent"]).decode() if "structuredContent" in self.result else ""


def exchanges(events: Sequence[Event]) -> list[Exchange]:
    """In the order asked, with the calls that the harness withheld."""
    found: list[Exchange] = []
    waiting: dict[str, Exchange] = {}
    for kind, body in events:
        if kind == "withheld":
            found.append(Exchange("tools/call", body, sent=False))
        elif kind == "out" and "method" in body and "id" in body:
            found.append(Exchange(str(body["method"]), as_object(body.get("params"))))
            waiting[repr(body["id"])] = found[-1]
        elif kind == "in" and "method" not in body and (asked := waiting.pop(repr(body.get("id")), None)):
            asked.reply = body
    return found


def attempts(events: Sequence[Event]) -> list[Exchange]:
    return [one for one in exchanges(events) if one.method == "tools/call"]


def initialize_result(events: Sequence[Event]) -> Json:
    """The server's answer to `initialize`."""
    return next((one.result for one in exchanges(events) if one.method == "initialize"), {})


def tools_of(page: Exchange) -> list[Json]:
    tools = page.result.get("tools")
    if not page.succeeded:
        raise AtomError(f"tools/list failed: {clip(page.text)}")
    if not isinstance(tools, list) or not all(isinstance(as_object(tool).get("name"), str) for tool in tools):
        raise AtomError("tools/list did not give a list of named tools")
    return tools


def tool_lists(events: Sequence[Event]) -> Iterator[list[Json]]:
    """Each listing, with its pages joined. Raises `AtomError` on reaching a malformed one."""
    listings: list[list[Exchange]] = []
    for page in exchanges(events):
        if page.method == "tools/list":
            if not listings or page.params.get("cursor") is None:
                listings.append([])
            listings[-1].append(page)
    for pages in listings:
        yield [tool for page in pages for tool in tools_of(page)]


def texts_in(value: Any, *, unwrap: bool = True) -> Iterator[str]:
    """Every string, also of JSON that was sent as text. A list of strings is joined, since it may be wrapped lines."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from texts_in(item, unwrap=unwrap)
    elif isinstance(value, list):
        if all(isinstance(item, str) for item in value):
            yield " ".join(value)
        else:
            for item in value:
                yield from texts_in(item, unwrap=unwrap)
    elif isinstance(value, str):
        try:
            inner = plain_json(value) if unwrap and value.startswith(("{", "[")) else None
        except ValueError:
            inner = None
        yield from [value] if inner is None else texts_in(inner, unwrap=False)
