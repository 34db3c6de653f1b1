"""The other seats of a Gymnasium environment. Each is given only its own seat's view."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from arena_server.adapters.episode import Episode, Info, Observation
from arena_server.adapters.errors import IllegalActionError, UsageError
from arena_server.adapters.loading import LoadedGame
from arena_server.agents.registry import Agent, Context, checked_bot, chooser_for, parse_agent
from arena_server.engine.choices import listed
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.random_streams import uniform_choice
from arena_server.engine.state import Turn

Opponent = str | Callable[[Observation, Info], Any]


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
    def __init__(self, agent: Agent, loaded: LoadedGame) -> None:
        players, policy = loaded.codec.players, None
        if agent.needs_solution:
            from arena_server.data.solutions import Solutions

            with closing(Solutions(None)) as solutions:
                policy = solutions.policy(loaded.spec, players)
        self._meta = loaded.game.meta
        self._bot = checked_bot(agent, Context(loaded.game, players, policy))
        self._info_states: dict[int, InfoState] = {}

    def watch(self, episode: Episode, learner: int) -> None:
        turn = Turn(episode.last_move, episode.position)
        for seat in range(len(episode.legal)):
            if seat != learner:
                self._info_states[seat] = following(self._meta, self._info_states.get(seat), turn, seat)
        if not episode.turn:
            self.fallbacks = 0

    def choose(self, episode: Episode, seat: int) -> str:
        info_state = self._info_states[seat]
        decision = self._bot.decide(info_state, chooser_for(episode.seed, info_state))
        self.fallbacks += bool(decision.fallback)
        return decision.action


def opponents_for(opponent: Opponent, loaded: LoadedGame) -> Opponents:
    if isinstance(opponent, str):
        agent = parse_agent(opponent)
        return Opponents() if agent.instant else _Bots(agent, loaded)
    if not callable(opponent):
        raise UsageError('opponent must be a name such as "mcts", or a function (observation, info) -> action.')
    return _Policy(opponent)
