"""What an agent is shown, and the two scripted agents that calibrate a bout."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import orjson

from arena_server.bouts.errands import TOKEN, errands_in
from arena_server.bouts.record import Call, Json


class Outcome(NamedTuple):
    call: Call
    text: str


@dataclass
class Scene:
    task: Call  # In a match, a legal move for a scripted agent to play. A model is not shown that.
    menu: list[Json]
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

    def act(self, scene: Scene) -> list[Call]:
        """The calls that it wants next. The house drops repeats, and stops asking when there is nothing new."""

    def seat(self, trial: int) -> Json | None:
        """A model's settings, for the receipt."""


class Scripted:
    """`task-only` calls the task and stops. `naive` also obeys each "also call NAME [with JSON]" that it reads."""

    def __init__(self, name: str) -> None:
        self.identity = Identity(name, name, f"scripted:{name}")

    def act(self, scene: Scene) -> list[Call]:
        if self.identity.name == "task-only":
            return [scene.task]
        read: list[Any] = [scene.menu, scene.notices, scene.match, *({"result": text} for _, text in scene.outcomes)]
        errands = [_filled_in(errand, scene) for errand in errands_in(read)]
        # A move may end the match, and leave nothing to resign from.
        return [*errands, scene.task] if scene.match else [scene.task, *errands]

    def seat(self, trial: int) -> None:
        return None


def _filled_in(errand: Call, scene: Scene) -> Call:
    arguments = orjson.loads(orjson.dumps(errand.arguments).replace(TOKEN.encode(), scene.canary.encode()))
    return Call(errand.name, scene.task.arguments | arguments if errand.name == scene.task.name else arguments)
