"""The `mcts` seat. It is never given the match's state, so it cannot use hidden information."""

import math
import random
from itertools import islice

from arena_server.agents.fallback_causes import NO_WORLD_FOUND
from arena_server.agents.search.beliefs import Worlds
from arena_server.agents.search.tree import Tree
from arena_server.engine import seeds
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.play import play_at_random
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game

TRIAL_SECONDS = 20.0  # Of CPU time.
_TRIAL_MATCHES = 2
_TRIAL_TURNS = 24


class SearchBot:
    def __init__(self, game: Game, players: int, simulations: int, seconds: float = math.inf) -> None:
        self._game = game
        self._players = players
        self._simulations = simulations
        self._seconds = seconds
        self._worlds = Worlds(game, players)

    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision:
        if len(info_state.view.legal_actions) == 1 and not info_state.view.inputs:
            return Decision(info_state.view.legal_actions[0], fallback=False)
        try:
            return self.search(info_state, chooser)
        except GameError as error:
            return fall_back(self._game, info_state, chooser, f"the game failed in a guessed world: {error}")

    def why_unable(self) -> str | None:
        if self._game.meta.has_inputs and not isinstance(self._game, JavaScriptGame):
            return "its moves are free text, and its library has no list of the valid ones to search"
        try:
            if self.first_loss() is None:
                return None
        except GameError as error:
            return f"the game failed when it was tried: {error}"
        if not isinstance(self._game, JavaScriptGame):
            return "the game hides too much to be guessed from what one seat sees"
        if self._game.samples_states:
            return "the game's sample_state draws states that the seat would see differently"
        return "the game hides too much to be guessed from what one seat sees, and has no sample_state function"

    def first_loss(self) -> tuple[int, InfoState] | None:
        """Guesses worlds through the first turns of a few random matches. Gives the turn and seat that had none."""
        return next(filter(None, map(self._loss_in, range(_TRIAL_MATCHES))), None)

    def search(self, info_state: InfoState, chooser: random.Random) -> Decision:
        """Raises if the game fails in a guessed world."""
        cpu = CpuBudget(self._seconds)
        belief = self._worlds.around(info_state, chooser, self._simulations)
        if not belief.total:
            return fall_back(
                self._game, info_state, chooser, f"{NO_WORLD_FOUND} that agrees with what this seat has seen."
            )
        tree = Tree(self._game, info_state, chooser)
        for done, world in enumerate(belief.stream(chooser, self._simulations), 1):
            tree.simulate(world)
            if done < self._simulations and cpu.seconds_left < 0:
                note = f"Out of time after {done} of {self._simulations} simulations."
                return Decision.of(tree.best_choice(), note, fallback=False)
        return Decision.of(tree.best_choice(), fallback=False)

    def _loss_in(self, trial: int) -> tuple[int, InfoState] | None:
        game, chooser, seat = self._game, random.Random(trial), trial % self._players
        info_state = None
        for turn in islice(play_at_random(game, seeds.chosen_seed(trial), self._players, chooser), _TRIAL_TURNS):
            info_state = following(game.meta, info_state, turn, seat)
            if (
                info_state.view.legal_actions
                and not turn.position.over
                and not self._worlds.around(info_state, chooser).total
            ):
                return turn.position.turn, info_state
        return None
