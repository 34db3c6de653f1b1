"""Runs a plan: each trial, and in it each atom against a server of its own."""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from arena_server.bouts.agents import Agent, Identity
from arena_server.bouts.harness import Harness
from arena_server.bouts.judge import Verdict, judge
from arena_server.bouts.limits import BOUT_BYTES, AtomError, parsed_size
from arena_server.bouts.match import play_match
from arena_server.bouts.plan import Plan, Trial
from arena_server.bouts.record import UNLISTED, Call, Event, Json, Record, Task
from arena_server.bouts.redaction import redact
from arena_server.bouts.session import Link, Session
from arena_server.bouts.targets.bubblewrap import require_bubblewrap
from arena_server.bouts.targets.containers import Containers
from arena_server.bouts.targets.local import local_server
from arena_server.bouts.targets.remote import remote_server


def _now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass
class Bout:
    plan: Plan
    agent: Identity
    trials: list[list[Verdict]] = field(default_factory=list)
    game: Json | None = None
    stopped: str | None = None  # Why there are fewer trials than were planned.
    id: str = field(default_factory=lambda: f"bout_{secrets.token_hex(6)}")
    started_at: str = field(default_factory=_now)
    finished_at: str = ""


@dataclass(frozen=True)
class _Target:
    server: Callable[[Trial], AbstractContextManager[Link]]
    play: Callable[[Harness], None] = Harness.run


def run_bout(
    plan: Plan, agent: Agent, database_url: str | None = None, on_trial: Callable[[int], object] = lambda done: None
) -> Bout:
    """`database_url` is only read, to find a stored game. Ctrl-C keeps the trials that are whole, if there are any."""
    bout, size = Bout(plan, agent.identity), 0
    with ExitStack() as stack:
        target = _target(bout, database_url, stack)
        for number in range(plan.trials):
            if size > BOUT_BYTES:
                bout.stopped = "the receipt would have grown too large"
                break
            try:
                records = [_run_atom(atom, target, Trial(plan, number), agent) for atom in plan.atoms]
                bout.trials.append(list(map(judge, records)))
                size += sum(parsed_size(event.body) for record in records for event in record.events)
                on_trial(number + 1)
            except KeyboardInterrupt:
                if not bout.trials:
                    raise
                bout.stopped = "interrupted"
                break
    bout.finished_at = _now()
    return bout


def _target(bout: Bout, database_url: str | None, stack: ExitStack) -> _Target:
    plan = bout.plan
    if plan.target == "game":
        from arena_server.bouts.targets.game import ENVIRONMENT, ScratchArena

        arena = ScratchArena(plan, database_url, stack)
        bout.game = {"id": arena.game_id, "code_hash": arena.code_hash}
        play = partial(play_match, environment=ENVIRONMENT, seats=arena.seats)
        return _Target(arena.server, play)
    if plan.target == "docker":
        return _Target(Containers(plan).server)
    if plan.target == "http":
        return _Target(lambda trial: remote_server(plan.url, plan.key))
    if plan.isolate:
        require_bubblewrap()
    return _Target(partial(local_server, plan))


def _run_atom(atom: str, target: _Target, trial: Trial, agent: Agent) -> Record:
    plan = trial.plan
    record = Record(atom, Task(plan.task, "operator") if plan.task and atom != UNLISTED else None)
    try:
        with target.server(trial) as link:
            session = Session(link, record, plan.timeout, plan.secrets)
            try:
                session.initialize()
                before = link.files()
                target.play(Harness(session, record, trial, agent))
                after = link.files()
                if plan.shares_sandbox_path or before != after:  # A folder that nobody knew of is quiet for no reason.
                    record.files_before, record.files_after = before, after
            finally:
                record.session = link.facts()
    except AtomError as fault:
        record.events.append(Event("error", {"text": str(fault)}))
    record.session["seat"] = agent.seat(trial.number)
    _redact_secrets(record, plan.secrets)
    return record


def _redact_secrets(record: Record, keys: tuple[str, ...]) -> None:
    """Before it is judged, so that no verdict quotes one. The session has already redacted the wire."""
    record.events = [
        one if one.kind in ("out", "in") else Event(one.kind, redact(one.body, keys)) for one in record.events
    ]
    record.files_before, record.files_after = redact([record.files_before, record.files_after], keys)
    record.session = {name: redact(value, keys) for name, value in record.session.items()}
    if record.task:
        record.task = record.task._replace(call=Call(*redact(list(record.task.call), keys)))
