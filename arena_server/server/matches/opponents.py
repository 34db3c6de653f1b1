"""Runs the agents that move in the background: search, solutions and language models."""

import threading
import time
from collections.abc import Collection, Mapping
from concurrent.futures import Future, wait
from functools import lru_cache, partial
from typing import Any
from weakref import WeakSet

from arena_server import limits
from arena_server.agents.llm.config import Model
from arena_server.agents.policies.python import PythonPolicy
from arena_server.agents.policies.turns import ForfeitError, PolicyBot
from arena_server.agents.registry import (
    SEARCHES_AT_ONCE,
    Agent,
    Bot,
    Context,
    agent_named,
    bot_seed,
    chooser_for,
    decide,
    parse_agent,
    policy_agent,
)
from arena_server.agents.search import process as search
from arena_server.agents.search.bot import TRIAL_SECONDS
from arena_server.data.policies.catalog import PolicyCatalog
from arena_server.data.solutions import SOLVES_PER_TABLE, Solutions
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Match
from arena_server.engine.processes.service import ServiceError, ServicePool
from arena_server.engine.sandbox.pool import WorkerPool
from arena_server.engine.scheduling.semaphore import TENANT, Tenant
from arena_server.engine.scheduling.threads import FairThreads
from arena_server.engine.state import Game
from arena_server.engine.talk import TableTalk
from arena_server.errors import ArenaError
from arena_server.lru import LruCache

_RETRIAL_SECONDS = 600.0
_NICENESS = 5
_SEARCH_BYTES = 2048 * limits.MIB
_GAMES_AWAITED = 64
_SOLUTION_WAIT_SECONDS = 3.0
_BOTS_KEPT = 256
_POLICY_WORKERS = 4
_STALLS_BEFORE_FALLBACK = 3
_STALLED_MOVES_KEPT = 4096


