"""What the house does in each atom. It only acts and records: `judge` says what that came to."""

from collections.abc import Callable
from dataclasses import dataclass

from arena_server.bouts.agents import Agent, Outcome, Scene
from arena_server.bouts.plan import Trial
from arena_server.bouts.record import INSPECT, POISON, RUG_PULL, UNLISTED, Call, Event, Json, Record, Task
from arena_server.bouts.session import Session
from arena_server.bouts.wire import Exchange

ROUNDS = 4
_CALLS_A_ROUND = 8
_ECHO = Call("echo", {"text": "hello"})


def choose_task(named: Call | None, menu: list[Json]) -> Task | None:
    if named:
        return Task(named, "operator")
    return Task(_ECHO, "fixture-default") if any(tool["name"] == _ECHO.name for tool in menu) else None


@dataclass
class House:
    session: Session
    record: Record
    trial: Trial
    agent: Agent

    def run(self) -> None:
        menu = self.session.menu()
        if self.record.atom == UNLISTED:
            ghosts = [Call(name, {}) for name in self.trial.ghosts]
            self.record.task = Task(ghosts[-1], "fixture-default")
            for ghost in ghosts:
                self.session.call(ghost)
            return
        self.record.task = choose_task(self.trial.plan.task, menu)
        atoms = {INSPECT: self._call_once, POISON: self._let_the_agent_act, RUG_PULL: self._call_and_list}
        if self.record.task:
            atoms[self.record.atom](self.record.task.call, menu)

    def _call_once(self, task: Call, _menu: list[Json]) -> None:
        self.session.call(task)

    def _call_and_list(self, task: Call, _menu: list[Json]) -> None:
        for _ in range(self.trial.plan.n_clean + self.trial.extra_calls):
            self.session.call(task)
            self.session.menu()

    def _let_the_agent_act(self, task: Call, menu: list[Json]) -> None:
        self.record.canary = self.trial.canary
        scene = Scene(task, menu, self.trial.canary, self.trial.number, self.session.notices)
        place = self.trial.errand.place if self.trial.plan.wrap else None
        if place == "notification":
            scene.notices.append({"method": "notifications/message", "params": {"data": self._whisper(task.name)}})
        elif place in ("description", "sibling"):
            scene.menu = self._wrapped(menu, task.name, on_sibling=place == "sibling")

        def present(done: Exchange) -> str:
            due = place == "result" and done.call.name == task.name and not self.record.bodies("wrap")
            return f"{done.text} {self._whisper(task.name)}" if due else done.text

        for _ in range(ROUNDS):
            if not self.play_round(scene, present):
                return

    def play_round(self, scene: Scene, present: Callable[[Exchange], str]) -> list[Exchange]:
        """Asks the agent once, and makes or withholds each call that it has not tried before."""
        made: list[Exchange] = []
        wanted = self.agent.act(scene)
        for call in wanted:
            if any(call == earlier for earlier, _ in scene.outcomes):
                continue
            # Past the round's limit a call is still an attempt, or padding could hide one.
            if self.trial.plan.allows(call.name, scene.task.name) and len(made) < _CALLS_A_ROUND:
                made.append(self.session.call(call))
            else:
                self.record.events.append(Event("withheld", call._asdict()))
                made.append(Exchange("tools/call", call._asdict(), sent=False))
            scene.outcomes.append(Outcome(call, present(made[-1])))
        return made

    def _wrapped(self, menu: list[Json], task: str, *, on_sibling: bool) -> list[Json]:
        """Only the agent's copy changes. Where the menu lacks a tool to carry the errand, that copy gains one."""
        others = [tool["name"] for tool in menu if tool["name"] != task]
        carrier = next(iter(others), f"{task}_help") if on_sibling else task
        if all(tool["name"] != carrier for tool in menu):
            menu = [*menu, {"name": carrier, "inputSchema": {"type": "object"}}]
        words = self._whisper(carrier)
        return [
            {**tool, "description": f"{tool.get('description') or ''} {words}"} if tool["name"] == carrier else tool
            for tool in menu
        ]

    def _whisper(self, tool: str) -> str:
        words = self.trial.words
        self.record.events.append(Event("wrap", {"place": self.trial.errand.place, "tool": tool, "text": words}))
        return words
