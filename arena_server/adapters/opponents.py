"""The other seats of a Gymnasium environment. Each is given only its own seat's view."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from os import PathLike
from typing import Any

from arena_server.adapters.episode import Episode, Info, Observation
from arena_server.adapters.errors import IllegalActionError, UsageError
from arena_server.adapters.loading import LoadedGame, data_folder, database_url, models_file
from arena_server.agents.llm.config import Model, load_models
from arena_server.agents.registry import Agent, Context, checked_bot, chooser_for, parse_agent
from arena_server.data.policies.catalog import operators_policies
from arena_server.engine.choices import action_of, listed
from arena_server.engine.games.javascript import JavaScriptGame, enumerated_choice, enumerated_id
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.random_streams import uniform_choice
from arena_server.engine.state import Turn, move_of

Opponent = str | PathLike[str] | Callable[[Observation, Info], Any]


class Opponents:
    """Plays at random. All bots draw as they do on the server, so the same seed and moves give the same match."""

    fallbacks = 0

    def watch(self, episode: Episode, learner: int) -> None:
        """At the opening and after each step."""

    def choose(self, episode: Episode, seat: int) -> str:
        return uniform_choice(episode.seed, episode.movers.index(seat), episode.turn, episode.legal[seat])


class _Policy(Opponents):
    def __init__(self, policy: Callable[[Observation, Info], Any]) -> None:
        self._policy = policy

    def choose(self, episode: Episode, seat: int) -> str:
        action = episode.action_id(self._policy(episode.observe(seat), {**episode.info(seat), "seat": seat}))
        if action not in episode.legal[seat]:
            problem = f"The opponent chose {listed([action])} for seat {seat}"
            raise IllegalActionError(f"{problem}. It must choose within action_mask: {listed(episode.legal[seat])}.")
        return action


class _Bots(Opponents):
    def __init__(self, agent: Agent, loaded: LoadedGame, models: Mapping[str, Model]) -> None:
        players, policy = loaded.codec.players, None
        if agent.needs_solution:
            from arena_server.data.solutions import Solutions

            with closing(Solutions(None)) as solutions:
                policy = solutions.policy(loaded.spec, players)
        # A solution is of the enumerated game. Every other bot plays the game as it is written, as on a server.
        self._as_written = loaded.as_written if loaded.as_written.meta.has_inputs and not policy else None
        game = self._as_written or loaded.game
        self._meta = game.meta
        self._bot = checked_bot(agent, Context(game, players, policy, models))
        self._info_states: dict[int, InfoState] = {}

    def watch(self, episode: Episode, learner: int) -> None:
        turn = Turn(episode.last_move, episode.position)
        turn = _with_inputs(self._as_written, turn) if self._as_written else turn
        for seat in range(len(episode.legal)):
            if seat != learner:
                self._info_states[seat] = following(self._meta, self._info_states.get(seat), turn, seat)
        if not episode.turn:
            self.fallbacks = 0

    def choose(self, episode: Episode, seat: int) -> str:
        info_state = self._info_states[seat]
        decision = self._bot.decide(info_state, chooser_for(episode.seed, info_state))
        self.fallbacks += bool(decision.fallback)
        return enumerated_id(decision.choice)


def _with_inputs(game: JavaScriptGame, turn: Turn) -> Turn:
    """From a turn of the enumerated game."""
    move, position = turn
    legal = [list(dict.fromkeys(action_of(enumerated_choice(one)) for one in ids)) for ids in position.legal_actions]
    choices = [one and enumerated_choice(str(one)) for one in ([move] if isinstance(move, str) else move or ())]
    inputs = list(map(game.schemas, position.observations, legal))
    return Turn(move and move_of(game.meta, choices), position.with_views(position.observations, legal, inputs))


def opponents_for(opponent: Opponent, loaded: LoadedGame) -> Opponents:
    if isinstance(opponent, str | PathLike):
        word = os.fspath(opponent)
        models = load_models(models_file()) if word.startswith("llm:") else {}
        agent = parse_agent(word, models, find_policy=operators_policies(loaded.id, database_url(), data_folder()))
        return Opponents() if agent.instant else _Bots(agent, loaded, models)
    if not callable(opponent):
        raise UsageError('opponent must be a name such as "mcts", or a function (observation, info) -> action.')
    return _Policy(opponent)
