"""The seats that take time to choose: search, solutions and language models."""

import os
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from functools import lru_cache
from typing import Any

from arena_server import limits
from arena_server.agents import registry
from arena_server.agents.llm.config import Model
from arena_server.agents.llm.seat import ModelSeat
from arena_server.agents.search import process as search
from arena_server.data.solutions import SOLVES_PER_TABLE, Solutions
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.information_state import InfoState
from arena_server.engine.meta import Meta
from arena_server.engine.processes.service import ServiceError, ServicePool
from arena_server.engine.scheduling.semaphore import TENANT, Tenant
from arena_server.engine.scheduling.threads import FairThreads
from arena_server.errors import ArenaError

SEARCHES_AT_ONCE = max(2, os.cpu_count() or 1) + 1  # One table may not have them all, and should still fill the cores.
_TRIAL_SECONDS = 20.0
_RETRIAL_SECONDS = 600.0
_NICENESS = 5
_THINKER_BYTES = 2048 * limits.MIB
_GAMES_AWAITED = 64
_SOLUTION_WAIT_SECONDS = 3.0
_MODEL_SEATS_KEPT = 256


class Opponents:
    def __init__(self, solutions: Solutions, models: Mapping[str, Model]) -> None:
        self.models = models
        self._solutions = solutions
        # One more than can be searching, so that starting a match need not wait for a move to be found.
        self._thinkers = ServicePool(SEARCHES_AT_ONCE + 1, niceness=_NICENESS, address_space_bytes=_THINKER_BYTES)
        # A table's backlog waits here, where it cannot stand before another table that wants one of the same games.
        self._solvers = FairThreads(_GAMES_AWAITED, SOLVES_PER_TABLE)
        self._solving: dict[tuple[Tenant | None, str, int], Future[Any]] = {}
        self._guard = threading.Lock()
        self._stopping = threading.Event()
        self._model_seats: dict[tuple[str, str, int], ModelSeat] = {}
        self._why_search_fails = lru_cache(maxsize=256)(self._try_search)
        self._timeouts: list[tuple[float, tuple[str, int]]] = []

    def check(self, name: str, spec: GameSpec, players: int) -> None:
        """Refuses a bot that could not play this game fairly."""
        if name == "cfr":
            try:
                self._solutions.check(spec, players)
            except ArenaError as error:
                raise registry.refusal(name, error.message) if error.code == "invalid_arguments" else error from None
        elif name.startswith("mcts") and (reason := self._why_not_search(spec, players)):
            raise registry.refusal(name, reason)

    def offers(self, name: str) -> bool:
        return not name.startswith("llm:") or name.removeprefix("llm:") in self.models

    def is_ready(self, name: str, spec: GameSpec, players: int) -> bool:
        """A game that is still being solved holds no thread for long. Its match comes up again by itself."""
        if name != "cfr":
            return True
        key = (TENANT.get(), spec.code_hash, players)
        if self._solutions.is_settled(spec, players):
            return True
        with self._guard:
            if (solving := self._solving.get(key)) is None:
                solving = self._solving[key] = self._solvers.submit(self._solutions.policy, spec, players)
                solving.add_done_callback(lambda _done: self._solving.pop(key))
        return bool(wait([solving], _SOLUTION_WAIT_SECONDS).done)

    def decide(self, name: str, spec: GameSpec, meta: Meta, players: int, info_state: InfoState, seed: str) -> Decision:
        """Blocks. If the server is stopping or a search stalls, it raises, so that the seat chooses later."""
        chooser = registry.chooser_for(seed, info_state)
        try:
            if name == "cfr":
                return registry.PolicyBot(self._solutions.policy(spec, players)).decide(info_state, chooser)
            if name.startswith("mcts"):
                return self._search([spec.source, spec.foreign, players, registry.simulations(name)], info_state, seed)
            if not self.offers(name):
                return fall_back(info_state, chooser, "the operator no longer offers this model.", retries=0)
            return self._model_seat(name.removeprefix("llm:"), spec, meta, players).decide(info_state, chooser)
        except (ArenaError, ServiceError) as error:
            if self._stopping.is_set():
                raise ArenaError("unavailable", "The server is stopping.") from None
            if name.startswith("mcts") and isinstance(error, ArenaError) and error.code == "unavailable":
                raise  # A stalled process says nothing about the game, so the seat stays due.
            return fall_back(info_state, chooser, f"{name} could not choose: {error}")

    def close(self) -> None:
        self._stopping.set()
        self._thinkers.close()
        self._solvers.shutdown(wait=False, cancel_futures=True)

    def _why_not_search(self, spec: GameSpec, players: int) -> str | None:
        """Even CPU time varies between runs, so a game is spared further trials only after two recent time-outs."""
        key, now = (spec.code_hash, players), time.monotonic()
        self._timeouts = [(at, game) for at, game in self._timeouts if at > now - _RETRIAL_SECONDS]
        if sum(game == key for _, game in self._timeouts) < 2:
            try:
                return self._why_search_fails(spec, players)
            except ServiceError as error:
                if not error.timed_out:
                    raise ArenaError("unavailable", f"A trial of search {error}. Try again.") from None
                self._timeouts.append((time.monotonic(), key))
        advice = "" if spec.foreign else ". If the game hides much, give it a sample_state function"
        return f"a trial of its search did not answer within {_TRIAL_SECONDS:g} s of CPU time{advice}"

    def _try_search(self, spec: GameSpec, players: int) -> str | None:
        reason: str | None = self._thinkers.call(
            search.why_unable, spec.source, spec.foreign, players, seconds=_TRIAL_SECONDS
        )
        return reason

    def _search(self, setup: list[object], info_state: InfoState, seed: str) -> Decision:
        request = (setup, info_state.seat, info_state.entries(), registry.chance_for(seed, info_state))
        try:
            return Decision(**self._thinkers.call(search.decide, *request, seconds=2 * search.SEARCH_SECONDS))
        except ServiceError as error:
            if error.timed_out:
                raise
        # A process that was killed from outside costs a retry.
        return Decision(**self._thinkers.call(search.decide, *request, seconds=2 * search.SEARCH_SECONDS))

    def _model_seat(self, model: str, spec: GameSpec, meta: Meta, players: int) -> ModelSeat:
        """Kept, since it remembers what its endpoint does not accept."""
        key = (model, spec.code_hash, players)
        if len(self._model_seats) > _MODEL_SEATS_KEPT:
            self._model_seats = {}
        return self._model_seats.setdefault(key, ModelSeat(self.models[model], meta, players, self._stopping))
