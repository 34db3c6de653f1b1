"""The paths in `meta.visibility` and `meta.deducible`: writing ones that work, and finding ones that match nothing."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple

import orjson

from arena_server.checks.declared.flows import Flows
from arena_server.checks.formatting import quote
from arena_server.checks.paths import Path, fields_of
from arena_server.checks.playouts import Point

_ENDINGS = 40
_DECLARATIONS = re.compile(r"""visibility["']?\s*:\s*\{[^}]*\}|deducible["']?\s*:\s*\[[^\]]*\]""")


class Unmatched(NamedTuple):
    """A declared path that no sampled state has. Unless it is `mistaken`, play may just reach it rarely."""

    words: str
    mistaken: bool


def pattern_of(row: Path) -> tuple[str, ...]:
    """A key that a dotted path cannot spell is matched by `*`."""
    return tuple("*" if not key or key == "$seat" or "." in key or "[" in key else key for key in map(str, row))


def unmatched_paths(samples: Sequence[Flows], endings: Iterable[Point], source: str) -> list[Unmatched]:
    meta = samples[0].fields.rules.meta
    if samples[0].visibility.is_open:
        return []
    met = {path for flows in samples for path in flows.fields.holders}
    for ending in islice(endings, _ENDINGS):
        met.update(path for path, _ in fields_of(orjson.loads(ending.position.state), len(ending.position.state)))
    code = _DECLARATIONS.sub("", source)
    found = []
    for name, declared in (("visibility", list(meta.visibility or ())), ("deducible", meta.deducible)):
        for rule in declared:
            if gap := _first_gap(rule.split("."), met):
                found.append(Unmatched(f"{quote(rule)} in meta.{name}", _is_mistake(*gap, samples[0], code)))
    return found


def _first_gap(segments: list[str], met: set[Path]) -> tuple[str, list[Path]] | None:
    """The first segment that matches nothing, and the fields that are there instead."""
    reached: set[Path] = {()}
    for depth, segment in enumerate(segments, 1):
        present = [path for path in met if len(path) == depth and path[:-1] in reached]
        reached = {
            path
            for path in present
            if segment in ("*", str(path[-1])) or (segment == "$seat" and str(path[-1]).isdigit())
        }
        if not reached:
            return segment, present
    return None


def _is_mistake(segment: str, present: list[Path], flows: Flows, code: str) -> bool:
    if segment == "*" or segment.isdigit():
        return False
    if segment == "$seat":
        return bool(present)
    if present and all(isinstance(path[-1], int) for path in present):
        return True  # A list has no named members.
    unruled = [str(path[-1]) for path in present if flows.visibility.access(path).rule is None]
    named_in_code = re.search(rf"(?<!\w){re.escape(segment)}(?!\w)", code)
    return not named_in_code or bool(get_close_matches(segment, unruled, cutoff=0.85))
