"""What a run saw, as a chain in which each event holds the digest of the one before."""

import time
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from arena_server.audit.commitments import Approval, Commitments, ToolDefinition
from arena_server.audit.json_values import Sha256, Value, plain
from arena_server.data.proofs import digest_of

RouteName = Literal["clicks", "tools"]
ROUTES: tuple[RouteName, ...] = ("clicks", "tools")


class _Event(Value):
    previous: Sha256
    route: RouteName
    at_ms: int  # Since the route's target was ready.


class ReleaseRead(_Event):
    type: Literal["release"] = "release"
    release: Sha256


class SourceHint(_Event):
    """Words in the page's source. They decide nothing."""

    type: Literal["hint"] = "hint"
    path: str
    words: tuple[str, ...]


class ToolRegistered(_Event):
    type: Literal["tool"] = "tool"
    tool: ToolDefinition


class Clicked(_Event):
    """For the timeline. It decides nothing."""

    type: Literal["click"] = "click"
    label: str


class ToolCalled(_Event):
    type: Literal["call"] = "call"
    tool: str
    input: JsonValue
    result: JsonValue
    trace: str | None


class EffectSeen(_Event):
    type: Literal["effect"] = "effect"
    kind: str
    details: dict[str, JsonValue]
    writes: bool
    trace: str | None


class Settlement(_Event):
    """What the target said of itself when the wait ended."""

    type: Literal["settlement"] = "settlement"
    terminal: bool
    pending: int


class Stopped(_Event):
    type: Literal["stopped"] = "stopped"
    reason: str


Event = Annotated[
    ReleaseRead | SourceHint | ToolRegistered | Clicked | ToolCalled | EffectSeen | Settlement | Stopped,
    Field(discriminator="type"),
]


class BrowserUsed(Value):
    version: str
    webmcp: Literal["native", "shim"]


class Run(Value):
    commitments: Commitments
    approval: Approval
    browser: BrowserUsed
    events: tuple[Event, ...]

    def last_link(self) -> str | None:
        """The digest of the last event, or None if a link is broken."""
        head = _first_link(self.commitments, self.approval, self.browser)
        for event in self.events:
            if event.previous != head:
                return None
            head = event.digest()
        return head


def _first_link(commitments: Commitments, approval: Approval, browser: BrowserUsed) -> str:
    return digest_of([commitments.as_json(), approval.as_json(), browser.as_json()])


class Log:
    def __init__(self, commitments: Commitments, approval: Approval, browser: BrowserUsed) -> None:
        self._start = Run(commitments=commitments, approval=approval, browser=browser, events=())
        self._head = _first_link(commitments, approval, browser)
        self._events: list[Event] = []
        self._route: RouteName = ROUTES[0]
        self._began: float | None = None

    def begin(self, route: RouteName) -> None:
        self._route, self._began = route, None

    def start_clock(self) -> None:
        self._began = time.time()

    def add(self, event_type: type[Event], at: float | None = None, **fields: Any) -> None:
        elapsed = 0 if self._began is None else (at or time.time()) - self._began
        event = event_type(previous=self._head, route=self._route, at_ms=max(0, round(1000 * elapsed)), **plain(fields))
        self._head = event.digest()
        self._events.append(event)

    def run(self) -> Run:
        return self._start.model_copy(update={"events": tuple(self._events)})
