"""Plays rated matches between each game's policies, in a process of the lowest priority.

The server stores them, since a process that waits for a core must not hold the database's lock.
"""

import asyncio
import logging
import pickle
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import IO

from arena_server import limits
from arena_server.agents.policies.code import player_id_of
from arena_server.agents.policies.python import why_changed
from arena_server.agents.registry import RANDOM
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.library import Library
from arena_server.data.catalog.resolver import NamedGame
from arena_server.data.episodes import records
from arena_server.data.policies.catalog import PolicyCatalog
from arena_server.data.policies.pairing import MATCHES_PER_PAIR, best_pairing
from arena_server.data.ratings.ladder import Ladders
from arena_server.data.selfplay.plan import Plan
from arena_server.data.selfplay.refereed import MatchRunner
from arena_server.data.selfplay.tournament import lineups
from arena_server.data.store import Store
from arena_server.data.store.episodes import WholeMatch
from arena_server.data.store.policies import StoredPolicy
from arena_server.engine.processes.environment import POLICY_VARIABLES
from arena_server.engine.processes.protocol import OUTPUT, Request
from arena_server.engine.processes.service import ServiceError, ServicePool, name_of
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError

logger = logging.getLogger(__name__)

_IDLE_SECONDS = 2.0
_CPU_SECONDS_PER_MATCH = 120.0
_LARGEST_MATCH_BYTES = 8 * limits.MIB  # Storing a larger one would hold up people's moves.
_HOUSE = "house"


@dataclass(frozen=True)
class LeagueBudget:
    cpu_share: float = 0.25  # Of one core.
    disk_bytes: int = 200 * limits.MIB  # Of the rows of its matches.


class League:
    def __init__(
        self, store: Store, library: Library, catalog: PolicyCatalog, ladders: Ladders, budget: LeagueBudget
    ) -> None:
        self._store, self._library, self._catalog, self._ladders, self._budget = (
            store,
            library,
            catalog,
            ladders,
            budget,
        )
        self._players = ServicePool(1, niceness=19, variables=POLICY_VARIABLES, may_log=True)
        self._stop = threading.Event()
        # A match that breaks is on no ladder, and must not be tried for ever.
        self._begun: Counter[tuple[str, frozenset[str]]] = Counter()
        self._is_full = False

    async def run(self) -> None:
        with ThreadPoolExecutor(1) as thread:
            try:
                await asyncio.wrap_future(thread.submit(self._keep_playing))
            finally:
                self.close()

    def close(self) -> None:
        self._stop.set()
        self._players.close()

    def _keep_playing(self) -> None:
        pause = 0.0
        while not self._stop.wait(pause):
            began, played = time.monotonic(), False
            try:
                played = self.play_next()
            except Exception:
                if not self._stop.is_set():
                    logger.exception("The league could not play its next match")
            # It cannot have used more CPU time than has passed, so this rest holds it to its share.
            pause = max((time.monotonic() - began) * (1 / self._budget.cpu_share - 1), _IDLE_SECONDS * (not played))

    def play_next(self) -> bool:
        """One match. False if none is worth playing, or the league's share of the disk is used up."""
        room = self._budget.disk_bytes - self._store.policies.league_bytes()
        choice = None if self._is_full or room <= 0 else max(self._candidates(), key=lambda one: one[0], default=None)
        if choice is None:
            return False
        _, key, plan = choice
        begun, self._begun[key] = self._begun[key], self._begun[key] + 1
        try:
            match = self._play(plan, begun % len(plan.lineups))
        except (ServiceError, ArenaError) as error:
            self._give_up(key, str(error))
            return False
        size = len(match.record.document.encode()) + sum(len(step.document.encode()) for step in match.steps)
        if size > _LARGEST_MATCH_BYTES:
            self._give_up(key, f"gave {size:,} bytes of rows")
        elif size > room:
            self._is_full = True
            logger.warning("The league has stopped, since its matches have used up --league-disk.")
        else:
            self._store.episodes.add([match], league_bytes=size)
        return True

    def _give_up(self, key: tuple[str, frozenset[str]], problem: str) -> None:
        self._begun[key] = MATCHES_PER_PAIR
        if not self._stop.is_set():
            logger.warning(
                "The league no longer pairs %s at %s. Their match %s", " with ".join(key[1]), key[0], problem
            )

    def _candidates(self) -> Iterator[tuple[float, tuple[str, frozenset[str]], Plan]]:
        accepted = (one for one in self._store.policies.listed() if one.status == "accepted")
        for game_id, group in groupby(accepted, lambda one: one.environment_id):
            environment = self._store.environments.get(game_id)
            if environment and environment.public_revision:
                edition = self._library.pinned(game_id, environment.public_revision)
                if edition.validated and (found := self._best_in(edition, list(group))):
                    yield found

    def _best_in(
        self, edition: Edition, policies: list[StoredPolicy]
    ) -> tuple[float, tuple[str, frozenset[str]], Plan] | None:
        assert edition.meta is not None
        usable = (one for one in policies if not why_changed(self._catalog.code_of(one)))
        words = {player_id_of(one.name, one.code_hash): f"policy:{one.name}" for one in usable}
        anchors = {f"bot:{name}": name for name in (RANDOM.name, _HOUSE)[: 1 + edition.meta.has_house_bot]}
        rows = {row["player_id"]: row for row in self._ladders.of(edition.id, operator=True, opponents=None)["rows"]}
        played = Counter({pair: count for (game, pair), count in self._begun.items() if game == edition.id})
        for player, row in rows.items():
            played |= {frozenset((player, one["player_id"])): one["matches"] for one in row["head_to_head"]}
        if not (best := best_pairing(list(words), list(anchors), rows, played)):
            return None
        value, *pair = best
        codes = {words[one]: self._catalog.find(edition.id, words[one]) for one in pair if one in words}
        game = NamedGame(edition.id, edition.spec, edition.number, validated=True)
        seats = lineups([(words | anchors)[one] for one in pair], edition.meta.usual_seat_count)
        return value, (edition.id, frozenset(pair)), Plan(game, seats, None, policies=codes)

    def _play(self, plan: Plan, lineup: int) -> WholeMatch:
        request = Request(
            function=name_of(play_one), arguments=[pickle.dumps(plan).hex(), lineup], block_bytes=limits.MIB
        )
        with self._players.borrowed() as service:
            blocks = [block for kind, block in service.stream(request, _CPU_SECONDS_PER_MATCH) if kind == OUTPUT]
        match: WholeMatch = pickle.loads(b"".join(blocks))
        return match


@cache
def _worker() -> Worker:
    return Worker()


@lru_cache(maxsize=4)  # So that a policy's weights are not loaded for every match.
def _runner(pickled_plan: str) -> MatchRunner:
    return MatchRunner(pickle.loads(bytes.fromhex(pickled_plan)), _worker())


def play_one(pickled_plan: str, lineup: int, output: IO[bytes]) -> None:
    """In the league's process."""
    runner = _runner(pickled_plan)
    match, _ = runner.refereed(runner.plan.lineups[lineup], runner.plan.seed_of(0))
    pickle.dump(WholeMatch(records.to_record(match, None), match.unsaved_steps, records.results(match)), output)
