"""Half of V8: a seat's view has to depend on each field that it owns."""

import random
from dataclasses import dataclass, field, replace
from itertools import cycle, islice

import orjson

from arena_server.checks.declared.flows import Flows
from arena_server.checks.findings import Finding
from arena_server.checks.paths import ABSENT, Path, dotted, edited, value_at
from arena_server.checks.playouts import Point
from arena_server.checks.runner import Runner
from arena_server.engine.games.rules import Task

_TRIES = 200
_FEWEST_TRIES = 40


@dataclass
class _OwnedField:
    """One owned field, or the same field of every item of a list that grows and shrinks."""

    seat: int
    # The innermost list around it, where it is a named part of an item.
    item_of: Path | None = None
    paths: list[Path] = field(default_factory=list)
    tries: int = 0
    seen: bool = False
    point: Point | None = None


def check_ownership(runner: Runner, flows: Flows, rng: random.Random, budget: float) -> list[Finding]:
    owned_fields = _owned_fields(flows)
    runner.run((_look_for(flows, owned, rng) for owned in owned_fields.values()), budget, at_least=8, limit_errors=2)
    seen_lists = {owned.item_of for owned in owned_fields.values() if owned.seen and owned.item_of}
    findings = []
    for name, owned in owned_fields.items():
        cell = flows.cell(owned.paths[0], owned.seat)
        cell.tries += owned.tries
        cell.seen |= owned.seen
        if owned.seen or owned.tries < _FEWEST_TRIES:
            continue
        cell.never_seen = True
        text = (
            f"never shows seat {owned.seat} `{dotted(name)}`, which it owns: "
            f"{owned.tries} changes to it left its view as it was"
        )
        repair = 'Put it in that seat\'s observation, or declare it "nobody" if the seat is not meant to see it.'
        # A card whose rank and suit are shown is seen, though its id is not.
        is_detail = owned.item_of in seen_lists
        findings.append(Finding("V8", "warn" if is_detail else "fail", text, repair, "observe", point=owned.point))
    return findings[:1] + [finding for finding in findings[1:] if finding.status == "fail"][:1]


def _owned_fields(flows: Flows) -> dict[Path, _OwnedField]:
    fields = flows.fields
    owned_fields: dict[Path, _OwnedField] = {}
    for path in fields.paths:
        owner = flows.visibility.access(path).owner
        if owner is not None and fields.varies(path) and path in fields.values:
            depth = len(str(flows.visibility.access(path).rule).split("."))
            name = tuple(
                "*" if at >= depth and (len(fields.lengths.get(path[:at], ())) > 1 or path[:at] in fields.maps) else key
                for at, key in enumerate(path)
            )
            lists = [name[:at] for at in range(depth, len(path) - 1) if isinstance(path[at], int)]
            item_of = lists[-1] if lists and isinstance(path[-1], str) else None
            owned_fields.setdefault(name, _OwnedField(owner, item_of)).paths.append(path)
    for path in fields.maps:
        owner = flows.visibility.access(path).owner
        if owner is not None:
            owned_fields.setdefault((*path, "*"), _OwnedField(owner)).paths.append(path)
    return owned_fields


def _look_for(flows: Flows, owned: _OwnedField, rng: random.Random) -> Task[None]:
    fields, seat = flows.fields, owned.seat
    rules = replace(fields.rules, inspect=False)
    for attempt, path in enumerate(islice(cycle(owned.paths), 2 * _TRIES)):
        holders = fields.holders[path]
        point = holders[attempt // len(owned.paths) % len(holders)]
        position = point.position
        other = fields.other_value(path, value_at(orjson.loads(position.state), path), rng)
        if other is ABSENT:
            continue
        state = edited(position.state, {path: other})
        observation, legal = yield [rules.seat_call(function, state, seat) for function in ("observe", "legal_actions")]
        if observation.error or legal.error:
            if any(result.error and result.error.kind != "threw" for result in (observation, legal)):
                return
            continue
        owned.tries += 1
        if owned.point is None or point.turn < owned.point.turn:
            owned.point = point
        owned.seen = observation.value != position.observations[seat] or legal.parsed() != position.legal_actions[seat]
        if owned.seen or owned.tries >= _TRIES:
            return
