"""The perturb test: give fields other values that they take in play, and see whose view changes."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from typing import Any, NamedTuple

import orjson

from arena_server.checks.declared.flows import REFUSALS_ENOUGH, Flows, Leak
from arena_server.checks.field_values import is_blank
from arena_server.checks.paths import ABSENT, Path, changes, edited, fields_of, is_leaf, same, value_at
from arena_server.checks.playouts import Point, playable
from arena_server.checks.runner import LIMIT_FAULTS, Runner
from arena_server.engine.games.rules import Task
from arena_server.engine.move_validation import allows
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Position
from arena_server.engine.view import View

Edits = dict[Path, Any]

_TRIES_PER_STATE = 24
_TRIES_PER_ROW = 600
_TRIES_PER_PUBLIC_ROW = 60
_LEAKS_ENOUGH = 12
_LIMIT_ERRORS = 3
_FEWEST_TRIES = 30


class Effect(NamedTuple):
    """The seat's view at `turn`, without the edits and with them."""

    turn: int
    views: tuple[View, View]


class Perturbation:
    def __init__(self, flows: Flows, rng: random.Random) -> None:
        self._flows = flows
        self._fields = flows.fields
        self._rules = flows.fields.rules
        self._rng = rng
        self._leaks_found = 0
        self._judging = True
        # How often edits to each row sent the game into a loop. Each such try costs a second.
        self._loops: Counter[Path] = Counter()
        self._scheduled = cache(lambda path: self._fields.fills_on_schedule(path, flows.visibility.is_public))

    def measure_rows(self, runner: Runner, budget: float) -> None:
        """One row at a time, before every seat: this fills the matrix."""
        runner.run(self._row_tries(), budget, at_least=min(len(self._flows.rows), 40), limit_errors=_LIMIT_ERRORS)

    def measure_undeclared(self, runner: Runner, budget: float) -> None:
        """As `measure_rows`, for a game that declares nothing, so that nothing seen is a leak."""
        self._judging = False
        self.measure_rows(runner, budget)

    def perturb_all_secrets(self, runner: Runner, budget: float) -> None:
        """All of one seat's secrets at once, so that even a state that was met only once is tested in full."""
        seats = sorted({seat for path in self._flows.secrets for seat in self._flows.hidden_from(path)})
        points = islice(cycle(self._fields.points), max(200, _TRIES_PER_STATE * len(self._fields.points)))
        pairs = ((point, seat) for point in (points if seats else ()) for seat in seats)
        before = self._flows.perturbations
        tasks = (self._scramble(point, seat) for point, seat in pairs if self._leaks_found < _LEAKS_ENOUGH)
        finished = runner.run(tasks, budget, at_least=_FEWEST_TRIES, limit_errors=_LIMIT_ERRORS)
        if not finished and self._flows.perturbations - before < _FEWEST_TRIES:
            self._flows.decided = False

    def _row_tries(self) -> Iterator[Task[None]]:
        rows = {row: [path for path in paths if self._fields.varies(path)] for row, paths in self._flows.rows.items()}
        rows = {row: paths for row, paths in rows.items() if paths}
        for attempt in range(min(_TRIES_PER_ROW, 30 + _TRIES_PER_STATE * len(self._fields.points))):
            for row, paths in list(rows.items()):
                settled = all(self._flows.cells[row, seat].seen for seat in range(self._rules.players))
                public = not self._flows.hidden_from(paths[0])
                if settled or self._loops[row] or (public and attempt > _TRIES_PER_PUBLIC_ROW):
                    del rows[row]
                else:
                    yield self._try_row(paths, whole=attempt % 2 == 0)

    def _try_row(self, paths: list[Path], *, whole: bool) -> Task[None]:
        chosen = self._rng.choice(paths)
        point = self._rng.choice(self._fields.holders[chosen])
        state = orjson.loads(point.position.state)
        edits = self._fresh_values(state, paths if whole else [chosen])
        hidden = self._flows.hidden_from(chosen)
        if hidden and self._rng.random() < 0.7:
            edits = self._without_schedule(state, edits)
        # A change of schedule may show a field to those who may see it, but is no leak to the rest.
        fair = len(self._without_schedule(state, edits)) == len(edits) if hidden else True
        seats = [seat for seat in range(self._rules.players) if fair or seat not in hidden]
        judged = hidden if fair and self._judging else frozenset()
        yield from self._test(point, edits, seats, judged, note_reveals=True)

    def _scramble(self, point: Point, seat: int) -> Task[None]:
        state = orjson.loads(point.position.state)
        # A reshuffle makes no impossible card, so it gets a second chance in a row that has looped.
        way = self._rng.choice([self._fresh_values, self._fresh_values, self._borrowed_values, self._reshuffle])
        secrets = [
            path
            for path, value in fields_of(state, len(point.position.state))
            if (is_leaf(value) or path in self._fields.maps)
            and seat not in self._flows.seeing(path)
            and self._loops[self._flows.row_of(path)] <= (way == self._reshuffle)
        ]
        edits = self._without_schedule(state, way(state, secrets))
        # Some games throw on most such states, and the next step needs the move to stay legal: try fewer too.
        while not (yield from self._test(point, edits, [seat], frozenset([seat]))) and len(edits) > 1:
            edits = dict(self._rng.sample(list(edits.items()), max(1, len(edits) // 4)))

    def _fresh_values(self, state: Any, paths: Sequence[Path]) -> Edits:
        edits: Edits = {}
        replaced: Path | None = None
        for path in paths:
            if replaced is not None and path[: len(replaced)] == replaced:
                continue
            current = value_at(state, path)
            other = self._fields.other_value(path, current, self._rng)
            if other is not ABSENT and (is_leaf(current) or len(paths) == 1 or self._rng.random() < 0.5):
                edits[path] = other
                replaced = path
        maps = [path for path, value in edits.items() if not is_leaf(value)]
        return {path: value for path, value in edits.items() if not any(_is_below(path, above) for above in maps)}

    def _borrowed_values(self, state: Any, paths: Sequence[Path]) -> Edits:
        """The secrets of another real state, which agree with each other."""
        donor = self._rng.choice(self._fields.parsed)[1]
        pairs = ((path, value_at(state, path), value_at(donor, path)) for path in paths)
        return {
            path: other
            for path, current, other in pairs
            if other is not ABSENT and is_leaf(current) and is_leaf(other) and not same(current, other)
        }

    def _reshuffle(self, state: Any, paths: Sequence[Path]) -> Edits:
        """The same secrets in other places, so that each card still exists once."""
        places = [path for path in paths if path in self._fields.values and is_leaf(value_at(state, path))]
        self._rng.shuffle(places)
        edits: Edits = {}
        for first, second in zip(places[::2], places[1::2], strict=False):
            one, other = value_at(state, first), value_at(state, second)
            takes_both = other in self._fields.values[first] and one in self._fields.values[second]
            if takes_both and type(one) is type(other) and one != other:
                edits |= {first: other, second: one}
        return edits

    def _without_schedule(self, state: Any, edits: Edits) -> Edits:
        return {
            path: value
            for path, value in edits.items()
            if is_blank(value) == is_blank(value_at(state, path))
            or (self._judging and self._flows.visibility.access(path).rule is None)
            or not self._scheduled(path)
        }

    def _test(
        self, point: Point, edits: Edits, seats: list[int], hidden: frozenset[int], *, note_reveals: bool = False
    ) -> Task[bool]:
        """Records what the edits do to `seats`. False if the game refused them."""
        if not edits or not seats:
            return True
        position = yield from self._look(point, edits, seats)
        if position is None:
            return False
        self._flows.perturbations += 1
        rows = {self._flows.row_of(path) for path in edits}
        unmoved = []
        for seat in seats:
            if (seat in hidden or not self._judging) and self._only_takes_turn(point, position, seat):
                if note_reveals:
                    self._flows.add_reveal(next(iter(edits)), seat, ["when its turn comes"])
                elif len(edits) > 1:
                    return False
                continue
            for row in rows:
                self._flows.cells[row, seat].tries += 1
            if self._rules.view(position, seat) == self._rules.view(point.position, seat):
                unmoved += [seat] if seat in hidden else []
            elif seat in hidden:
                yield from self._minimise(point, edits, seat)
            else:
                self._flows.cell(next(iter(edits)), seat).seen = True
        return (yield from self._test_step(point, position, edits, unmoved, note_reveals=note_reveals))

    def _test_step(
        self, point: Point, position: Position, edits: Edits, seats: list[int], *, note_reveals: bool
    ) -> Task[bool]:
        """Rewards come from step, and so do reveals."""
        if not (seats and point.has_next):
            return True
        real = point.playout.positions[point.turn + 1]
        following = yield from self._step(point, position, edits)
        if following is None:
            return not any(real.rewards)
        for seat in seats:
            if following.rewards[seat] == real.rewards[seat] and not note_reveals:
                continue
            if carriers := self._carriers(real, following, seat):
                if note_reveals:
                    self._flows.add_reveal(next(iter(edits)), seat, carriers)
                elif len(edits) > 1:
                    return False
            elif following.rewards[seat] != real.rewards[seat]:
                yield from self._minimise(point, edits, seat)
        return True

    def _look(self, point: Point, edits: Edits, seats: list[int]) -> Task[Position | None]:
        real = point.position
        try:
            return (yield from self._rules.with_views(replace(real, state=edited(real.state, edits)), seats))
        except GameError as error:
            self._note_refusal(error, edits)
            return None

    def _step(self, point: Point, position: Position, edits: Edits) -> Task[Position | None]:
        move = point.playout.moves[point.turn]
        if position.movers != point.position.movers or not allows(self._rules.meta, playable(position), move):
            return None
        try:
            following = yield from self._rules.step(position, move, point.playout.seed)
        except GameError as error:
            self._note_refusal(error, edits)
            return None
        return None if following.terminal else following

    def _note_refusal(self, error: GameError, edits: Edits) -> None:
        rows = {self._flows.row_of(path) for path in edits}
        looped = error.kind in LIMIT_FAULTS
        self._loops.update(rows if looped else ())
        self._flows.refusals.update(dict.fromkeys(rows, REFUSALS_ENOUGH if looped else 1))

    def _only_takes_turn(self, point: Point, position: Position, seat: int) -> bool:
        """Even with hidden turns, a seat has to learn when its own has come."""
        return self._rules.meta.hidden_turns and bool(position.legal_actions[seat]) != bool(
            point.position.legal_actions[seat]
        )

    def _carriers(self, real: Position, other: Position, seat: int) -> list[str]:
        """The fields that the seat may know and that differ between the two states."""
        found = changes(orjson.loads(real.state), orjson.loads(other.state))
        known = (change for change in found if change.kind == "size" or seat in self._flows.seeing(change.path))
        return [self._flows.name(change.path) for change in islice(known, 8)]

    def _effect(self, point: Point, edits: Edits, seat: int) -> Task[Effect | None]:
        position = yield from self._look(point, edits, [seat])
        if position is None or self._only_takes_turn(point, position, seat):
            return None
        views = self._rules.view(point.position, seat), self._rules.view(position, seat)
        if views[0] != views[1]:
            return Effect(point.turn, views)
        following = (yield from self._step(point, position, edits)) if point.has_next else None
        if following is None:
            return None
        real = point.playout.positions[point.turn + 1]
        if following.rewards[seat] == real.rewards[seat] or self._carriers(real, following, seat):
            return None
        view = self._rules.view(real, seat)
        return Effect(point.turn + 1, (view, view._replace(reward=following.rewards[seat])))

    def _minimise(self, point: Point, edits: Edits, seat: int) -> Task[None]:
        """Drops edits for as long as the view still differs, to name the field that leaks."""
        effect = yield from self._effect(point, edits, seat)
        if effect is None:
            return
        self._leaks_found += len(edits) > 1
        kept = list(edits)
        span = len(kept) // 2
        while span:
            for start in reversed(range(0, len(kept), span)):
                fewer = kept[:start] + kept[start + span :]
                smaller = (
                    (yield from self._effect(point, {path: edits[path] for path in fewer}, seat)) if fewer else None
                )
                if smaller:
                    kept, effect = fewer, smaller
            span = min(span, len(kept)) // 2
        path = kept[0]
        values = value_at(orjson.loads(point.position.state), path), edits[path]
        self._flows.add_leak(Leak("read", seat, path, values, effect.views, Point(point.playout, effect.turn)))


def _is_below(path: Path, above: Path) -> bool:
    return len(path) > len(above) and path[: len(above)] == above