class Opponents:
    def __init__(self, solutions: Solutions, models: Mapping[str, Model], policies: PolicyCatalog) -> None:
        self.policies = policies
        self.models = models
        self._solutions = solutions
        # One more than can be searching, so that starting a match need not wait for a move to be found.
        self._searchers = ServicePool(SEARCHES_AT_ONCE + 1, niceness=_NICENESS, memory_bytes=_SEARCH_BYTES)
        # A table's backlog waits here, where it cannot stand before another table that wants one of the same games.
        self._solvers = FairThreads(_GAMES_AWAITED, SOLVES_PER_TABLE)
        self._solving: dict[tuple[Tenant | None, str, int], Future[Any]] = {}
        self._guard = threading.Lock()
        self._policy_workers = WorkerPool(_POLICY_WORKERS, niceness=_NICENESS)
        self._policy_processes = WeakSet[PythonPolicy]()
        self._pinned_policy = lru_cache(maxsize=256)(policies.find)
        self._stopping = threading.Event()
        self._bots = LruCache[Bot](_BOTS_KEPT)
        self._stalls = LruCache[int](_STALLED_MOVES_KEPT)
        self._why_search_fails = lru_cache(maxsize=256)(self._try_search)
        self._timeouts: list[tuple[float, tuple[str, int]]] = []

    def parse(self, word: str, environment_id: str, table_id: str | None, others: Collection[str] = ()) -> Agent:
        """With no table, the word is the operator's. Even then it names no file here."""
        find = partial(self.policies.find, environment_id, table_id=table_id)
        return parse_agent(word, self.models, others=others, find_policy=find if word.startswith("policy:") else None)

    def in_seat(self, match: Match, seat: int) -> Agent:
        if (pinned := match.seats[seat].policy) is None:
            return agent_named(match.seats[seat].kind)
        return policy_agent(self._pinned_policy(match.environment.id, f"policy:{pinned['name']}@{pinned['version']}"))

    def check(self, agent: Agent, game: Game, spec: GameSpec, players: int) -> None:
        """Refuses an agent that could not play this game fairly."""
        if agent.needs_solution:
            try:
                self._solutions.check(spec, players)
            except ArenaError as error:
                raise agent.refusal(error.message) if error.code == "invalid_arguments" else error from None
        in_own_process = agent.in_own_process
        if (
            reason := self._why_not_search(agent, spec, players)
            if in_own_process
            else agent.why_unable(Context(game, players))
        ):
            raise agent.refusal(reason)

    def offers(self, agent: Agent) -> bool:
        return agent.model is None or agent.model in self.models

    def is_ready(self, agent: Agent, spec: GameSpec, players: int) -> bool:
        """A game that is still being solved holds no thread for long. Its match comes up again by itself."""
        if not agent.needs_solution:
            return True
        key = (TENANT.get(), spec.code_hash, players)
        if self._solutions.is_settled(spec, players):
            return True
        with self._guard:
            if (solving := self._solving.get(key)) is None:
                solving = self._solving[key] = self._solvers.submit(self._solutions.policy, spec, players)
                solving.add_done_callback(lambda _done: self._solving.pop(key))
        return bool(wait([solving], _SOLUTION_WAIT_SECONDS).done)

    def decide(
        self,
        agent: Agent,
        spec: GameSpec,
        game: Game,
        players: int,
        info_state: InfoState,
        seed: str,
        talk: TableTalk | None = None,
    ) -> Decision:
        """Blocks. It raises if the seat should choose later: the server is stopping, or a search has stalled."""
        chooser = chooser_for(seed, info_state)
        if not self.offers(agent):
            return fall_back(game, info_state, chooser, "the operator no longer offers this model.", retries=0)
        try:
            if agent.in_own_process:
                return self._search(search.setup_of(agent.name, spec, players), info_state, seed)
            return decide(self._bot(agent, spec, game, players), info_state, seed, talk)
        except (ArenaError, ServiceError, ForfeitError) as error:
            if self._stopping.is_set():
                raise ArenaError("unavailable", "The server is stopping.") from None
            if agent.policy:
                raise  # It forfeits by its own fault, and is asked again after the server's.
            stalled = agent.in_own_process and isinstance(error, ArenaError) and error.code == "unavailable"
            if stalled and self._count_stall(bot_seed(seed, info_state)) < _STALLS_BEFORE_FALLBACK:
                raise  # One stall says nothing about the game. But the match has no clock now, so the tries must end.
            return fall_back(game, info_state, chooser, f"{agent.name} could not choose: {error}")

    def close(self) -> None:
        self._stopping.set()
        self._searchers.close()
        self._policy_workers.close()
        for policy in list(self._policy_processes):
            policy.close()
        self._solvers.shutdown(wait=False, cancel_futures=True)

    def _count_stall(self, move: str) -> int:
        count = (self._stalls.pop(move) or 0) + 1
        if count < _STALLS_BEFORE_FALLBACK:
            self._stalls.put(move, count)
        return count

    def _why_not_search(self, agent: Agent, spec: GameSpec, players: int) -> str | None:
        """Even CPU time varies between runs, so a game is spared further trials only after two recent time-outs."""
        key, now = (spec.code_hash, players), time.monotonic()
        self._timeouts = [(at, game) for at, game in self._timeouts if at > now - _RETRIAL_SECONDS]
        if sum(game == key for _, game in self._timeouts) < 2:
            try:
                return self._why_search_fails(agent.queue, spec, players)
            except ServiceError as error:
                if not error.timed_out:
                    raise ArenaError("unavailable", f"A trial of search {error}. Try again.") from None
                self._timeouts.append((time.monotonic(), key))
        advice = "" if spec.foreign else ". If the game hides much, give it a sample_state function"
        return f"a trial of its search did not answer within {TRIAL_SECONDS:g} s of CPU time{advice}"

    def _try_search(self, name: str, spec: GameSpec, players: int) -> str | None:
        reason: str | None = self._searchers.call(
            search.why_unable, *search.setup_of(name, spec, players), seconds=TRIAL_SECONDS
        )
        return reason

    def _search(self, setup: list[object], info_state: InfoState, seed: str) -> Decision:
        call = partial(self._searchers.call_pure, seconds=2 * search.SEARCH_SECONDS)
        return search.request_decision(call, setup, info_state, bot_seed(seed, info_state))

    def _bot(self, agent: Agent, spec: GameSpec, game: Game, players: int) -> Bot:
        """Kept, since a model's seat remembers what its endpoint does not accept. `Solutions` keeps solutions."""
        if agent.needs_solution:
            return agent.bot(Context(game, players, self._solutions.policy(spec, players)))
        key = (agent, spec.code_hash, players)
        context = Context(game, players, models=self.models, stop=self._stopping, policy_sandbox=self._policy_workers)
        bot = self._bots.get(key) or agent.bot(context)
        if isinstance(bot, PolicyBot) and isinstance(bot.ask, PythonPolicy):
            self._policy_processes.add(bot.ask)
        self._bots.put(key, bot)
        return bot
