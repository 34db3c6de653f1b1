"""Plays the game many times, in styles that reach what uniform play seldom does, and records what breaks."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from arena_server import limits
from arena_server.checks.faults import check_of
from arena_server.checks.playouts import Playout, Point, playable, sampled_move
from arena_server.checks.runner import LIMIT_FAULTS, Runner
from arena_server.engine import seeds
from arena_server.engine.choices import action_of
from arena_server.engine.games.rules import Rules, Task
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Move, Position, choices_of, move_of

Style = Callable[[list[str]], str]

_FEWEST_NATURAL = 3
_NATURAL_TO_JUDGE = 25
_STYLED_TURNS = 300
_OPENING_TURNS = 3
_RETRIES_TO_GO_ON = 3
_KEPT_CHARS_PER_PLAYOUT = 6 * limits.MIB
_ACTIONS_PER_STATE = 24
_FAULTS_ENOUGH = 200


class Exploration:
    """All the play at one seat count."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        # Fixed seeds, so that an edit which does not change how the game plays cannot change a verdict.
        self.rng = random.Random(f"0/{rules.players}")
        self._seeds = (seeds.chosen_seed(f"0/{rules.players}/{number}") for number in count())
        self.playouts: list[Playout] = []
        # The earliest occurrence of each distinct state: of a game in progress, and of one that is over.
        self.states: dict[str, Point] = {}
        self.endings: dict[str, Point] = {}
        # For each check, the fault that takes the fewest moves to reach.
        self.faults: dict[str, tuple[GameError, Point]] = {}
        # Uniformly random playouts, which alone decide whether the game ends.
        self.ended = 0
        self.overlong: list[Point] = []
        self.steps = 0
        self.longest = 0
        self.exhausted = False
        self.hit_limit = False
        self._fault_count = 0
        self._last_new_state = 0
        self._tried: Counter[str] = Counter()

    def play_once(self, runner: Runner) -> None:
        runner.run([self._natural()])

    def play(self, runner: Runner, budget: float, patience: int) -> None:
        start = runner.work
        if not runner.run(self._while_new(self._natural, patience // 3), 0.35 * budget, at_least=_FEWEST_NATURAL):
            return
        # Whether most playouts end must not be settled by the luck of three.
        while self.overlong and self.ended and self.ended + len(self.overlong) < _NATURAL_TO_JUDGE:
            if not (self._worth_going_on and runner.run([self._natural()])):
                return
        turns = min(self.rules.meta.max_steps, _STYLED_TURNS, 20 + 4 * self.longest)
        if not runner.run(self._while_new(lambda: self._play(self._style(), turns), patience), 0.45 * budget):
            return
        # Long games afford few whole playouts, and a rare deal needs many deals.
        openings = self._while_new(
            lambda: self._play(self.rng.choice, self.rng.randrange(min(turns, _OPENING_TURNS))), patience
        )
        runner.run(openings, max(0.15 * budget, budget - (runner.work - start)))

    def try_other_actions(self, runner: Runner, points: Sequence[Point], budget: float) -> None:
        runner.run((self._fan_out(point) for point in points if self._worth_going_on), budget)

    @property
    def _worth_going_on(self) -> bool:
        return self._fault_count < _FAULTS_ENOUGH and not self.hit_limit

    def _while_new(self, make: Callable[[], Task[None]], patience: int) -> Iterator[Task[None]]:
        while self._worth_going_on:
            self.exhausted = len(self.playouts) - self._last_new_state > patience
            if self.exhausted:
                return
            yield make()

    def _natural(self) -> Task[None]:
        return self._play(None)

    def _style(self) -> Style:
        rng = self.rng
        weights: dict[str, float] = {}

        def weighted(legal: list[str]) -> str:
            """Each kind of action keeps one random weight for a whole playout."""
            few = rng.sample(legal, min(len(legal), 12))
            return rng.choices(few, [weights.setdefault(action[:3], 0.001 + rng.random() ** 4) for action in few])[0]

        def least_tried(legal: list[str]) -> str:
            return min(rng.sample(legal, min(len(legal), 12)), key=self._tried.__getitem__)

        def early(legal: list[str]) -> str:
            return legal[min(len(legal) - 1, int(rng.expovariate(1.2)))]

        def late(legal: list[str]) -> str:
            return early(legal[::-1])

        styles: list[Style] = [weighted, weighted, least_tried, early, late, rng.choice]
        return rng.choice(styles)

    def _play(self, style: Style | None, turns: int | None = None) -> Task[None]:
        playout = Playout(next(self._seeds), self.rules.players, natural=style is None)
        self.playouts.append(playout)
        rng = self.rng if style else random.Random(playout.seed)
        retries = _RETRIES_TO_GO_ON if style and self.rng.random() < 0.6 else 0
        kept = 0
        try:
            position = yield from self.rules.start(playout.seed)
            while True:
                self.rules.check_listed(position)
                kept += len(position.state) + sum(map(len, position.observations))
                if kept < _KEPT_CHARS_PER_PLAYOUT:
                    self._keep(playout, position)
                if position.over or position.turn == turns:
                    break
                position = yield from self._next(playout, position, style or rng.choice, rng, retries)
        except GameError as error:
            self._record(error, playout)
            return
        if playout.natural and position.terminal:
            self.ended += 1
            self.longest = max(self.longest, position.turn)
        elif playout.natural:
            self.overlong.append(Point(playout, position.turn))

    def _next(
        self, playout: Playout, position: Position, choose: Style, rng: random.Random, retries: int
    ) -> Task[Position]:
        """With `retries`, a move that ends the game is taken back for another, to reach the late phases."""
        while True:
            playout.moves.append(sampled_move(self.rules.meta, position, choose, rng))
            self._tried.update(action_of(choice) for choice in choices_of(playout.moves[-1], position) if choice)
            following = yield from self.rules.step(position, playout.moves[-1], playout.seed)
            self.steps += 1
            if not (following.terminal and retries):
                return (yield from self.rules.with_views(following))
            playout.moves.pop()
            choose, retries = self.rng.choice, retries - 1

    def _keep(self, playout: Playout, position: Position) -> None:
        playout.positions.append(position)
        known = self.endings if position.terminal else self.states
        first = known.get(position.state)
        if first is None:
            self._last_new_state = len(self.playouts)
        if first is None or position.turn < first.turn:
            known[position.state] = Point(playout, position.turn)

    def _fan_out(self, point: Point) -> Task[None]:
        position, base = point.position, point.playout
        if position.truncated:
            return
        options = [(seat, choice) for seat, own in enumerate(playable(position)) for choice in own]
        self.rng.shuffle(options)
        for seat, choice in sorted(options, key=lambda option: self._tried[action_of(option[1])])[:_ACTIONS_PER_STATE]:
            choices = choices_of(sampled_move(self.rules.meta, position, self.rng.choice, self.rng), position)
            choices[seat] = choice
            move: Move = move_of(self.rules.meta, choices)
            self._tried[action_of(choice)] += 1
            self.steps += 1
            try:
                following = yield from self.rules.step(position, move, base.seed)
                if following.state not in (self.endings if following.terminal else self.states):
                    self.rules.check_listed((yield from self.rules.with_views(following)))
            except GameError as error:
                self._record(error, Playout(base.seed, base.players, moves=[*base.moves[: position.turn], move]))
                return

    def _record(self, error: GameError, playout: Playout) -> None:
        playout.fault = error.with_traceback(None)
        self._fault_count += 1
        self.hit_limit |= error.kind in LIMIT_FAULTS
        check, turn = check_of(error), len(playout.moves)
        if check not in self.faults or turn < self.faults[check][1].turn:
            self.faults[check] = error, Point(playout, turn)
