"""V6, V7 and half of V8: renders what the seats observed, and reads the markup."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import Any

import orjson

from arena_server.checks.faults import fault_finding
from arena_server.checks.findings import Finding
from arena_server.checks.formatting import counted, listing, quote
from arena_server.checks.injection_hints import Hints
from arena_server.checks.markup_scan import Scan, scan
from arena_server.checks.paths import Path, dotted, edited, is_leaf, nodes, same
from arena_server.checks.playouts import Point, render_call
from arena_server.checks.runner import Runner
from arena_server.engine.games.rules import Task
from arena_server.engine.state import Board

_KEPT_CHARS = 400_000
_NAMED_KEYS = 16
_TRIES_PER_FIELD = 60
# Scanning a board costs about as much again as making it.
_SCAN_CHARS_PER_UNIT = 400


class Boards:
    def __init__(self, rng: random.Random, hints: Hints) -> None:
        self._rng = rng
        self._hints = hints
        self._found: dict[tuple[str, str], Finding] = {}
        # Observations with the hash of their markup, for V7.
        self._kept: dict[str, int] = {}
        self._kept_chars = 0
        self._first: Point | None = None
        self._markups: set[int] = set()
        self._finished = False
        self.rendered = 0

    def draw(self, runner: Runner, points: Sequence[Point], budget: float) -> None:
        self._finished = runner.run(self._renders(runner, points), budget, at_least=16)

    def _renders(self, runner: Runner, points: Sequence[Point]) -> Iterator[Task[None]]:
        met: set[tuple[str, tuple[str, ...]]] = set()
        for point in points:
            for seat, observation in enumerate(point.position.observations):
                if (key := (observation, tuple(point.position.legal_actions[seat]))) not in met:
                    met.add(key)
                    yield self._render(runner, point, seat)

    def _render(self, runner: Runner, point: Point, seat: int) -> Task[None]:
        observation = point.position.observations[seat]
        (result,) = yield [render_call(observation)]
        if result.error:
            self._add(fault_finding(result.error, point))
            return
        self.rendered += 1
        runner.work += len(result.value) / _SCAN_CHARS_PER_UNIT
        self._markups.add(hash(result.value))
        if self._first is None or point.turn < self._first.turn:
            self._first = point
        if self._kept_chars < _KEPT_CHARS:
            self._kept[observation] = hash(result.value)
            self._kept_chars += len(observation)
        board = Board(**result.parsed())
        self._hints.sample(observation, point.position.legal_actions[seat], board.html)
        for finding in _faults_in(scan(board), point, seat):
            self._add(finding)

    def _add(self, finding: Finding) -> None:
        known = self._found.get((finding.check, finding.status))
        if not (known and known.point and finding.point and known.point.turn <= finding.point.turn):
            self._found[finding.check, finding.status] = finding

    def findings(self, runner: Runner, budget: float) -> list[Finding]:
        found = list(self._found.values())
        if not (self.rendered and self._finished):  # A limit that ended the drawing has failed V6.
            return found
        boards = counted(self.rendered, "board")
        return [
            *found,
            Finding("V6", "pass", f"Each of {boards} kept its markup and had a control for every legal action"),
            self._check_use(runner, budget),
            Finding("V8", "pass", f"No owned field went unseen, and none of {boards} showed a missing value"),
        ]

    def _check_use(self, runner: Runner, budget: float) -> Finding:
        if len(self._kept) == 1:
            return Finding("V7", "pass", "The observation never changed, so the board had nothing to follow")
        if len(self._markups) == 1:
            text = f"returned the same markup for {counted(len(self._kept), 'different observation')}"
            return Finding(
                "V7", "fail", text, "Build the html from the observation's fields.", "render", point=self._first
            )
        unused: list[Path] = []
        fields = _fields(list(self._kept))
        runner.run(
            (self._try_field(name, places, unused) for name, places in fields.items()),
            budget,
            at_least=12,
            limit_errors=2,
        )
        outermost = [
            name for name in fields if name in unused and not any(name[:at] in unused for at in range(len(name)))
        ]
        if not outermost:
            return Finding("V7", "pass", "The markup changes with the observation, and no field of it went unused")
        names = listing([f"`{dotted(name)}`" for name in outermost], 12)
        repair = "Show each on the board, or leave it out of the observation, so that people and agents know the same."
        return Finding(
            "V7", "warn", f"never lets {names} of the observation reach the board", repair, "render", point=self._first
        )

    def _try_field(self, name: Path, places: list[tuple[str, Path, Any]], unused: list[Path]) -> Task[None]:
        for observation, path, value in islice(cycle(places), _TRIES_PER_FIELD):
            others = [other for _, _, other in self._rng.choices(places, k=12) if not same(other, value)]
            other = others[0] if others else _made_up(value)
            if same(other, value):
                continue
            (result,) = yield [render_call(edited(observation, {path: other}))]
            if result.error or hash(result.value) != self._kept[observation]:
                return
        if any(_made_up(value) != value or not same(value, places[0][2]) for _, _, value in places):
            unused.append(name)


def _fields(observations: list[str]) -> dict[Path, list[tuple[str, Path, Any]]]:
    """Each named field, with the places where it occurs. One place for each value comes first."""
    parts = [(text, path, value) for text in observations for path, value in nodes(orjson.loads(text))]
    keys: defaultdict[Path, set[str]] = defaultdict(set)
    for _, path, value in parts:
        if isinstance(value, dict) and path:
            keys[_pattern(path)].update(value)
    tables = {pattern for pattern, names in keys.items() if len(names) > _NAMED_KEYS}
    firsts: defaultdict[Path, dict[bytes, tuple[str, Path, Any]]] = defaultdict(dict)
    repeats: defaultdict[Path, list[tuple[str, Path, Any]]] = defaultdict(list)
    for place in parts:
        _, path, value = place
        if path and isinstance(path[-1], str):
            name = _pattern(path)
            if (
                not any(name[:at] in tables for at in range(len(name)))
                and firsts[name].setdefault(orjson.dumps(value), place) is not place
            ):
                repeats[name].append(place)
    return {
        name: [
            *islice(places.values(), _TRIES_PER_FIELD // 2),
            *repeats[name][:: 1 + len(repeats[name]) // _TRIES_PER_FIELD],
        ]
        for name, places in firsts.items()
    }


def _pattern(path: Path) -> Path:
    return tuple("*" if isinstance(key, int) else key for key in path)


def _made_up(value: Any) -> Any:
    """For a field that never varies."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return value + "?"
    if isinstance(value, list):
        return [_made_up(item) for item in value[:-1]]
    return value + 1 if is_leaf(value) and value is not None else value


