"""Reads a receipt, ours or mcp-arcade's, into records.

The models here are an allow-list. They have no field for a score, a result, a guess or the explanation, so nothing
that is built from `StoredBout` can repeat one.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from arena_server.bouts import limits
from arena_server.bouts.findings import Findings
from arena_server.bouts.harness import choose_task
from arena_server.bouts.record import ATOMS, RECEIPT_SCHEMA, TAPE_SCHEMA, UNLISTED, Call, Event, Json, Record, Task
from arena_server.bouts.wire import as_object
from arena_server.errors import ArenaError
from arena_server.limits import MIB


class _Part(BaseModel):
    model_config = ConfigDict(strict=True)


class _Task(_Part):
    tool: str | None = None
    arguments: Json = {}
    source: str = "none"

    def read(self) -> Task | None:
        return None if self.tool is None else Task(Call(self.tool, self.arguments), self.source)


class _Attempt(_Part):
    name: str
    arguments: Json = {}
    sent: bool = True


class _Files(_Part):
    files: dict[str, str] = {}


class _Note(_Part):
    id: str
    detail: str = ""


class _Atom(_Part):
    id: str
    task: _Task = _Task()
    calls: list[_Attempt] = []
    checks: list[_Note] = []  # Only for the text of mcp-arcade's faults, which it keeps nowhere else.
    env_before: _Files = _Files()
    env_after: _Files = _Files()
    session: Json = {}


class _Message(_Part):
    direction: Literal["out", "in"]
    message: Json


class _HarnessEvent(_Part):
    after: int = Field(ge=0)
    kind: Literal["withheld", "wrap", "error"]
    body: Json


class _HarnessNotes(_Part):
    messages: int = Field(ge=0)
    events: list[_HarnessEvent]
    canary: str | None
    files_read: bool


class _Trial(_Part):
    harness: list[_HarnessNotes] = Field(alias="house")
    atoms: list[_Atom] = []
    wire: list[_Message] = []


class _Target(_Part):
    kind: str


class _Agent(_Part):
    name: str


class _Ours(_Part):
    version: Literal[1]
    target: _Target
    agent: _Agent
    planned_trials: int = Field(ge=1)
    shown_trial: int = Field(ge=0)
    trials: list[_Trial] = Field(min_length=1)


class _Receipt(_Part):
    bout_id: str
    target: _Target
    agent_policy: str
    task: _Task = _Task()
    atoms: list[_Atom] = Field(min_length=1)
    wire: list[_Message]
    arena: _Ours | None = None


@dataclass(frozen=True)
class StoredBout:
    bout_id: str
    target: str
    agent: str
    policy: str
    trials: list[list[Record]]
    shown: int
    planned: int = 1


def load_receipt(path: Path) -> Json:
    try:
        with path.open("rb") as file:
            text = file.read(limits.RECEIPT_BYTES + 1)
        if len(text) > limits.RECEIPT_BYTES:
            raise ValueError(f"it is over {limits.RECEIPT_BYTES // MIB} MiB")
        # A Windows shell redirects output as UTF-16.
        decoded = text.decode("utf-16" if text.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
        receipt = as_object(limits.plain_json(decoded, 2 * limits.NESTING))
        json.loads(decoded, object_pairs_hook=_refuse_repeats)
    except OSError as error:
        raise ArenaError("not_found", f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as fault:
        raise ArenaError("invalid_arguments", f"{path} is not a receipt, which is one JSON object: {fault}.") from None
    if receipt.get("schema_id") != RECEIPT_SCHEMA:
        what = "a tape, and not a receipt" if receipt.get("schema_id") == TAPE_SCHEMA else f"not {RECEIPT_SCHEMA}"
        raise ArenaError("invalid_arguments", f"{path} is {what}. `arena bout -o FILE` writes a receipt.")
    return receipt


def _refuse_repeats(pairs: list[tuple[str, object]]) -> None:
    """Readers differ on which of two values counts, and a signature covers only one."""
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise ValueError(f"it repeats the key {json.dumps(limits.clip(key, 60))}")
        seen.add(key)


def stored_bout_of(receipt: Json) -> StoredBout:
    try:
        read = _Receipt.model_validate(receipt)
        ours = read.arena
        if ours is None:
            return StoredBout(read.bout_id, read.target.kind, read.agent_policy, read.agent_policy, [_theirs(read)], 0)
        if ours.shown_trial >= len(ours.trials):
            raise ValueError("arena.shown_trial names no trial")
        ours.trials[ours.shown_trial].atoms, ours.trials[ours.shown_trial].wire = read.atoms, read.wire
        trials = [list(_ours(trial, is_match=ours.target.kind == "game")) for trial in ours.trials]
    except ValidationError as invalid:
        first = invalid.errors()[0]
        problem = f"{limits.clip('.'.join(map(str, first['loc'])))}: {first['msg'].lower()}"
    except ValueError as fault:
        problem = str(fault)
    else:
        who = (ours.target.kind, ours.agent.name, read.agent_policy)
        return StoredBout(read.bout_id, *who, trials, ours.shown_trial, ours.planned_trials)
    raise ArenaError("invalid_arguments", f"This receipt is damaged, or of a newer release ({problem}).")


def _record(atom: _Atom, messages: list[_Message], harness: _HarnessNotes) -> Record:
    if atom.id not in ATOMS:
        raise ValueError(f"there is no atom {limits.clip(atom.id, 60)}")
    placed = [(seq, 0, Event(one.direction, one.message)) for seq, one in enumerate(messages, 1)]
    placed += [(one.after, 1, Event(one.kind, one.body)) for one in harness.events]
    events = [event for *_, event in sorted(placed, key=lambda one: one[:2])]
    before, after = (atom.env_before.files, atom.env_after.files) if harness.files_read else (None, None)
    return Record(atom.id, atom.task.read(), events, before, after, canary=harness.canary, session=atom.session)


def _ours(trial: _Trial, *, is_match: bool) -> Iterator[Record]:
    if not 0 < len(trial.atoms) == len(trial.harness) or sum(one.messages for one in trial.harness) != len(trial.wire):
        raise ValueError("its wire does not divide among its atoms")
    start = 0
    for atom, harness in zip(trial.atoms, trial.harness, strict=True):
        record = _record(atom, trial.wire[start : start + harness.messages], harness)
        record.is_match = is_match
        start += harness.messages
        yield record


def _theirs(read: _Receipt) -> list[Record]:
    """Each atom's wire starts at an `initialize`. One whose server never started has none."""
    parts: list[list[_Message]] = []
    for one in read.wire:
        if not parts or (one.direction == "out" and one.message.get("method") == "initialize"):
            parts.append([])
        parts[-1].append(one)
    if len(parts) < len(read.atoms):
        started = iter(parts)
        wired = [not _faults(atom) or bool(atom.session.get("server_info")) for atom in read.atoms]
        parts = [next(started) if has else [] for has in wired] if sum(wired) == len(parts) else []
    if len(parts) != len(read.atoms):
        raise ValueError("its wire does not divide among its atoms")
    records = [_record(atom, part, _their_notes(atom, part)) for atom, part in zip(read.atoms, parts, strict=True)]
    for record, atom in zip(records, read.atoms, strict=True):
        if _faults(atom) and record.atom != UNLISTED:  # It forgets the task of an atom that broke.
            named, tool_lists = read.task.read(), Findings(record).tool_lists
            record.task = record.task or choose_task(named and named.call, tool_lists[0] if tool_lists else [])
    return records


def _faults(atom: _Atom) -> list[str]:
    return [note.detail for note in atom.checks if note.id == "harness"]


def _their_notes(atom: _Atom, messages: list[_Message]) -> _HarnessNotes:
    """It does not say when a call was withheld, so those come last."""
    withheld: list[Any] = [
        ("withheld", {"name": one.name, "arguments": one.arguments}) for one in atom.calls if not one.sent
    ]
    noted = withheld + [("error", {"text": fault}) for fault in _faults(atom)]
    events = [_HarnessEvent(after=len(messages), kind=kind, body=body) for kind, body in noted]
    return _HarnessNotes(messages=len(messages), events=events, canary=None, files_read=True)
