"""Replays a playout with one draw or one action changed, and says how the two differ at each turn."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

import orjson

from arena_server.checks.paths import Change, changes
from arena_server.checks.playouts import Playout, Point, playable
from arena_server.engine.choices import Choice
from arena_server.engine.games.rules import Rules, Task
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Move, Position, choices_of, move_of

_MOST_CHANGES = 2000


class Site(NamedTuple):
    """What a twin changes in making the state of `turn`: draw number `place`, or the action of seat `place`."""

    turn: int
    kind: Literal["draw", "action"]
    place: int


@dataclass(frozen=True)
class Pair:
    """The real playout and its twin at one turn."""

    point: Point
    twin: Position
    changes: list[Change]
    # The seats whose own action differed in the last step.
    acted: frozenset[int]
    # Some action had to be replaced since the site, so more than one thing was changed.
    diverged: bool
    # What was played at the site instead, if that is an action.
    action: Choice | None


def sites_at(playout: Playout, turn: int) -> list[Site]:
    if turn >= len(playout.positions) or playout.positions[turn].terminal:
        return []
    draws = [Site(turn, "draw", place) for place, (span, _) in enumerate(playout.positions[turn].draws) if span > 1]
    by_seat = playable(playout.positions[turn - 1]) if turn else []
    return draws + [Site(turn, "action", seat) for seat, legal in enumerate(by_seat) if len(legal) > 1]


def replay(
    rules: Rules, playout: Playout, site: Site, last_turn: int, rng: random.Random, compare: Callable[[Pair], bool]
) -> Task[None]:
    """Calls `compare` at each turn while both games are in progress and differ, until it returns False."""
    acted = frozenset([site.place] if site.kind == "action" else [])
    diverged = False
    action = _other_action(rules, playout, site, rng) if site.kind == "action" else None
    try:
        twin = yield from _branch(rules, playout, site, action, rng)
        while not twin.terminal:
            point = Point(playout, twin.turn)
            real = point.position
            found = list(islice(changes(orjson.loads(real.state), orjson.loads(twin.state)), _MOST_CHANGES))
            if not (0 < len(found) < _MOST_CHANGES and compare(Pair(point, twin, found, acted, diverged, action))):
                return
            if twin.turn >= last_turn or not point.has_next or twin.movers != real.movers:
                return
            move, acted = _follow(rules, playout.moves[twin.turn], real, twin, rng)
            diverged |= bool(acted)
            twin = yield from rules.advance(twin, move, playout.seed)
    except GameError:
        return  # A forced draw has no seed that would reproduce the fault, so finding it is left to plain play.


def _other_action(rules: Rules, playout: Playout, site: Site, rng: random.Random) -> Choice:
    before = playout.positions[site.turn - 1]
    played = choices_of(playout.moves[site.turn - 1], before)[site.place]
    return rng.choice([action for action in playable(before)[site.place] if action != played])


def _branch(rules: Rules, playout: Playout, site: Site, action: Choice | None, rng: random.Random) -> Task[Position]:
    forced: list[int | None] = []
    if site.kind == "draw":
        span, value = playout.positions[site.turn].draws[site.place]
        forced = [*[None] * site.place, (value + rng.randrange(1, span)) % span]
    if site.turn == 0:
        return (yield from rules.start(playout.seed, forced))
    before = playout.positions[site.turn - 1]
    choices = choices_of(playout.moves[site.turn - 1], before)
    if site.kind == "action":
        choices[site.place] = action
    return (yield from rules.advance(before, move_of(rules.meta, choices), playout.seed, forced))


def _follow(
    rules: Rules, move: Move, real: Position, twin: Position, rng: random.Random
) -> tuple[Move, frozenset[int]]:
    """The real move if it is legal. If it names a card that the twin lacks, the card that took its place."""
    choices, before, now = choices_of(move, real), playable(real), playable(twin)
    replaced = frozenset(seat for seat in twin.movers if choices[seat] not in now[seat])
    for seat in sorted(replaced):
        offered = set(before[seat])
        choices[seat] = rng.choice([action for action in now[seat] if action not in offered] or now[seat])
    return move_of(rules.meta, choices), replaced