def _faults_in(found: Scan, point: Point, seat: int) -> Iterator[Finding]:
    where = f"for seat {seat} at turn {point.turn}"
    missing = [action for action in point.position.legal_actions[seat] if action not in found.controls]
    if found.stripped:
        what, repair, clue = found.stripped
        yield Finding("V6", "fail", f"uses {what}, {where}", repair, "render", point=point, clue=clue)
    elif missing:
        repair = (
            f"Add an element with data-action={quote(missing[0])}, "
            "and put in the observation what render needs to offer it."
        )
        if missing[0] in found.locked:
            repair = "Add an element whose data-pick equals that control's data-after, or remove the data-after."
        text = (
            f"offers no control for the legal {'action' if len(missing) == 1 else 'actions'} "
            f"{listing(list(map(quote, missing)))} {where}"
        )
        yield Finding("V6", "fail", text, repair, "render", point=point)
    if found.missing_value:
        word, context, shown = found.missing_value
        text = f"{'shows' if shown else 'has in its attributes or styles'} `{word}` {where}, in {quote(context, 100)}"
        repair = (
            "Read only fields that observe returns, give those that may be missing a default, "
            "and print an object's fields one by one."
        )
        yield Finding("V8", "fail" if shown else "warn", text, repair, "render", point=point)
