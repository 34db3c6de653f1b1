"""Half of V8: a seat's view has to depend on each field that it owns."""

import random
from dataclasses import dataclass, field, replace
from itertools import cycle, islice

import orjson

from arena_server.checks.findings import Finding
from arena_server.checks.leaks.flows import Flows
from arena_server.checks.paths import ABSENT, Path, dotted, edited, value_at
from arena_server.checks.playouts import Point
from arena_server.checks.runner import Runner
from arena_server.engine.games.rules import Task

_TRIES = 200
_FEWEST_TRIES = 40


@dataclass
class _Holding:
    """One owned field, or the same field of every item of a list that grows and shrinks."""

    seat: int
    # The innermost list around it, where it is a named part of an item.
    item_of: Path | None = None
    paths: list[Path] = field(default_factory=list)
    tries: int = 0
    seen: bool = False
    point: Point | None = None


def check_ownership(runner: Runner, flows: Flows, rng: random.Random, budget: float) -> list[Finding]:
    holdings = _holdings(flows)
    runner.run((_look_for(flows, holding, rng) for holding in holdings.values()), budget, at_least=8, strikes=2)
    seen_lists = {holding.item_of for holding in holdings.values() if holding.seen and holding.item_of}
    findings = []
    for name, holding in holdings.items():
        cell = flows.cell(holding.paths[0], holding.seat)
        cell.tries += holding.tries
        cell.seen |= holding.seen
        if holding.seen or holding.tries < _FEWEST_TRIES:
            continue
        cell.never_seen = True
        text = (
            f"never shows seat {holding.seat} `{dotted(name)}`, which it owns: "
            f"{holding.tries} changes to it left its view as it was"
        )
        repair = 'Put it in that seat\'s observation, or declare it "nobody" if the seat is not meant to see it.'
        # A card whose rank and suit are shown is seen, though its id is not.
        is_detail = holding.item_of in seen_lists
        findings.append(Finding("V8", "warn" if is_detail else "fail", text, repair, "observe", point=holding.point))
    return findings[:1] + [finding for finding in findings[1:] if finding.status == "fail"][:1]


def _holdings(flows: Flows) -> dict[Path, _Holding]:
    census = flows.census
    holdings: dict[Path, _Holding] = {}
    for path in census.fields:
        owner = flows.visibility.access(path).owner
        if owner is not None and census.varies(path) and path in census.values:
            depth = len(str(flows.visibility.access(path).rule).split("."))
            name = tuple(
                "*" if at >= depth and (len(census.lengths.get(path[:at], ())) > 1 or path[:at] in census.maps) else key
                for at, key in enumerate(path)
            )
            lists = [name[:at] for at in range(depth, len(path) - 1) if isinstance(path[at], int)]
            item_of = lists[-1] if lists and isinstance(path[-1], str) else None
            holdings.setdefault(name, _Holding(owner, item_of)).paths.append(path)
    for path in census.maps:
        owner = flows.visibility.access(path).owner
        if owner is not None:
            holdings.setdefault((*path, "*"), _Holding(owner)).paths.append(path)
    return holdings


def _look_for(flows: Flows, holding: _Holding, rng: random.Random) -> Task[None]:
    census, seat = flows.census, holding.seat
    rules = replace(census.rules, inspect=False)
    for attempt, path in enumerate(islice(cycle(holding.paths), 2 * _TRIES)):
        holders = census.holders[path]
        point = holders[attempt // len(holding.paths) % len(holders)]
        position = point.position
        other = census.other_value(path, value_at(orjson.loads(position.state), path), rng)
        if other is ABSENT:
            continue
        state = edited(position.state, {path: other})
        observation, mask = yield [rules.seat_call(function, state, seat) for function in ("observe", "legal_actions")]
        if observation.error or mask.error:
            if any(result.error and result.error.kind != "threw" for result in (observation, mask)):
                return
            continue
        holding.tries += 1
        if holding.point is None or point.turn < holding.point.turn:
            holding.point = point
        holding.seen = observation.value != position.observations[seat] or mask.parsed() != position.legal_actions[seat]
        if holding.seen or holding.tries >= _TRIES:
            return
