"""Finds steps that copy a seat's secret, whole, into a public field while the secret is still in play."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from arena_server.checks.declared.flows import Flows, SecretCopy
from arena_server.checks.declared.step_variants import Outcome, Step, Variation
from arena_server.checks.paths import Path, edited, text_of
from arena_server.checks.playouts import playable
from arena_server.engine.games.rules import Task
from arena_server.engine.sandbox.calls import GameError

_ROWS_PER_STEP = 4
_FIELDS = 8
_SAMPLES = 24
# With two values, any hit or miss would count as a copy.
_FEWEST_VALUES = 3
_TURNS_AHEAD = 24


class KeptSecretTest:
    """A rule of the game may ask for such a copy, so it is a warning and not a leak."""

    def __init__(self, flows: Flows, rng: random.Random) -> None:
        self._flows = flows
        self._rules = flows.fields.rules
        self._rng = rng

    def survey(self, step: Step) -> Task[None]:
        held = step.real.after.rows
        rows = [row for row, fields in held.items() if self._is_private(next(iter(fields)))]
        self._rng.shuffle(rows)
        rows.sort(key=lambda row: held[row] == step.real.before.rows.get(row))
        for row in rows[:_ROWS_PER_STEP]:
            if not self._flows.copies:
                yield from self._try_kept(step, row)
            if not self._flows.copies and step.real.entered(row):
                yield from self._try_arrived(step, row)

    def _is_private(self, path: Path) -> bool:
        return bool(self._flows.seeing(path)) and not self._flows.visibility.is_deducible(path)

    def _try_kept(self, step: Step, row: Path) -> Task[None]:
        """All that the row held and still holds. One card of several, or one square of a grid, is a plain reveal."""
        after = step.real.after.bag(row)
        kept = [path for path, value in step.real.before.rows.get(row, {}).items() if value in after]
        for path in self._rng.sample(kept, min(len(kept), _FIELDS)):
            if not (yield from self._shows(step, row, step.editing([path]))):
                return
        if kept:
            yield from self._confirm(step, row, lambda: step.editing(self._rng.sample(kept, min(len(kept), 2))), kept)

    def _try_arrived(self, step: Step, row: Path) -> Task[None]:
        """A card on its way from another hidden field."""
        for source in step.sources(row)[:1]:
            if step.real.before.rows[self._flows.row_of(source)][source] not in step.real.entered(row):
                return
            for vary in (partial(step.editing, [source]), step.redrawing):
                if (yield from self._shows(step, row, vary())):
                    return (yield from self._confirm(step, row, vary, ()))

    def _shows(self, step: Step, row: Path, variation: Variation | None) -> Task[bool]:
        outcome = yield from self._other_secret(step, row, variation)
        return outcome is not None and bool(self._public(step, outcome))

    def _other_secret(self, step: Step, row: Path, variation: Variation | None) -> Task[Outcome | None]:
        if variation is None or not (variation.edits or variation.forced):
            return None
        outcome = yield from step.run(variation)
        if outcome is None:
            return None
        real, other = step.real.after.bag(row), outcome.after.bag(row)
        return outcome if real != other and real.total() == other.total() else None

    def _public(self, step: Step, outcome: Outcome) -> dict[Path, str]:
        """How the public fields differ from those of the real step."""
        differences = step.differences(outcome)
        return {
            change.path: text_of(change.after) for change in differences if not self._flows.hidden_from(change.path)
        }

    def _confirm(self, step: Step, row: Path, vary: Callable[[], Variation | None], kept: Sequence[Path]) -> Task[None]:
        """The secret is wholly given away if no two of its values leave the public fields the same."""
        secrets = {"": step.real.after.bag(row)}
        outcomes: list[Outcome] = []
        for _ in range(_SAMPLES):
            if outcome := (yield from self._other_secret(step, row, vary())):
                shown, bag = self._public(step, outcome), outcome.after.bag(row)
                if secrets.setdefault(repr(shown) if shown else "", bag) != bag:
                    return
                outcomes.append(outcome)
        if len({frozenset(bag.items()) for bag in secrets.values()}) < _FEWEST_VALUES:
            return
        plainest = min(outcomes, key=lambda outcome: len(self._public(step, outcome)))
        carriers = tuple(self._public(step, plainest))
        path = next(iter(step.real.after.rows[row]))
        seats = yield from self._seats_shown(step, plainest, path)
        for outcome in outcomes[:_FEWEST_VALUES] if seats else ():
            if (yield from self._still_matters(step, outcome, row)):
                self._flows.copies.append(SecretCopy(seats[0], path, carriers, step.next, arriving=not kept))
                for seat in seats:
                    self._flows.add_reveal(path, seat, map(self._flows.name, carriers))
                return

    def _seats_shown(self, step: Step, outcome: Outcome, path: Path) -> Task[list[int]]:
        seats = sorted(self._flows.hidden_from(path))
        try:
            position = yield from self._rules.with_views(outcome.position, seats)
        except GameError:
            return []
        return [seat for seat in seats if position.observations[seat] != step.real.position.observations[seat]]

    def _still_matters(self, step: Step, outcome: Outcome, row: Path) -> Task[bool]:
        """With the other secret in the real game, later play differs. After a showdown it does not."""
        playout, real = step.next.playout, step.real.position
        fields = step.real.after.rows[row]
        edits = {path: value for path, value in outcome.after.rows[row].items() if path in fields}
        position = replace(real, state=edited(real.state, edits))
        try:
            for turn in range(real.turn, min(real.turn + _TURNS_AHEAD, len(playout.positions) - 1)):
                position = yield from self._rules.with_views(position, [])
                if playable(position) != playable(playout.positions[turn]):
                    return True
                position = yield from self._rules.step(position, playout.moves[turn], playout.seed)
                real = playout.positions[turn + 1]
                if (position.rewards, position.terminal) != (real.rewards, real.terminal):
                    return True
                if position.terminal or position.state == real.state:
                    return False
        except GameError:
            return False
        return False
