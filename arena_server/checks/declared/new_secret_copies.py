"""Finds the secret fields whose new values are always given away as they arrive, such as drawn cards in a log."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle, islice

from arena_server.checks.declared.flows import Flows, Leak
from arena_server.checks.declared.step_variants import HiddenValues, Outcome, Step, Variation
from arena_server.checks.declared.twins import is_trade
from arena_server.checks.paths import Path
from arena_server.checks.playouts import Playout, Point
from arena_server.engine.games.rules import Task
from arena_server.engine.sandbox.calls import GameError

_PROOF = 60
_FEWEST_TRIALS = 40
_FEWEST_STEPS = 4
_TOLD_PER_COUNTEREXAMPLE = 40
_VISITS_PER_ROW = 300
_DEALS = 40


@dataclass
class _Evidence:
    """The evidence that one row leaks to one seat."""

    told: int = 0
    # Variants in which something else arrived, and the seat's view was the same.
    counterexamples: int = 0
    trials: int = 0
    steps: dict[Point, None] = field(default_factory=dict)
    example: Leak | None = None

    @property
    def refuted(self) -> bool:
        return self.counterexamples * _TOLD_PER_COUNTEREXAMPLE > self.told

    @property
    def proven(self) -> bool:
        enough = self.told >= _PROOF and self.trials >= _FEWEST_TRIALS and len(self.steps) >= _FEWEST_STEPS
        return enough and not self.refuted


class NewSecretTest:
    """The twin test passes a hand once its deal is secret, so what enters it later is tested here, by itself."""

    def __init__(self, flows: Flows, playouts: list[Playout], rng: random.Random) -> None:
        self._flows = flows
        self._rng = rng
        self._records: defaultdict[tuple[Path, int], _Evidence] = defaultdict(_Evidence)
        self._steps: defaultdict[Path, list[Step]] = defaultdict(list)
        deals = [HiddenValues(flows, playout.positions[0].state) for playout in playouts[:_DEALS] if playout.positions]
        # Cards and dice, as against a private note of some public event.
        self._dealt = {value for deal in deals for fields in deal.rows.values() for value in fields.values()}

    def survey(self, step: Step) -> Task[None]:
        for row, fields in step.real.after.rows.items():
            path = next(iter(fields))
            # A card that was shown may fairly go back into a pile that nobody holds.
            is_pile = "*" in row and not self._flows.seeing(path)
            if not (is_pile or self._flows.visibility.is_deducible(path)) and step.real.entered(row):
                self._steps[row].append(step)
                if not all(self._records[row, seat].refuted for seat in self._flows.hidden_from(path)):
                    yield from self._vary_arrival(step, row)

    def trials(self) -> Iterator[Task[None]]:
        """Looks for counterexamples in each row that has so far always been given away."""
        for row, steps in self._steps.items():
            records = [record for (suspect, _), record in self._records.items() if suspect == row]
            for step in islice(cycle(steps), _VISITS_PER_ROW):
                if not any(record.told and not (record.refuted or record.proven) for record in records):
                    break
                yield self._trial(step, row)
            if self.leaks():
                return  # One proven row fails the game.

    def leaks(self) -> list[Leak]:
        return [
            replace(record.example, tries=record.told, arriving=True)
            for record in self._records.values()
            if record.example and record.proven
        ]

    def _trial(self, step: Step, row: Path) -> Task[None]:
        """A value that also depends on an older secret, or on a secret move, is not given away."""
        yield from self._vary_arrival(step, row)
        held = step.real.before.rows
        holders = self._flows.seeing(next(iter(step.real.after.rows[row])))
        own = [path for fields in held.values() for path in fields if self._flows.seeing(path) == holders]
        hidden = [path for fields in held.values() for path in fields]
        for paths in (own, hidden):
            some = self._rng.sample(paths, min(len(paths), self._rng.choice([1, 1, 2, 4])))
            if (variation := step.editing(some)).edits:
                yield from self._compare_views(step, row, variation, counts_as_leak=False)
        if acted := step.acting_otherwise():
            yield from self._compare_views(step, row, acted, counts_as_leak=False)
        for seat in self._flows.visibility.everyone - holders:
            self._records[row, seat].trials += 1

    def _vary_arrival(self, step: Step, row: Path) -> Task[None]:
        if redrawn := step.redrawing():
            yield from self._compare_views(step, row, redrawn, counts_as_leak=True)
        for source in step.sources(row):
            variation = step.editing([source])
            if variation.edits and (yield from self._compare_views(step, row, variation, counts_as_leak=True)):
                return

    def _compare_views(self, step: Step, row: Path, variation: Variation, *, counts_as_leak: bool) -> Task[bool]:
        """False unless the variation made other values arrive."""
        outcome = yield from step.run(variation)
        if outcome is None:
            return False
        real, other = step.real.entered(row), outcome.entered(row)
        if real == other or real.total() != other.total():
            return False
        seats = sorted(variation.unaware & self._flows.hidden_from(next(iter(step.real.after.rows[row]))))
        differences = step.differences(outcome)
        rules = self._flows.fields.rules
        try:
            viewed = yield from rules.with_views(outcome.position, seats)
        except GameError:
            return False
        for seat in seats:
            record = self._records[row, seat]
            views = rules.view(step.real.position, seat), rules.view(viewed, seat)
            visible = [change for change in differences if seat in self._flows.seeing(change.path)]
            secrets = [change for change in differences if self._flows.row_of(change.path) == row]
            if views[0] == views[1]:
                record.counterexamples += 1
            elif counts_as_leak and visible and self._dealt.issuperset(real - other) and not is_trade(secrets, visible):
                record.told += 1
                record.steps[step.point] = None
                values = next(iter(real - other)), next(iter(other - real))
                carriers = tuple(change.path for change in visible[:8])
                leak = Leak("told", seat, _place(step.real, row, values[0]), values, views, step.next, carriers)
                if record.example is None or _plainness(leak) < _plainness(record.example):
                    record.example = leak
        return True


def _place(outcome: Outcome, row: Path, value: object) -> Path:
    return next(path for path, held in reversed(outcome.after.rows[row].items()) if held == value)


def _plainness(leak: Leak) -> tuple[int, int]:
    return len(leak.carriers), leak.point.turn
