"""V3's warning of a `bot_action` that fails. The game itself can still be played, so it fails no check."""

import random
from contextlib import suppress
from itertools import islice

from arena_server.agents.policies.javascript import house_policy
from arena_server.agents.policies.turns import ForfeitError
from arena_server.checks.findings import Finding
from arena_server.checks.playouts import Playout, Point
from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.inputs import random_choices
from arena_server.engine.play import play
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Move, Position, move_of

_MOVES = {"quick": 100, "full": 1500}
_CPU_SECONDS = 20.0
_TURNS_PER_MATCH = 400
_REPAIR = "Make it answer every turn with one of turn.legal_actions, and with an input where turn.inputs has a schema."


def check_house_bot(game: JavaScriptGame, depth: str) -> list[Finding]:
    """It plays the even seats in one match and the odd ones in the next, against random seats."""
    trial, counts = _Trial(game, _MOVES[depth]), game.meta.seat_counts
    for number in range(_MOVES[depth]):
        playout = Playout(seeds.chosen_seed(f"house/{number}"), counts[number // 2 % len(counts)])
        try:
            with suppress(GameError):  # The other checks report the game's own faults.
                trial.play(playout, number % 2)
        except ForfeitError as error:
            point = Point(playout, len(playout.moves))
            text = f"{error.problem}, at turn {point.turn}, so the house bot would move at random there"
            return [Finding("V3", "warn", text, _REPAIR, "bot_action", error.line, point)]
    return []


class _Trial:
    def __init__(self, game: JavaScriptGame, moves: int) -> None:
        self._game = game
        self._moves_left = moves
        self._cpu = CpuBudget(_CPU_SECONDS)

    def play(self, playout: Playout, parity: int) -> None:
        game, chooser = self._game, random.Random(playout.seed)
        bot, known = house_policy(game, playout.players), dict[int, InfoState]()

        def choose(position: Position) -> Move | None:
            if self._is_done():
                return None
            choices = random_choices(game, position, chooser)
            for seat in (seat for seat in position.movers if seat in known):
                choices[seat] = bot.decide(known[seat], chooser).choice
                self._moves_left -= 1
            playout.moves.append(move_of(game.meta, choices))
            return playout.moves[-1]

        turns = () if self._is_done() else play(game, playout.seed, game.start(playout.seed, playout.players), choose)
        for turn in islice(turns, _TURNS_PER_MATCH):
            for seat in range(parity, playout.players, 2):
                known[seat] = following(game.meta, known.get(seat), turn, seat)

    def _is_done(self) -> bool:
        return self._moves_left <= 0 or self._cpu.seconds_left <= 0
