"""Measures which fields of the state each seat's view follows, by giving a field other values that it takes in play."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import orjson

from arena_server.checks.field_values import FieldValues
from arena_server.checks.matrix import build_matrix
from arena_server.checks.paths import ABSENT, Path, edited, value_at
from arena_server.checks.runner import Runner
from arena_server.engine.games.rules import Task
from arena_server.engine.sandbox.calls import GameError

_MOST_TRIES = 80
_FEWEST_TRIES = 6
_LIMIT_ERRORS = 2


class MeasuredMatrix:
    def __init__(self, fields: FieldValues) -> None:
        self._fields = fields
        self._rng = random.Random(0)
        self._row_of = fields.grouping(lambda _path: False)
        self._rows: dict[Path, list[Path]] = {}
        for path in fields.paths:
            self._rows.setdefault(self._row_of(path), []).append(path)
        self._tries: Counter[Path] = Counter()
        self._changes: Counter[tuple[Path, int]] = Counter()

    def measure(self, runner: Runner, budget: float) -> None:
        at_least = _FEWEST_TRIES * min(len(self._rows), 20)
        runner.run(self._all_tries(), budget, at_least=at_least, limit_errors=_LIMIT_ERRORS)

    def _all_tries(self) -> Iterator[Task[None]]:
        varying = {row: list(filter(self._fields.varies, paths)) for row, paths in self._rows.items()}
        return (self._try(row, paths) for _ in range(_MOST_TRIES) for row, paths in varying.items() if paths)

    def _try(self, row: Path, paths: list[Path]) -> Task[None]:
        rules, path = self._fields.rules, self._rng.choice(paths)
        real = self._rng.choice(self._fields.holders[path]).position
        other = self._fields.other_value(path, value_at(orjson.loads(real.state), path), self._rng)
        if other is ABSENT:
            return
        try:
            changed = yield from rules.with_views(replace(real, state=edited(real.state, {path: other})))
        except GameError:  # No play has this state, so the game need not handle it.
            return
        self._tries[row] += 1
        self._changes.update(
            (row, seat) for seat in range(rules.players) if rules.view(changed, seat) != rules.view(real, seat)
        )

    def table(self, leak: tuple[Path, int] | None) -> dict[str, Any]:
        """`leak` is a field and the seat that it leaks to."""
        field, leaked_to = leak or (None, None)
        leaking = None if field is None else self._row_of(field)

        def cell(row: Path, _paths: list[Path], seat: int) -> dict[str, Any]:
            tries, changes = self._tries[row], self._changes[row, seat]
            flag, note = None, None if tries else "It had only one value in play, or could not be changed alone."
            if seat == leaked_to and leaking is not None and row[: len(leaking)] == leaking:
                flag, note = "leak", "The view shows more of it than the seat was told."
            elif 0 < changes < tries:
                flag, note = "reveal", f"Changing it changed the view in {changes} of {tries} tries."
            measured = "seen" if changes or flag else "unseen" if tries else "untested"
            return {"declared": "revealed", "measured": measured, "flag": flag, "note": note}

        return build_matrix(self._fields, self._rows, cell)
