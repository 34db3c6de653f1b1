"""Runs the search for leaks and the proof, which are JavaScript and run beside the game, inside its worker."""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import orjson

from arena_server.checks.playouts import Playout
from arena_server.checks.revealed.instrument import PROBE_NAMES, Instrumented
from arena_server.checks.runner import Runner
from arena_server.engine import seeds
from arena_server.engine.games.rules import forced_by_turn
from arena_server.engine.meta import Meta
from arena_server.engine.sandbox.calls import Call
from arena_server.engine.source.purity import views_are_pure

SCRIPTS = [
    Path(__file__).with_name(f"{name}.js")
    for name in ("plays", "steering", "changes", "twins", "tally", "sample", "proof", "routine")
]
# The scripts count work more finely than the other checks do.
UNITS_PER_CALL = 10

_MOST_DEALS = 4000
_WORK_PER_DEAL = 300
_SCOUT_SHARE = 0.2
_WORK_PER_PROVED_STEP = 16
# More than one request takes, so that the step which ended a worker is among them.
_STEPS_SINGLY = 20_000


class StoppedError(Exception):
    """The search could not go on. `playout` ends with the step that was running, if that is known."""

    def __init__(self, reason: str, playout: Playout | None) -> None:
        super().__init__(reason)
        self.playout = playout


def playout_of(play: dict[str, Any]) -> Playout:
    return Playout(play["seed"], play["players"], moves=play["actions"], forced=forced_by_turn(play["draws"]))


class Search:
    def __init__(self, runner: Runner, meta: Meta, seat_counts: Sequence[int]) -> None:
        self._runner = runner
        self._seat_counts = seat_counts
        self._options = {
            "pure": views_are_pure(runner.program.source),
            "simultaneous": meta.simultaneous,
            "hiddenTurns": meta.hidden_turns,
            "maxSteps": meta.max_steps,
            "rngSeed": 0,
        }

    def sample(self, instrumented: Instrumented, work: float, *, scouts: bool = True) -> dict[str, Any]:
        units = work * UNITS_PER_CALL
        options = {
            "source": instrumented.source,
            "probeNames": PROBE_NAMES,
            "outcomes": 2 * len(instrumented.probes) + 2,
            "deals": self._deals(min(_MOST_DEALS, 16 + int(units / _WORK_PER_DEAL))),
            "work": units,
            "scoutShare": _SCOUT_SHARE * scouts,
            "workAfterLeak": min(units / 8, 30_000),
        }
        return self._run("sample", options)

    def prove(self, most_steps: int) -> dict[str, Any]:
        """On the source as it was written, so that the proof is of the code that is played."""
        options = {
            "source": self._runner.program.source,
            "probeNames": [],
            "outcomes": 0,
            "deals": self._deals(len(self._seat_counts)),
            "mostSteps": most_steps,
            "work": most_steps * _WORK_PER_PROVED_STEP,
        }
        return self._run("prove", options)

    def _deals(self, count: int) -> list[tuple[str, str, int, int]]:
        # Fixed seeds, so that an edit which does not change how the game plays cannot change a verdict.
        named = (
            (seeds.chosen_seed(f"pairs/{number}"), players) for number, players in enumerate(cycle(self._seat_counts))
        )
        return [
            (seed, seeds.chance_key(seed), seeds.init_argument(seed), seats) for seed, seats in islice(named, count)
        ]

    def _run(self, task: str, options: dict[str, Any]) -> dict[str, Any]:
        """If the worker ends, the same work is done again, a step at a time near that point, to find the cause."""
        start, singly_from = self._runner.work, math.inf
        for _attempt in range(3):
            reply: dict[str, Any] = {"taken": 0}
            begin: dict[str, Any] | None = {"task": task, **self._options, **options}
            while True:
                one_step = singly_from <= reply["taken"] + _STEPS_SINGLY / 4 < singly_from + _STEPS_SINGLY
                result = self._runner.call(Call("leaks", orjson.dumps([begin, one_step]).decode()))
                if result.error or "lost" in (answer := result.parsed()):
                    break
                if "fault" in answer:
                    raise StoppedError(answer["thrown"], playout_of(answer["fault"]))
                if "result" in answer:
                    return dict(answer["result"])
                reply, begin = answer, None
                self._runner.work = start + reply["work"] / UNITS_PER_CALL
            if result.error and reply.get("next"):
                raise StoppedError(result.error.problem, playout_of(reply["next"]))
            singly_from = reply["taken"]
        raise StoppedError(result.error.problem if result.error else "was ended from outside", None)
