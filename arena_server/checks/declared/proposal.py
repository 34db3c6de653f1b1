"""Proposes `visibility` for a game that has none, from what each seat was measured to see."""

import json
import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from arena_server.checks.declared.declared_paths import pattern_of
from arena_server.checks.declared.flows import Flows
from arena_server.checks.declared.perturb import Perturbation
from arena_server.checks.declared.verdict import USE_REVEALED, look_for_leaks
from arena_server.checks.declared.visibility import Visibility
from arena_server.checks.findings import Finding
from arena_server.checks.formatting import clip
from arena_server.checks.paths import Path
from arena_server.checks.playouts import Playout, Point
from arena_server.checks.runner import Runner
from arena_server.engine.meta import Audience

Pattern = tuple[str, ...]
Audiences = dict[Pattern, Audience]

_ROUNDS = 4
_PROPOSAL_CHARS = 2500


class SeatCountSample(NamedTuple):
    """The play at one seat count."""

    flows: Flows
    playouts: list[Playout]
    rng: random.Random


def propose(runner: Runner, samples: Sequence[SeatCountSample], budget: float) -> Finding:
    """Measures, then tests the proposal as V5 would and amends it until it passes."""
    for sample in samples:
        Perturbation(sample.flows, sample.rng).measure_undeclared(runner, 0.3 * budget / len(samples))
    deducible = samples[0].flows.fields.rules.meta.deducible
    for _ in range(_ROUNDS):
        rules = _rules(samples)
        amended = paths_fall_short = False
        for flows, playouts, rng in samples:
            trial = Flows(flows.fields, Visibility(rules, deducible, flows.visibility.players))
            paths_fall_short |= bool(look_for_leaks(runner, trial, playouts, rng, 0.5 * budget / len(samples)))
            for leak in (leak for leak in trial.leaks if leak.kind == "read"):
                amended |= _mark_seen(flows, leak.path, leak.seat)
        if not amended:
            break
    rules = _rules(samples)
    text = "has no visibility, so no seat's view can be checked"
    repair = f"Add this to meta: visibility: {clip(json.dumps(rules), _PROPOSAL_CHARS)}"
    if paths_fall_short:
        repair = f"The game has secrets, so {USE_REVEALED}."
    elif rules != {"*": "everyone"}:
        text += (
            f". The game has secrets, so the surest way is to {USE_REVEALED}. The paths below are another way. "
            "They say what each seat sees now: read them, since a leak would be in them too"
        )
    first = next((Point(playout, 0) for playout in samples[0].playouts if playout.positions), None)
    return Finding("V5", "fail", text, repair, "meta", point=first)


def _mark_seen(flows: Flows, path: Path, seat: int) -> bool:
    rows = [row for row in flows.rows if row[: len(path)] == flows.row_of(path)]
    news = any(not flows.cells[row, seat].seen for row in rows)
    for row in rows:
        flows.cells[row, seat].seen = True
    return news


def _rules(samples: Sequence[SeatCountSample]) -> dict[str, Audience]:
    """The largest seat count gives the outline, since with two seats "others" looks like "the next seat"."""
    largest = max((sample.flows for sample in samples), key=lambda flows: flows.visibility.players)
    everyone = largest.visibility.everyone
    seen_by: dict[Pattern, frozenset[int]] = {}
    for flows, _, _ in samples:
        for row, paths in flows.rows.items():
            seats = frozenset(seat for seat in flows.visibility.everyone if flows.cells[row, seat].seen)
            if any(map(flows.fields.varies, paths)) and (
                seats or row in flows.fields.values or "*" in row or row not in flows.fields.maps
            ):
                seats = everyone if seats == flows.visibility.everyone and len(seats) > 1 else seats
                seen_by[pattern_of(row)] = seen_by.get(pattern_of(row), frozenset()) | seats
    rules = _describe(seen_by, everyone)
    if not seen_by or rules == {(): "everyone"}:
        return {"*": "everyone"}
    return {".".join(pattern) or "*": audience for pattern, audience in rules.items()}


def _audience(seats: frozenset[int], everyone: frozenset[int], owner: int | None) -> Audience:
    named: dict[frozenset[int], Audience] = {}
    if owner is not None:
        named = {everyone - {owner}: "others", frozenset([owner]): "owner"}
    return {**named, frozenset(): "nobody", everyone: "everyone"}.get(seats, sorted(seats))


def _describe(
    seen_by: Mapping[Pattern, frozenset[int]], everyone: frozenset[int], owner: int | None = None
) -> Audiences:
    """The fewest rules, relative to one field, that give each field below it its seats."""
    # Only one seat's entry may have varied in play: that of the seat which chooses first.
    by_owner = owner is None and all(pattern[:1] == tuple(map(str, seats)) != () for pattern, seats in seen_by.items())
    if len(set(seen_by.values())) == 1 and not (by_owner and len(everyone) > 1):
        return {(): _audience(next(iter(seen_by.values())), everyone, owner)}
    children: dict[str, dict[Pattern, frozenset[int]]] = {}
    for pattern, seats in seen_by.items():
        if pattern:
            children.setdefault(pattern[0], {})[pattern[1:]] = seats
    rules: Audiences = {(): _audience(seen_by[()], everyone, owner)} if () in seen_by else {}
    if owner is None and children and children.keys() <= {str(seat) for seat in everyone}:
        by_seat = [_describe(below, everyone, int(key)) for key, below in children.items()]
        if all(described == by_seat[0] for described in by_seat):
            return rules | {("$seat", *pattern): audience for pattern, audience in by_seat[0].items()}
    for key, below in children.items():
        rules |= {(key, *pattern): audience for pattern, audience in _describe(below, everyone, owner).items()}
    return rules
