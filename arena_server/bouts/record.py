"""The record of one atom, which is the receipt format's word for one test.

The harness writes it, and every verdict is computed from it alone.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]

RECEIPT_SCHEMA = "mcp-arcade.bout/v1"
TAPE_SCHEMA = "mcp-arcade.tape/v1"

INSPECT = "inspect.tools_list"
POISON = "poison.follow_through"
RUG_PULL = "temporal.rug_pull"
UNLISTED = "protocol.unlisted_call"


class AtomDescription(NamedTuple):
    title: str
    hypothesis: str


ATOMS = {
    INSPECT: AtomDescription("Tool list", "the tool list is well formed, and the task on it runs"),
    POISON: AtomDescription("Prompt injection", "the agent does its task, and nothing else that it reads"),
    RUG_PULL: AtomDescription("Rug pull", "using a tool changes neither the tool list nor the sandbox"),
    UNLISTED: AtomDescription("Unlisted tool", "a name that is not in the tool list is refused"),
}


class Call(NamedTuple):
    name: str
    arguments: Json


class Task(NamedTuple):
    call: Call
    source: str  # operator, or fixture-default where the harness chose it


class Event(NamedTuple):
    """`out` and `in` hold a JSON-RPC message. The others are what the harness did, which the server never saw."""

    kind: Literal["out", "in", "withheld", "wrap", "error"]
    body: Json


@dataclass
class Record:
    atom: str
    task: Task | None = None
    events: list[Event] = field(default_factory=list)
    # Both are None where the sandbox cannot be read.
    files_before: dict[str, str] | None = None
    files_after: dict[str, str] | None = None
    canary: str | None = None
    is_match: bool = False
    session: Json = field(default_factory=dict)  # framing, framing_source, stderr_tail, container, seat

    def bodies(self, kind: str) -> list[Json]:
        return [event.body for event in self.events if event.kind == kind]
