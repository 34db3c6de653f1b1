"""What is to be played, checked before any of it is."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from arena_server.agents.llm.config import Model
from arena_server.agents.policies.code import PolicyCode
from arena_server.agents.registry import Agent, Context, Solution, agent_named, policy_agent
from arena_server.data.catalog.resolver import NamedGame
from arena_server.data.solutions import Solutions
from arena_server.data.store import Store
from arena_server.engine import seeds
from arena_server.engine.meta import Utility
from arena_server.engine.move_validation import check_seat_count
from arena_server.engine.sandbox.calls import Engine
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.state import Game
from arena_server.engine.utility import measure_by_playing
from arena_server.errors import ArenaError


@dataclass(frozen=True)
class Plan:
    """All that a worker needs in order to play any match of a run, given its number."""

    game: NamedGame
    lineups: Sequence[tuple[str, ...]]  # Each deal is played by all of them, in turn.
    seed: str | None
    engine: Engine = "quickjs"
    models: Mapping[str, Model] = field(default_factory=dict)
    solution: Solution | None = None
    policies: Mapping[str, PolicyCode] = field(default_factory=dict)  # By the word that names each.

    @property
    def players(self) -> int:
        return len(self.lineups[0])

    @property
    def agents(self) -> list[Agent]:
        return [self.agent(name) for name in sorted({name for seats in self.lineups for name in seats})]

    @property
    def model_names(self) -> set[str]:
        return {agent.model for agent in self.agents if agent.model}

    @property
    def needs_solution(self) -> bool:
        return any(agent.needs_solution for agent in self.agents)

    def agent(self, name: str) -> Agent:
        return policy_agent(self.policies[name], name) if name in self.policies else agent_named(name)

    def seed_of(self, number: int) -> str:
        return (
            seeds.new_seed() if self.seed is None else seeds.chosen_seed(f"{self.seed}/{number // len(self.lineups)}")
        )


def utility_of(plan: Plan) -> Utility | None:
    if plan.game.utility:
        return plan.game.utility
    with Worker() as worker:
        game = plan.game.load(worker)
        return game.meta.utility or measure_by_playing(game, plan.players)


def prepared(plan: Plan, game: Game, store: Store | None) -> Plan:
    """Refuses a seat that cannot play the game, and solves it for `cfr`. `store` keeps solutions between runs."""
    check_seat_count(game.meta, plan.players)
    for agent in plan.agents:
        if reason := agent.why_unable(Context(game, plan.players, models=plan.models)):
            raise agent.refusal(reason)
    solved = next((agent for agent in plan.agents if agent.needs_solution), None)
    if solved is None:
        return plan
    with closing(Solutions(store)) as solutions:
        try:
            solutions.check(plan.game.spec, plan.players)
        except ArenaError as error:
            raise (error if error.code == "unavailable" else solved.refusal(error.message)) from None
        return replace(plan, solution=solutions.policy(plan.game.spec, plan.players))
