"""Whether the `mcts` seat can play a game, and how to mend it if not. This is advice, and fails no check."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple, TypedDict

from arena_server.agents.search.beliefs import EFFORTS, Effort, Worlds
from arena_server.agents.search.bot import TRIAL_SECONDS, SearchBot
from arena_server.checks.formatting import clip, counted, quote
from arena_server.checks.paths import dotted, is_leaf, nodes
from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.play import play_at_random
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.sandbox.calls import Call, Engine, GameError, Program, Result, Sandbox

# A unit of work is one small call, which takes about a quarter of a millisecond when it is sent alone.
_WORK = {"quick": 1300, "full": 12_000}
_CHARS_PER_UNIT = 4000
_SEARCH_UNITS = 30  # For the states that it samples.
_STEPS_PER_UNIT = 2
_UNITS_PER_TURN = 12  # Playing the matches may take only part of the work.
# Search gives up only after thousands of guesses. Where those cost too much, fewer show whether it is at risk.
_FEWER_GUESSES = (Effort(16, 100),)

_ADD_SAMPLER = (
    "Add a function sample_state(history, player) that builds a whole state: copy what the seat knows from "
    "history.at(-1).observation, and draw the rest with random."
)


class SearchReport(TypedDict):
    plays: bool | None  # None if the work allowed did not settle it.
    message: str


class _Choice(NamedTuple):
    """A seat that is to move."""

    players: int
    turn: int
    info_state: InfoState

    def __str__(self) -> str:
        return f"at turn {self.turn} (seat {self.info_state.seat} of {counted(self.players, 'seat')})"


class _OutOfWorkError(Exception):
    pass


class _TooSlowError(Exception):
    pass


class _Meter:
    """A sandbox that counts work, and stops at `limit`."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._cpu = CpuBudget(TRIAL_SECONDS)
        self._work = 0.0
        self.limit = 0.0

    @property
    def engine(self) -> Engine:
        return self._sandbox.engine

    def run(self, program: Program, calls: Sequence[Call]) -> list[Result]:
        if self._work > self.limit:
            raise _OutOfWorkError
        if self._cpu.seconds_left <= 0:
            raise _TooSlowError
        results = self._sandbox.run(program, calls)
        for call, result in zip(calls, results, strict=True):
            chars = len(call.arguments) + len(result.value) + len(result.state)
            self._work += 1 + chars / _CHARS_PER_UNIT
            if call.function == "search" and not result.error:
                self._work += _SEARCH_UNITS + result.parsed()["steps"] / _STEPS_PER_UNIT
        return results


def try_search(game: JavaScriptGame, depth: str) -> SearchReport:
    trial = _Trial(game, _WORK[depth])
    try:
        return trial.run()
    except GameError as error:
        return trial.failure(error)
    except _TooSlowError:
        message = (
            f"A trial of search took over {TRIAL_SECONDS:g} s of CPU time, so the mcts seat may be refused. "
            "Make the functions faster, or the state smaller."
        )
        return {"plays": None, "message": message}


