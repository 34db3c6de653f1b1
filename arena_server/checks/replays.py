"""V1 and the warnings of V2: the recorded calls are made again, under other conditions, and must give the same."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import orjson

from arena_server.checks.findings import Finding
from arena_server.checks.formatting import counted
from arena_server.checks.paths import Path, changes
from arena_server.checks.playouts import Playout, Point, call_to, playable, render_call
from arena_server.checks.runner import Runner
from arena_server.engine import seeds
from arena_server.engine.games.rules import Rules, Task
from arena_server.engine.meta import Meta
from arena_server.engine.move_validation import allows
from arena_server.engine.sandbox.calls import Call, GameError, Result
from arena_server.engine.state import Position

_TURNS_PER_PLAYOUT = 200
_SEED_TRIALS = 12
_WIDE_DRAW = 2**20
# The multipliers and increments of the generators that are most often typed from memory.
_GENERATOR_CONSTANTS = re.compile(r"\b(1664525|1103515245|16807|48271|9301|214013|22695477|69069|0x6d2b79f5)\b", re.I)


class Generator(NamedTuple):
    """A source of chance other than `random`, and a state that came from it."""

    fed_by: str
    point: Point
    # False where `seed` only picks something public, such as who starts.
    reaches_secrets: bool = True


def check_replay(runner: Runner, meta: Meta, playouts: Sequence[Playout], budget: float) -> Finding:
    """`runner` must be on another process. The calls go in reverse, so that no order is shared either."""
    found: list[Finding] = []
    compared = 0

    def again(point: Point) -> Task[None]:
        nonlocal compared
        calls = _calls(meta, point)
        results = yield calls
        compared += 1
        if function := _first_difference(point.position, calls, results):
            text = f"gave another result in a second process, for the same seed and actions, at turn {point.turn}"
            repair = "Let results depend only on the arguments and random, never on how much stack or memory is free."
            found.append(Finding("V1", "fail", text, repair, function, point=point))

    runner.run((again(point) for playout in playouts for point in reversed(_points(playout)) if not found), budget)
    if found:
        return found[0]
    return Finding(
        "V1", "pass", f"A second process gave the same states, views and rewards at {counted(compared, 'turn')}"
    )


def check_variables(runner: Runner, meta: Meta, playouts: Sequence[Playout], budget: float) -> list[Finding]:
    """Replays in order, in one instance of the source, as an engine that keeps top-level variables would."""
    found: list[Finding] = []
    start = runner.work

    def replay() -> Task[None]:
        for playout in playouts:
            difference = yield from _replay_shared(meta, playout)
            if difference:
                function, point = difference
                text = (
                    f"would give another result at turn {point.turn} if top-level variables lived between calls, "
                    "which they do not"
                )
                repair = "Keep all that changes in the state, and copy a top-level array or object before changing it."
                found.append(Finding("V2", "warn", text, repair, function, point=point))
            if found or runner.work - start > budget:
                return

    runner.run([replay()])
    return found


def _replay_shared(meta: Meta, playout: Playout) -> Task[tuple[str, Point] | None]:
    for point in _points(playout):
        calls = _calls(meta, point)
        board = render_call(point.position.observations[0])
        *results, first, second = yield [call._replace(shared=True) for call in (*calls, board, board)]
        if function := _first_difference(point.position, calls, results):
            return function, point
        if first.value != second.value:
            return "render", point
    # A step that threw may only have missed a variable that init had set.
    fault, turn = playout.fault, len(playout.moves)
    if fault and (fault.function, fault.kind) == ("step", "threw") and turn == len(_points(playout)):
        (result,) = yield [call_to(Rules(meta, playout.players), Point(playout, turn))._replace(shared=True)]
        return None if result.error else ("step", Point(playout, turn))
    return None


def find_generator(
    runner: Runner, rules: Rules, playouts: Sequence[Playout], is_secret: Callable[[Path], bool], budget: float
) -> Generator | None:
    """Gives init another `seed` argument, and leaves the stream behind `random` as it was."""
    found: list[Generator] = []
    trials = (_reseed(rules, playout, is_secret, found) for playout in playouts[: 4 * _SEED_TRIALS])
    runner.run(trials, budget, at_least=_SEED_TRIALS)
    has_constants = bool(_GENERATOR_CONSTANTS.search(runner.program.source))
    if found:
        worst = min(found, key=lambda generator: (not generator.reaches_secrets, generator.point.turn))
        return worst._replace(reaches_secrets=worst.reaches_secrets or has_constants)
    for point in (point for playout in playouts[:_SEED_TRIALS] for point in _points(playout) if has_constants):
        if any(span >= _WIDE_DRAW for span, _ in point.position.draws):
            return Generator("one wide draw from random", point)
    return None


def _reseed(rules: Rules, playout: Playout, is_secret: Callable[[Path], bool], found: list[Generator]) -> Task[None]:
    other = seeds.chosen_seed(playout.seed + "/other")
    stored = [str(seeds.init_argument(seed)) for seed in (playout.seed, other)]
    with suppress(GameError):
        position = yield from rules.position_after(
            rules.init_call(playout.seed, argument=seeds.init_argument(other)), 0
        )
        for point in _points(playout):
            real = point.position
            if position.state == real.state:
                return
            # A seed that is only stored, or shown, says nothing of the deal: it is a one-way hash of the real one.
            states = [
                orjson.loads(text.replace(seed, "0"))
                for text, seed in zip((real.state, position.state), stored, strict=True)
            ]
            changed = [change.path for change in islice(changes(*states), 500)]
            if changed or (real.rewards, real.legal_actions) != (position.rewards, position.legal_actions):
                found.append(Generator("its seed argument", point, any(map(is_secret, changed))))
                if found[-1].reaches_secrets:
                    return
            if point.turn == len(playout.moves) or not allows(
                rules.meta, playable(position), playout.moves[point.turn]
            ):
                return
            position = yield from rules.advance(position, playout.moves[point.turn], playout.seed)


def generator_finding(generator: Generator, check: str) -> Finding:
    text = f"feeds {generator.fed_by} to a generator of its own, so its deals can be guessed by trying every value"
    text += " and the game cannot be solved" if check == "V2" else ", and with them every secret"
    repair = (
        "Remove the generator, ignore the seed argument, and draw with random.int, random.choice or random.shuffle."
    )
    return Finding(check, "warn" if check == "V2" else "fail", text, repair, "init", point=generator.point)


def _points(playout: Playout) -> list[Point]:
    return [Point(playout, turn) for turn in range(min(len(playout.positions), _TURNS_PER_PLAYOUT))]


def _calls(meta: Meta, point: Point) -> list[Call]:
    """The calls that made a position, exactly as a live match makes them."""
    rules = Rules(meta, point.playout.players)
    return [call_to(rules, point), *rules.view_calls(point.position, range(rules.players))]


def _first_difference(position: Position, calls: list[Call], results: list[Result]) -> str | None:
    expected = [
        [position.rewards, position.terminal] if position.turn else None,
        *position.observations,
        *position.legal_actions,
    ]
    for call, result, value in zip(calls, results, expected, strict=False):
        if result.error or (result.value if call.function == "observe" else result.parsed()) != value:
            return call.function
        if result.state and result.state != position.state:
            return call.function
    return None
