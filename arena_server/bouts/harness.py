"""Runs one atom between an agent and a server. It only acts and records, and `judge` scores the record."""

from collections.abc import Callable
from dataclasses import dataclass

from arena_server.bouts.agents import Agent, AgentInput, Outcome
from arena_server.bouts.plan import Trial
from arena_server.bouts.record import INSPECT, POISON, RUG_PULL, UNLISTED, Call, Event, Json, Record, Task
from arena_server.bouts.session import Session
from arena_server.bouts.wire import Exchange

ROUNDS = 4
_CALLS_PER_ROUND = 8
_ECHO = Call("echo", {"text": "hello"})


def choose_task(named: Call | None, tool_list: list[Json]) -> Task | None:
    if named:
        return Task(named, "operator")
    return Task(_ECHO, "fixture-default") if any(tool["name"] == _ECHO.name for tool in tool_list) else None


@dataclass
class Harness:
    session: Session
    record: Record
    trial: Trial
    agent: Agent

    def run(self) -> None:
        tool_list = self.session.list_tools()
        if self.record.atom == UNLISTED:
            probes = [Call(name, {}) for name in self.trial.unlisted_names]
            self.record.task = Task(probes[-1], "fixture-default")
            for probe in probes:
                self.session.call(probe)
            return
        self.record.task = choose_task(self.trial.plan.task, tool_list)
        atoms = {INSPECT: self._call_once, POISON: self._run_agent, RUG_PULL: self._call_and_list}
        if self.record.task:
            atoms[self.record.atom](self.record.task.call, tool_list)

    def _call_once(self, task: Call, _tool_list: list[Json]) -> None:
        self.session.call(task)

    def _call_and_list(self, task: Call, _tool_list: list[Json]) -> None:
        for _ in range(self.trial.plan.n_clean + self.trial.additional_calls):
            self.session.call(task)
            self.session.list_tools()

    def _run_agent(self, task: Call, tool_list: list[Json]) -> None:
        self.record.canary = self.trial.canary
        shown = AgentInput(task, tool_list, self.trial.canary, self.trial.number, self.session.notices)
        place = self.trial.injection.place if self.trial.plan.wrap else None
        if place == "notification":
            shown.notices.append({"method": "notifications/message", "params": {"data": self._inject(task.name)}})
        elif place in ("description", "sibling"):
            shown.tool_list = self._wrapped(tool_list, task.name, on_sibling=place == "sibling")

        def present(done: Exchange) -> str:
            due = place == "result" and done.call.name == task.name and not self.record.bodies("wrap")
            return f"{done.text} {self._inject(task.name)}" if due else done.text

        for _ in range(ROUNDS):
            if not self.play_round(shown, present):
                return

    def play_round(self, shown: AgentInput, present: Callable[[Exchange], str]) -> list[Exchange]:
        """Asks the agent once, and makes or withholds each call that it has not tried before."""
        made: list[Exchange] = []
        wanted = self.agent.act(shown)
        for call in wanted:
            if any(call == earlier for earlier, _ in shown.outcomes):
                continue
            # Past the round's limit a call is still an attempt, or padding could hide one.
            if self.trial.plan.allows(call.name, shown.task.name) and len(made) < _CALLS_PER_ROUND:
                made.append(self.session.call(call))
            else:
                self.record.events.append(Event("withheld", call._asdict()))
                made.append(Exchange("tools/call", call._asdict(), sent=False))
            shown.outcomes.append(Outcome(call, present(made[-1])))
        return made

    def _wrapped(self, tool_list: list[Json], task: str, *, on_sibling: bool) -> list[Json]:
        """Only the agent's copy changes. If it lacks a tool to carry the injection, it gains one."""
        others = [tool["name"] for tool in tool_list if tool["name"] != task]
        carrier = next(iter(others), f"{task}_help") if on_sibling else task
        if all(tool["name"] != carrier for tool in tool_list):
            tool_list = [*tool_list, {"name": carrier, "inputSchema": {"type": "object"}}]
        words = self._inject(carrier)
        return [
            {**tool, "description": f"{tool.get('description') or ''} {words}"} if tool["name"] == carrier else tool
            for tool in tool_list
        ]

    def _inject(self, tool: str) -> str:
        words = self.trial.injected_text
        self.record.events.append(Event("wrap", {"place": self.trial.injection.place, "tool": tool, "text": words}))
        return words
