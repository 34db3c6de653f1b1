"""The `mcts` seat. It is never given the match's state, so it cannot peek."""

import math
import random

from arena_server.agents.search.beliefs import Worlds
from arena_server.agents.search.tree import Tree
from arena_server.engine import seeds
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game, random_move

_TRIAL_MATCHES = 2
_TRIAL_TURNS = 24


class SearchBot:
    def __init__(self, game: Game, players: int, simulations: int, seconds: float = math.inf) -> None:
        self._game = game
        self._players = players
        self._simulations = simulations
        self._seconds = seconds
        self._worlds = Worlds(game, players)

    def decide(self, recall: InfoState, chooser: random.Random) -> Decision:
        if len(recall.sight.legal_actions) == 1:
            return Decision(recall.sight.legal_actions[0], fallback=False)
        try:
            return self._search(recall, chooser)
        except GameError as error:
            return fall_back(recall, chooser, f"the game failed in a guessed world: {error}")

    def why_unable(self) -> str | None:
        """Tries to guess worlds through the first turns of a few random matches."""
        try:
            if all(map(self._keeps_up, range(_TRIAL_MATCHES))):
                return None
        except GameError as error:
            return f"the game failed when it was tried: {error}"
        if not isinstance(self._game, JavaScriptGame):
            return "the game hides too much to be guessed from what one seat sees"
        if self._game.samples_states:
            return "the game's sample_state draws states that the seat would see differently"
        return "the game hides too much to be guessed from what one seat sees, and has no sample_state function"

    def _search(self, recall: InfoState, chooser: random.Random) -> Decision:
        cpu = CpuBudget(self._seconds)
        belief = self._worlds.around(recall, chooser, self._simulations)
        if not belief.total:
            return fall_back(recall, chooser, "no world was found that agrees with what this seat has seen.")
        tree = Tree(self._game, recall, chooser)
        for done, world in enumerate(belief.stream(chooser, self._simulations), 1):
            tree.simulate(world)
            if done < self._simulations and cpu.seconds_left < 0:
                note = f"Out of time after {done} of {self._simulations} simulations."
                return Decision(tree.best_action(), note, fallback=False)
        return Decision(tree.best_action(), fallback=False)

    def _keeps_up(self, trial: int) -> bool:
        meta, seed, chooser = self._game.meta, seeds.chosen_seed(trial), random.Random(trial)
        position = self._game.start(seed, self._players)
        seat = trial % self._players
        recall = InfoState.opening(meta, position, seat)
        while not position.terminal and position.turn < min(_TRIAL_TURNS, meta.max_steps):
            if position.legal_actions[seat] and not self._worlds.around(recall, chooser).total:
                return False
            move = random_move(meta, position.legal_actions, chooser)
            position = self._game.advance(position, move, seed)
            recall = recall.after(meta, move, position)
        return True
