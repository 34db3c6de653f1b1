"""V1 and the warnings of V2: the recorded calls are made again, under other conditions, and must give the same."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import orjson

from arena_server.checks.findings import Finding
from arena_server.checks.formatting import counted
from arena_server.checks.leaks.flows import Flows
from arena_server.checks.paths import changes
from arena_server.checks.playouts import Frame, Moment, Playout, render_call
from arena_server.checks.runner import Runner, Task
from arena_server.engine import seeds
from arena_server.engine.games import javascript
from arena_server.engine.sandbox.calls import Call, GameError, Result

_TURNS_PER_PLAYOUT = 200
_SEED_TRIALS = 12
_WIDE_DRAW = 2**20
# The multipliers and increments of the generators that are most often typed from memory.
_GENERATOR_CONSTANTS = re.compile(r"\b(1664525|1103515245|16807|48271|9301|214013|22695477|69069|0x6d2b79f5)\b", re.I)


class Generator(NamedTuple):
    """A source of chance other than `random`, and a state that came from it."""

    fed_by: str
    moment: Moment
    # False where `seed` only picks something public, such as who starts.
    reaches_secrets: bool = True


def check_replay(runner: Runner, playouts: Sequence[Playout], budget: float) -> Finding:
    """`runner` must be on another process. The calls go in reverse, so that no order is shared either."""
    found: list[Finding] = []
    compared = 0

    def again(moment: Moment) -> Task[None]:
        nonlocal compared
        calls = _calls(moment)
        results = yield calls
        compared += 1
        if function := _first_difference(moment.frame, calls, results):
            text = f"gave another result in a second process, for the same seed and actions, at turn {moment.turn}"
            repair = "Let results depend only on the arguments and random, never on how much stack or memory is free."
            found.append(Finding("V1", "fail", text, repair, function, moment=moment))

    runner.run((again(moment) for playout in playouts for moment in reversed(_moments(playout)) if not found), budget)
    if found:
        return found[0]
    return Finding(
        "V1", "pass", f"A second process gave the same states, views and rewards at {counted(compared, 'turn')}"
    )


def check_variables(runner: Runner, playouts: Sequence[Playout], budget: float) -> list[Finding]:
    """Replays in order, in one instance of the source, as an engine that keeps top-level variables would."""
    found: list[Finding] = []
    start = runner.work

    def replay() -> Task[None]:
        for playout in playouts:
            difference = yield from _replay_shared(playout)
            if difference:
                function, moment = difference
                text = (
                    f"would give another result at turn {moment.turn} if top-level variables lived between calls, "
                    "which they do not"
                )
                repair = "Keep all that changes in the state, and copy a top-level array or object before changing it."
                found.append(Finding("V2", "warn", text, repair, function, moment=moment))
            if found or runner.work - start > budget:
                return

    runner.run([replay()])
    return found


def _replay_shared(playout: Playout) -> Task[tuple[str, Moment] | None]:
    for moment in _moments(playout):
        calls = _calls(moment)
        board = render_call(moment.frame.observations[0])
        *results, first, second = yield [call._replace(shared=True) for call in (*calls, board, board)]
        if function := _first_difference(moment.frame, calls, results):
            return function, moment
        if first.value != second.value:
            return "render", moment
    # A step that threw may only have missed a variable that init had set.
    fault, turn = playout.fault, len(playout.moves)
    if fault and (fault.function, fault.kind) == ("step", "threw") and turn == len(_moments(playout)):
        call = javascript.step_call(playout.frames[-1].state, playout.moves[-1], playout.seed, turn - 1)
        (result,) = yield [call._replace(shared=True)]
        return None if result.error else ("step", Moment(playout, turn))
    return None


def find_generator(
    runner: Runner, flows: Flows, playouts: Sequence[Playout], source: str, budget: float
) -> Generator | None:
    """Gives init another `seed` argument, and leaves the stream behind `random` as it was."""
    found: list[Generator] = []
    trials = (_reseed(flows, playout, found) for playout in playouts[: 4 * _SEED_TRIALS])
    runner.run(trials, budget, at_least=_SEED_TRIALS)
    has_constants = bool(_GENERATOR_CONSTANTS.search(source))
    if found:
        worst = min(found, key=lambda generator: (not generator.reaches_secrets, generator.moment.turn))
        return worst._replace(reaches_secrets=worst.reaches_secrets or has_constants)
    for moment in (moment for playout in playouts[:_SEED_TRIALS] for moment in _moments(playout) if has_constants):
        if any(span >= _WIDE_DRAW for span, _ in moment.frame.draws):
            return Generator("one wide draw from random", moment)
    return None


def _reseed(flows: Flows, playout: Playout, found: list[Generator]) -> Task[None]:
    rules, other = flows.census.rules, seeds.chosen_seed(playout.seed + "/other")
    stored = [str(seeds.init_argument(seed)) for seed in (playout.seed, other)]
    call = javascript.init_call(playout.seed, playout.players)
    with suppress(GameError):
        frame = yield from rules.start_with(
            call._replace(arguments=javascript.init_call(other, playout.players).arguments)
        )
        for moment in _moments(playout):
            real = moment.frame
            if frame.state == real.state:
                return
            # A seed that is only stored, or shown, says nothing of the deal: it is a one-way hash of the real one.
            states = [
                orjson.loads(text.replace(seed, "0"))
                for text, seed in zip((real.state, frame.state), stored, strict=True)
            ]
            changed = [change.path for change in islice(changes(*states), 500)]
            if changed or (real.rewards, real.legal_actions) != (frame.rewards, frame.legal_actions):
                found.append(Generator("its seed argument", moment, any(map(flows.hidden_from, changed))))
                if found[-1].reaches_secrets:
                    return
            if moment.turn == len(playout.moves) or not rules.allows(frame, playout.moves[moment.turn]):
                return
            frame = yield from rules.advance(frame, playout.moves[moment.turn], playout.seed)


def generator_finding(generator: Generator, check: str) -> Finding:
    text = f"feeds {generator.fed_by} to a generator of its own, so its deals can be guessed by trying every value"
    text += " and the game cannot be solved" if check == "V2" else ", and with them every secret"
    repair = (
        "Remove the generator, ignore the seed argument, and draw with random.int, random.choice or random.shuffle."
    )
    return Finding(check, "warn" if check == "V2" else "fail", text, repair, "init", moment=generator.moment)


def _moments(playout: Playout) -> list[Moment]:
    return [Moment(playout, turn) for turn in range(min(len(playout.frames), _TURNS_PER_PLAYOUT))]


def _calls(moment: Moment) -> list[Call]:
    """The calls that made a frame, exactly as a live match makes them."""
    playout, turn, frame = moment.playout, moment.turn, moment.frame
    if turn:
        first = javascript.step_call(playout.frames[turn - 1].state, playout.moves[turn - 1], playout.seed, turn - 1)
    else:
        first = javascript.init_call(playout.seed, playout.players)
    functions = ["observe"] if frame.terminal else ["observe", "legal_actions"]
    return [
        first,
        *(javascript.seat_call(name, frame.state, seat) for name in functions for seat in range(playout.players)),
    ]


def _first_difference(frame: Frame, calls: list[Call], results: list[Result]) -> str | None:
    expected = [[frame.rewards, frame.terminal] if frame.turn else None, *frame.observations, *frame.legal_actions]
    for call, result, value in zip(calls, results, expected, strict=False):
        if result.error or (result.value if call.function == "observe" else result.parsed()) != value:
            return call.function
        if result.state and result.state != frame.state:
            return call.function
    return None
