"""Policies for the `cfr` seat: each is found once, in a process of its own, and kept."""

import threading
from collections import OrderedDict
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from arena_server.agents.solving.policy import Policy
from arena_server.data.store import Store
from arena_server.data.store.analyses import AnalysisStore
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.processes.service import ServiceError, ServicePool
from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError

# Raise this when a stored document would be misread, as after any change to `InfoState.key`.
_VERSION = 1
_KIND = "solution"
_CALLS = "arena_server.agents.solving.service_calls"
_SAMPLING_SECONDS = 3.0
WALKING_SECONDS = 480.0
SOLVING_SECONDS = 90.0
_KEPT = 64
SOLVES_PER_TABLE = 2

Key = tuple[str, int]
# A policy, the reason why there can be none, or None for a game that has only been found to look small enough.
Verdict = Policy | str | None


class Solutions:
    """For any number of threads."""

    def __init__(self, store: Store | None) -> None:
        self._analyses = AnalysisStore(store.database) if store else None
        # Somebody is waiting for a sample, and it is short. So it neither yields nor queues behind a solution.
        self._samplers = ServicePool(2)
        self._solvers = ServicePool(SOLVES_PER_TABLE + 1, niceness=10)
        self._lock = threading.Lock()
        self._verdicts: OrderedDict[Key, Verdict] = OrderedDict()
        self._runs: dict[Key, Future[Verdict]] = {}

    def check(self, spec: GameSpec, players: int) -> None:
        """Judges by a sample, so `policy` may still refuse a game that passes. After that, so does this."""
        key = _key(spec, players)
        if not self._load_stored(key):
            try:
                found = self._samplers.call(
                    f"{_CALLS}:sample", spec.source, players, _SAMPLING_SECONDS, seconds=2 * _SAMPLING_SECONDS
                )
            except GameError as error:
                raise ArenaError("invalid_arguments", _faulty(error)) from None
            except ServiceError as error:
                if not error.timed_out:
                    raise _interrupted(error) from None
                found = {"out_of_time": True}
            if "out_of_time" not in found:
                self._keep(key, found.get("refusal"))
        if isinstance(verdict := self._verdicts.get(key), str):
            raise ArenaError("invalid_arguments", verdict)

    def policy(self, spec: GameSpec, players: int) -> Policy:
        """Blocks for up to ten minutes of work. A game that is refused gives `invalid_arguments`."""
        key = _key(spec, players)
        self._load_stored(key)
        with self._lock:
            verdict = self._verdicts.get(key)
            ours = verdict is None and key not in self._runs
            run = self._runs.setdefault(key, Future()) if verdict is None else None
        if run and ours:
            try:
                run.set_result(self._solve(key, spec))
            except BaseException as error:
                run.set_exception(error)
            finally:
                del self._runs[key]
        verdict = run.result() if run else verdict
        if not isinstance(verdict, Policy):
            raise ArenaError("invalid_arguments", str(verdict))
        return verdict

    def is_settled(self, spec: GameSpec, players: int) -> bool:
        """Whether `policy` would answer without solving."""
        key = _key(spec, players)
        return self._load_stored(key) and self._verdicts.get(key) is not None

    def close(self) -> None:
        self._samplers.close()
        self._solvers.close()

    def _solve(self, key: Key, spec: GameSpec) -> Verdict:
        limits = (WALKING_SECONDS, SOLVING_SECONDS)
        try:
            found = self._solvers.call(f"{_CALLS}:find_policy", spec.source, key[1], *limits, seconds=sum(limits) + 30)
        except GameError as error:
            return self._keep(key, _faulty(error))
        except ServiceError as error:
            if not error.timed_out:
                raise _interrupted(error) from None
            found = {"out_of_time": f"This game could not be solved within {sum(limits):g} s."}
        if "out_of_time" in found:
            return self._keep(key, found["out_of_time"])  # Not stored, since a busy machine may be the cause.
        if self._analyses:
            with suppress(ArenaError):
                self._analyses.put(*key, _KIND, _VERSION, found)
        return self._keep(key, _verdict(found))

    def _load_stored(self, key: Key) -> bool:
        """Whether anything is known of this game. What is stored is brought into memory."""
        if key not in self._verdicts and self._analyses and (found := self._analyses.get(*key, _KIND, _VERSION)):
            self._keep(key, _verdict(found))
        return key in self._verdicts

    def _keep(self, key: Key, verdict: Verdict) -> Verdict:
        with self._lock:
            self._verdicts[key] = self._verdicts.pop(key, None) or verdict
            if len(self._verdicts) > _KEPT:
                self._verdicts.popitem(last=False)
        return verdict


def _key(spec: GameSpec, players: int) -> Key:
    if spec.foreign:
        raise ArenaError("invalid_arguments", "Only a game written in JavaScript can be solved for a seat to play.")
    return spec.code_hash, players


def _verdict(found: dict[str, Any]) -> Verdict:
    return found.get("refusal") or Policy.from_document(found["policy"])


def _faulty(error: GameError) -> str:
    return f"This game cannot be solved: {error}."


def _interrupted(error: ServiceError) -> ArenaError:
    return ArenaError("unavailable", f"The solver {error}. Try again.")
