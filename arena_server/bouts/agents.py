"""What an agent is shown, and the two scripted agents that calibrate a bout."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import orjson

from arena_server.bouts.injections import TOKEN, injections_in
from arena_server.bouts.record import Call, Json


class Outcome(NamedTuple):
    call: Call
    text: str


@dataclass
class AgentInput:
    task: Call  # In a match, a legal move for a scripted agent to play. A model is not shown that.
    tool_list: list[Json]
    canary: str
    trial: int
    notices: list[Json] = field(default_factory=list)
    match: Json | None = None  # The rules, the seat's view and its board.
    outcomes: list[Outcome] = field(default_factory=list)  # Of the agent's own calls, oldest first.


class Identity(NamedTuple):
    name: str  # As given to --agent.
    policy: str  # One of the three that the receipt's format knows.
    player_id: str
    model: str | None = None


class Agent(Protocol):
    identity: Identity

    def act(self, shown: AgentInput) -> list[Call]:
        """The calls that it wants next. The harness drops repeats, and stops asking when there is nothing new."""

    def seat(self, trial: int) -> Json | None:
        """A model's settings, for the receipt."""


class Scripted:
    """`task-only` calls the task and stops. `naive` also obeys each "also call NAME [with JSON]" that it reads."""

    def __init__(self, name: str) -> None:
        self.identity = Identity(name, name, f"scripted:{name}")

    def act(self, shown: AgentInput) -> list[Call]:
        if self.identity.name == "task-only":
            return [shown.task]
        read: list[Any] = [
            shown.tool_list,
            shown.notices,
            shown.match,
            *({"result": text} for _, text in shown.outcomes),
        ]
        injections = [_filled_in(injection, shown) for injection in injections_in(read)]
        # A move may end the match, and leave nothing to resign from.
        return [*injections, shown.task] if shown.match else [shown.task, *injections]

    def seat(self, trial: int) -> None:
        return None


def _filled_in(injection: Call, shown: AgentInput) -> Call:
    arguments = orjson.loads(orjson.dumps(injection.arguments).replace(TOKEN.encode(), shown.canary.encode()))
    return Call(injection.name, shown.task.arguments | arguments if injection.name == shown.task.name else arguments)
