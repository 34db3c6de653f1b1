"""Compares the effects of the two routes. Their order is left to the invariants, since workers finish in any."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from arena_server.audit.events import EffectSeen
from arena_server.audit.findings import Finding
from arena_server.audit.json_values import same, shown
from arena_server.data.proofs import canonical

Effects = Mapping[int, EffectSeen]  # By place in the run's events.

_ABSENT = object()


def differences(clicks: Effects, tools: Effects) -> Iterator[Finding]:
    only_tools = _unmatched(tools, clicks)
    for place, effect in _unmatched(clicks, tools).items():
        similar = next((other for other, one in only_tools.items() if one.kind == effect.kind), None)
        if similar is None:
            yield _unmatched_finding(place, effect)
            continue
        path, first, second = _first_difference(_compared(effect), _compared(only_tools.pop(similar)))
        message = f'"{effect.kind}" differs in {path}: {first} by clicks, and {second} by tools.'
        yield Finding("parity", None, message, (place, similar))
    for place, effect in only_tools.items():
        yield _unmatched_finding(place, effect)


def _compared(effect: EffectSeen) -> dict[str, Any]:
    return {"details": effect.details, "writes": effect.writes}


def _unmatched(mine: Effects, theirs: Effects) -> dict[int, EffectSeen]:
    def key(effect: EffectSeen) -> bytes:
        return canonical([effect.kind, _compared(effect)])

    spare = Counter(map(key, theirs.values()))
    unmatched = {}
    for place, effect in mine.items():
        spare[name := key(effect)] -= 1
        if spare[name] < 0:
            unmatched[place] = effect
    return unmatched


def _unmatched_finding(place: int, effect: EffectSeen) -> Finding:
    message = f'"{effect.kind}" {shown(effect.details)} happened only by {effect.route}.'
    return Finding("parity", effect.route, message, (place,))


def _first_difference(first: Any, second: Any, path: tuple[str, ...] = ()) -> tuple[str, str, str]:
    if isinstance(first, dict) and isinstance(second, dict):
        for key in sorted(first.keys() | second.keys()):
            if key not in first or key not in second or not same(first[key], second[key]):
                return _first_difference(first.get(key, _ABSENT), second.get(key, _ABSENT), (*path, key))
    ours, theirs = ("nothing" if value is _ABSENT else shown(value, 80) for value in (first, second))
    return ".".join(path).removeprefix("details."), ours, theirs
