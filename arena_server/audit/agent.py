"""An outside agent. It reaches a page's tools through the browser, which the page's own scripts cannot fake."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from arena_server.audit.commitments import ToolDefinition
from arena_server.audit.events import Log, ToolCalled, ToolRegistered
from arena_server.audit.json_values import brief, plain

if TYPE_CHECKING:
    from playwright.sync_api import Page

TIMEOUT_SECONDS = 30.0

Found = TypeVar("Found")
Message = dict[str, Any]  # In the shape of the DevTools protocol's WebMCP domain.


class RouteError(Exception):
    """The route cannot go on, and the run is inconclusive."""


def until(page: "Page", read: Callable[[], Found | None], problem: str) -> Found:
    """Events arrive only while Playwright runs, so a plain sleep would wait for ever."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := read()):
        if time.monotonic() > deadline:
            raise RouteError(f"{problem} within {TIMEOUT_SECONDS:g} s.")
        page.wait_for_timeout(10)
    return value


class NativeTools:
    def __init__(self, page: "Page") -> None:
        from playwright.sync_api import Error

        self._page = page
        self._tools: dict[str, Message] = {}
        self._responses: dict[str, Message] = {}
        self._session = page.context.new_cdp_session(page)
        self._session.on("WebMCP.toolsAdded", lambda event: self._tools.update({t["name"]: t for t in event["tools"]}))
        self._session.on("WebMCP.toolsRemoved", self._remove)
        self._session.on("WebMCP.toolResponded", lambda event: self._responses.update({event["invocationId"]: event}))
        try:
            self._session.send("WebMCP.enable")
        except Error:
            raise RouteError("This browser has no WebMCP. Use a newer Chromium, or --shim to run unsigned.") from None

    def _remove(self, event: Message) -> None:
        for tool in event["tools"]:
            self._tools.pop(tool["name"], None)

    def registered(self) -> dict[str, Message]:
        return self._tools

    def invoke(self, tool: Message, arguments: Mapping[str, Any]) -> Message:
        call = {"frameId": tool["frameId"], "toolName": tool["name"], "input": arguments}
        invocation = self._session.send("WebMCP.invokeTool", call)["invocationId"]
        return until(self._page, lambda: self._responses.pop(invocation, None), f"{tool['name']} did not return")


class ShimTools:
    def __init__(self, page: "Page") -> None:
        self._page = page

    def registered(self) -> dict[str, Message]:
        return {tool["name"]: tool for tool in self._page.evaluate("arenaAuditShim.list()")}

    def invoke(self, tool: Message, arguments: Mapping[str, Any]) -> Message:
        start = "([name, input]) => void arenaAuditShim.call(name, input).then((done) => (arenaAuditShim.done = done))"
        take = "() => { const { done } = arenaAuditShim; arenaAuditShim.done = null; return done; }"
        self._page.evaluate(start, [tool["name"], arguments])
        response: Message = until(self._page, lambda: self._page.evaluate(take), f"{tool['name']} did not return")
        return response


class ToolLog:
    """Logs what the agents of one route find and do."""

    def __init__(self, log: Log, approved: Sequence[ToolDefinition], trace_of: Callable[[Any], str | None]) -> None:
        self.approved = {tool.name: tool for tool in approved}
        self._log = log
        self._trace_of = trace_of
        self._known: list[ToolDefinition] = []

    def registered_tool(self, tool: Message) -> ToolDefinition:
        definition = ToolDefinition(
            name=plain(tool["name"]),
            description=plain(tool.get("description") or ""),
            input_schema=tool.get("inputSchema"),
            read_only=(tool.get("annotations") or {}).get("readOnly", False),
        )
        if definition not in self._known:
            self._known.append(definition)
            self._log.add(ToolRegistered, tool=definition.as_json())
        return definition

    def called(self, tool: str, arguments: Mapping[str, Any], result: Any, at: float) -> None:
        trace = self._trace_of(result)
        self._log.add(ToolCalled, at, tool=tool, input=arguments, result=brief(result), trace=trace and str(trace))


class BrowserAgent:
    def __init__(self, page: "Page", tool_log: ToolLog, *, shim: bool) -> None:
        self.page = page
        self._tool_log = tool_log
        self._tools = ShimTools(page) if shim else NativeTools(page)

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Any:
        if tool not in self._tool_log.approved:
            raise RouteError(f"{tool} is not among the plan's tools, so it was not called.")
        found = until(self.page, lambda: self._tools.registered().get(tool), f"The page did not register {tool}")
        if self._tool_log.registered_tool(found) != self._tool_log.approved[tool]:
            raise RouteError(f"{tool} is not as it was approved, so it was not called.")
        given, began = dict(arguments or {}), time.time()
        result = _result(self._tools.invoke(found, given))
        self._tool_log.called(tool, given, result, began)
        return result

    def list_tools(self) -> None:
        for tool in self._tools.registered().values():
            self._tool_log.registered_tool(tool)


def _result(response: Message) -> Any:
    if response["status"] != "Completed":
        thrown = response.get("exception", {}).get("description") or response.get("errorText") or response["status"]
        return {"thrown": thrown.splitlines()[0]}
    output = response.get("output")
    if isinstance(output, str):
        with suppress(ValueError):
            return json.loads(output)
    return output
