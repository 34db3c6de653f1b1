"""Orders states so that those of an unusual shape come early."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import orjson

from arena_server.checks.playouts import Point
from arena_server.engine.state import Position

Feature = tuple[str, Any]

_FEW_VALUES = 24
_ITEMS_READ = 8
_KEYS_READ = 32


def by_novelty(points: Sequence[Point], rng: random.Random) -> list[Point]:
    """A random order, weighted by each state's rarest feature."""
    described = [_features(point.position) for point in points]
    counts = Counter(feature for features in described for feature in features)
    spread: defaultdict[str, int] = defaultdict(int)
    for place, _ in counts:
        spread[place] += 1
    # Where nearly every state has a value of its own, a new value says nothing about the phase.
    rarity = {
        feature: times if spread[feature[0]] <= _FEW_VALUES or feature[0] == "turn" else len(points)
        for feature, times in counts.items()
    }
    keys = [rng.expovariate(1) * min(map(rarity.__getitem__, features)) for features in described]
    return [points[place] for place in sorted(range(len(points)), key=keys.__getitem__)]


def _features(position: Position) -> set[Feature]:
    found: set[Feature] = {("turn", position.turn.bit_length() if position.turn > 32 else -position.turn)}
    found.add(("legal", tuple(min(len(legal), 4) for legal in position.legal_actions)))
    found.add(("paid", any(position.rewards)))
    found.add(("drew", bool(position.draws)))
    found.update(("verb", action[:3]) for legal in position.legal_actions for action in legal[:_KEYS_READ])
    _describe(orjson.loads(position.state), "state", found)
    for observation in position.observations:
        _describe(orjson.loads(observation), "view", found)
    return found


def _describe(value: Any, place: str, found: set[Feature]) -> None:
    if isinstance(value, dict):
        found.add((place + "{", tuple(value) if len(value) <= _KEYS_READ else None))
        for key, item in value.items() if len(value) <= _KEYS_READ else ():
            _describe(item, f"{place}.{key}", found)
    elif isinstance(value, list):
        found.add((place + "[", len(value)))
        for item in value[-_ITEMS_READ:] if len(value) <= _ITEMS_READ else value[-1:]:
            _describe(item, place + ".*", found)
    else:
        found.add((place, value))
        found.add((place + ":", type(value)))
