"""The `mcts` seat. It is never given the match's state, so it cannot use hidden information."""

import math
import random
from itertools import islice

from arena_server.agents.fallback_causes import NO_WORLD_FOUND
from arena_server.agents.search.beliefs import Worlds
from arena_server.agents.search.findings import Estimate as Estimate
from arena_server.agents.search.findings import Findings, Task
from arena_server.agents.search.in_engine import search_in_engine
from arena_server.agents.search.tree import search_in_library
from arena_server.engine import seeds
from arena_server.engine.choices import Choice
from arena_server.engine.decision import Decision, fall_back
from arena_server.engine.games.foreign.game import ForeignGame
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.play import play_at_random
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
        found = self.find(info_state, chooser, Task(self._simulations, self._seconds))
        if not found.estimates:
            reason = f"{NO_WORLD_FOUND} that agrees with what this seat has seen."
            return fall_back(self._game, info_state, chooser, reason)
        note = f"Out of time after {found.simulations} of {self._simulations} simulations."
        return Decision.of(found.best, note if found.simulations < self._simulations else None, fallback=False)

    def estimates(self, info_state: InfoState, chooser: random.Random, also: Choice | None = None) -> list[Estimate]:
        """Of every choice, from equal shares of the simulations. Inputs are sampled, and `also` is among them."""
        return self.find(info_state, chooser, Task(self._simulations, self._seconds, evenly=True, also=also)).estimates

    def find(self, info_state: InfoState, chooser: random.Random, task: Task) -> Findings:
        if isinstance(self._game, JavaScriptGame):
            return search_in_engine(self._game, self._players, self._worlds, info_state, chooser, task)
        assert isinstance(self._game, ForeignGame)
        return search_in_library(self._game, self._worlds.around(info_state), info_state, chooser, task)

    def _finds_a_world(self, info_state: InfoState, chooser: random.Random) -> bool:
        if isinstance(self._game, JavaScriptGame) and self._game.samples_states:
            return bool(self.find(info_state, chooser, Task(1)).estimates)
        return bool(self._worlds.around(info_state).total)

    def _loss_in(self, trial: int) -> tuple[int, InfoState] | None:
        game, chooser, seat = self._game, random.Random(trial), trial % self._players
        info_state = None
        for turn in islice(play_at_random(game, seeds.chosen_seed(trial), self._players, chooser), _TRIAL_TURNS):
            info_state = following(game.meta, info_state, turn, seat)
            if (
                info_state.view.legal_actions
                and not turn.position.over
                and not self._finds_a_world(info_state, chooser)
            ):
                return turn.position.turn, info_state
        return None