class _Trial:
    def __init__(self, game: JavaScriptGame, work: int) -> None:
        self._plain = game
        self._meter = _Meter(game.sandbox)
        self._game = replace(game, sandbox=self._meter)
        self._work = work
        self._choice: _Choice | None = None  # The one that is being searched.
        self._reached_an_end = False
        self._has_sampler = game.samples_states
        counts = game.meta.seat_counts
        self._counts = list(dict.fromkeys([game.meta.usual_seat_count, max(counts), min(counts)]))

    def run(self) -> SearchReport:
        usual, at_risk = self._game.meta.usual_seat_count, None
        self._meter.limit = 0.6 * self._work
        with suppress(_OutOfWorkError):
            at_risk = None if self._has_sampler else self._first_unguessed(_FEWER_GUESSES)

        is_admitted, self._meter.limit = False, (0.4 if self._has_sampler else 1.0) * self._work
        with suppress(_OutOfWorkError):
            if lost := SearchBot(self._game, usual, 1).first_loss():
                return self._loss(_Choice(usual, *lost), "so the mcts seat is refused")
            is_admitted = True

        # The trial that admits the seat sees only the first turns of a match.
        self._meter.limit = self._work
        with suppress(_OutOfWorkError):
            if choice := self._first_unsampled() if self._has_sampler else self._first_unguessed(EFFORTS):
                return self._loss(choice, "so the mcts seat would move at random there")
            if is_admitted:
                return {"plays": True, "message": "Search can play this game."}

        if at_risk:
            return self._doubt(f"a short trial could not guess the hidden state {at_risk}")
        if not self._reached_an_end:
            return self._doubt("the trial ran out of work before the end of a match")
        return {"plays": True, "message": "Search can play this game, as far as a short trial went."}

    def _first_unguessed(self, efforts: Sequence[Effort]) -> _Choice | None:
        """Without `sample_state`, search follows one seat from turn to turn."""
        for number, players in enumerate([self._counts[0], *self._counts]):
            worlds = Worlds(self._game, players, efforts)
            for choice in self._play(number, players, [number % players]):
                if not worlds.around(choice.info_state).total:
                    return choice
            self._reached_an_end = True
        return None

    def _first_unsampled(self) -> _Choice | None:
        """Samples stand alone, so they are spread over seat counts, seats and turns. Each is also played on."""
        for number in range(2):
            matches = [self._last_first(number, players) for players in self._counts]
            for choice in filter(None, chain.from_iterable(zip_longest(*matches))):
                self._choice = choice
                bot = SearchBot(self._game, choice.players, 1)
                if bot.search(choice.info_state, random.Random(choice.turn)).fallback:
                    return choice
                self._choice, self._reached_an_end = None, True
        return None

    def _last_first(self, number: int, players: int) -> Iterator[_Choice]:
        choices = list(self._play(number, players, range(players)))
        yield from choices[-1:]
        yield from random.Random(number).sample(choices[:-1], len(choices[:-1]))

    def _play(self, number: int, players: int, seats: Sequence[int]) -> Iterator[_Choice]:
        known: dict[int, InfoState] = {}
        turns = play_at_random(self._game, seeds.chosen_seed(number), players, random.Random(number))
        for turn in islice(turns, self._work // _UNITS_PER_TURN):
            for seat in seats:
                known[seat] = following(self._game.meta, known.get(seat), turn, seat)
                if (len(known[seat].view.legal_actions) > 1 or known[seat].view.inputs) and not turn.position.over:
                    yield _Choice(players, turn.position.turn, known[seat])

    def _doubt(self, reason: str) -> SearchReport:
        repair = "Make the state smaller." if self._has_sampler else _ADD_SAMPLER
        further = " The full checks try for longer." if self._work < _WORK["full"] else ""
        return {"plays": None, "message": f"Search may be unable to play this game: {reason}. {repair}{further}"}

    def _loss(self, choice: _Choice, outcome: str) -> SearchReport:
        if not self._has_sampler:
            problem = f"Search cannot guess the hidden state {choice}, {outcome}."
            return {"plays": False, "message": f"{problem} {_ADD_SAMPLER}"}
        message = (
            f"sample_state draws states that disagree with the seat's history {choice}, {outcome}. "
            f"{self._difference(choice)}Make observe and legal_actions give the last entry of history for every state "
            "that it draws."
        )
        return {"plays": False, "message": message}

    def _difference(self, choice: _Choice) -> str:
        seen, seat = choice.info_state.view, choice.info_state.seat
        world = self._plain.sample(choice.info_state.history(), seat, choice.players, seeds.chosen_seed(0))
        real = _leaves({"observation": seen.observation, "legal_actions": seen.legal_actions})
        drawn = _leaves({"observation": world.observations[seat], "legal_actions": world.legal_actions[seat]})
        for name in real | drawn:
            if real.get(name) != drawn.get(name):
                ours, theirs = drawn.get(name, "missing"), real.get(name, "missing")
                return f"In one, `{clip(name)}` is {clip(ours)} and should be {clip(theirs)}. "
        return ""

    def failure(self, error: GameError) -> SearchReport:
        where = f" {self._choice}" if self._choice else ""
        repair = "Repair that function."
        if error.function == "sample_state":
            repair = "Make it return a state for every history, from the opening to the last move."
        elif self._has_sampler:
            repair = "See that sample_state returns every field of the state, with values that play can reach."
        return {"plays": False, "message": f"Search fails{where}: {clip(str(error), 300).rstrip('.')}. {repair}"}


def _leaves(value: Any) -> dict[str, str]:
    return {dotted(path): quote(part, 1000) for path, part in nodes(value) if is_leaf(part)}
