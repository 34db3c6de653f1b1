"""The agents that the server can seat, by the word that names each. Other modules read an agent's traits, not its name.

A new kind of agent is a subclass of `Agent` that is listed in `_KINDS`.
"""

import math
import os
import random
import re
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, Protocol, runtime_checkable

from arena_server.agents.llm.config import Model
from arena_server.agents.policies.code import PolicyCode, player_id_of
from arena_server.agents.policies.javascript import HouseBot, JavaScriptPolicy
from arena_server.agents.policies.python import PythonPolicy, why_changed
from arena_server.agents.policies.reading import is_policy_file
from arena_server.agents.policies.turns import PolicyBot
from arena_server.agents.search.bot import SearchBot
from arena_server.agents.solving.enumerated import as_enumerated
from arena_server.engine import seeds
from arena_server.engine.choices import Choice
from arena_server.engine.decision import Decision
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Seat
from arena_server.engine.sandbox.calls import Program, Sandbox
from arena_server.engine.sandbox.own_worker import OwnWorker
from arena_server.engine.state import Game
from arena_server.engine.talk import TableTalk
from arena_server.errors import ArenaError

MOST_SIMULATIONS = 5000
SEARCHES_AT_ONCE = max(2, os.cpu_count() or 1) + 1  # One table may not have them all, and should still fill the cores.
_STRENGTHS = {"mcts:easy": 20, "mcts": 200, "mcts:hard": 4000}


class Bot(Protocol):
    """A bot gets its seat's information state and a random generator, and nothing else of the match."""

    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision: ...


@runtime_checkable
class Listener(Protocol):
    """A bot that also hears table talk."""

    def decide_in_talk(self, info_state: InfoState, chooser: random.Random, talk: TableTalk) -> Decision: ...


class Solution(Protocol):
    def probabilities(self, info_state: InfoState) -> Mapping[str, float]: ...


@dataclass(frozen=True)
class Context:
    """What a bot is built from."""

    game: Game
    players: int
    solution: Solution | None = None  # For an agent that needs one.
    models: Mapping[str, Model] = field(default_factory=dict)
    search_seconds: float = math.inf
    stop: threading.Event | None = None  # Set when the server is stopping.
    policy_sandbox: Sandbox | None = None  # Never the game's own, which has seen matches' states.


@dataclass(frozen=True)
class Agent:
    name: str
    policy: PolicyCode | None = None

    word: ClassVar[str]  # Its names up to the first colon.
    instant: ClassVar[bool] = False  # The referee draws its move at once. Any other moves in the background.
    in_own_process: ClassVar[bool] = False  # It computes for long, so a server runs it in a search process.
    needs_solution: ClassVar[bool] = False
    moves_at_once: ClassVar[int] = 8  # In its queue.
    counts_as_agent: ClassVar[bool] = False  # Its `player_type` is "agent", and otherwise "bot".
    interface: ClassVar[str] = "bot"

    @classmethod
    def offered(cls, models: Collection[str]) -> list[str]:
        return [cls.word]

    @classmethod
    def canonical(cls, word: str, models: Collection[str]) -> str | None:
        """An agent has one name however it is written, so that a ladder has one row for it."""
        return word if word in cls.offered(models) else None

    @property
    def queue(self) -> str:
        """Agents that differ only in strength share a queue, and can play the same games."""
        return self.word

    @property
    def model(self) -> str | None:
        """The operator's name for the language model whose quota its moves cost."""
        return None

    def seat(self, models: Mapping[str, Model]) -> Seat:
        return Seat(
            self.name,
            player_id=self.name if self.counts_as_agent else f"bot:{self.name}",
            label=self.name,
            interface=self.interface,
            model=self.model and models[self.model].model,
            instant=self.instant,
            counts_as_agent=self.counts_as_agent,
        )

    def bot(self, context: Context) -> Bot:
        """An instant agent has none."""
        raise NotImplementedError

    def why_unable(self, context: Context) -> str | None:
        """Why it could not play this game fairly."""
        return None

    def refusal(self, reason: str) -> ArenaError:
        sentence = f"{reason[:1].upper()}{reason[1:].rstrip('.')}."
        return ArenaError("invalid_arguments", f"The bot {self.name} cannot play this game. {sentence}")


class _Random(Agent):
    word = "random"
    instant = True


class _Search(Agent):
    word = "mcts"
    in_own_process = True
    moves_at_once = SEARCHES_AT_ONCE

    @classmethod
    def offered(cls, models: Collection[str]) -> list[str]:
        return [*_STRENGTHS, "mcts:<simulations>"]

    @classmethod
    def canonical(cls, word: str, models: Collection[str]) -> str | None:
        if not (counted := re.fullmatch(r"mcts:([0-9]{1,9})", word)):
            return word if word in _STRENGTHS else None
        count = int(counted[1])
        if not 1 <= count <= MOST_SIMULATIONS:
            raise ArenaError("invalid_arguments", f"seats: mcts takes 1 to {MOST_SIMULATIONS} simulations.")
        return next((name for name, known in _STRENGTHS.items() if known == count), f"mcts:{count}")

    def bot(self, context: Context) -> SearchBot:
        simulations = _STRENGTHS.get(self.name) or int(self.name.removeprefix("mcts:"))
        return SearchBot(context.game, context.players, simulations, context.search_seconds)

    def why_unable(self, context: Context) -> str | None:
        return self.bot(context).why_unable()


@dataclass(frozen=True)
class _SolutionBot:
    solution: Solution
    game: Game

    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision:
        choices: Mapping[str, Choice] = {}
        if isinstance(self.game, JavaScriptGame) and self.game.meta.has_inputs:
            info_state, choices = as_enumerated(self.game, info_state)
        odds = self.solution.probabilities(info_state)
        (action,) = chooser.choices(list(odds), list(odds.values()))
        return Decision.of(choices.get(action, action), fallback=False)


class _Solution(Agent):
    word = "cfr"
    needs_solution = True

    def bot(self, context: Context) -> Bot:
        assert context.solution is not None
        return _SolutionBot(context.solution, context.game)


class _House(Agent):
    word = "house"

    def bot(self, context: Context) -> Bot:
        assert isinstance(context.game, JavaScriptGame)
        return HouseBot(context.game, context.players)

    def why_unable(self, context: Context) -> str | None:
        return None if context.game.meta.has_house_bot else "it has no bot_action function, which is its house bot"


class _LanguageModel(Agent):
    word = interface = "llm"
    moves_at_once = 16
    counts_as_agent = True

    @classmethod
    def offered(cls, models: Collection[str]) -> list[str]:
        return [f"llm:{model}" for model in models]

    @property
    def queue(self) -> str:
        return self.name

    @property
    def model(self) -> str:
        return self.name.removeprefix("llm:")

    def bot(self, context: Context) -> Bot:
        from arena_server.agents.llm.seat import ModelSeat  # Its HTTP client is slow to import.

        return ModelSeat(context.models[self.model], context.game, context.players, context.stop)


class _Policy(Agent):
    word = interface = "policy"
    moves_at_once = 4
    counts_as_agent = True

    @classmethod
    def offered(cls, models: Collection[str]) -> list[str]:
        return ["policy:<name>"]

    @property
    def queue(self) -> str:
        return self.name

    def seat(self, models: Mapping[str, Model]) -> Seat:
        assert self.policy is not None
        code = self.policy
        named = {
            "kind": f"policy:{code.name}",
            "player_id": player_id_of(code.name, code.code_hash),
            "label": code.label,
        }
        return replace(super().seat(models), **named, policy=code.described())  # type: ignore[arg-type]

    def bot(self, context: Context) -> PolicyBot:
        code, game = self.policy, context.game
        assert code is not None
        if code.kind == "url":
            from arena_server.agents.policies.url import ask_url  # Its HTTP client is slow to import.

            return PolicyBot(game, context.players, partial(ask_url, code))
        if code.kind == "python":
            return PolicyBot(game, context.players, PythonPolicy(code))
        source = game.program.source if isinstance(game, JavaScriptGame) else None
        sandbox = context.policy_sandbox or OwnWorker()
        return PolicyBot(game, context.players, JavaScriptPolicy(sandbox, Program(code.source), "act", source))

    def why_unable(self, context: Context) -> str | None:
        return why_changed(self.policy) if self.policy else None


_KINDS: dict[str, type[Agent]] = {
    kind.word: kind for kind in (_Random, _House, _Search, _Solution, _LanguageModel, _Policy)
}
RANDOM = _Random("random")
model_names = _LanguageModel.offered


def parse_agent(
    word: str,
    models: Collection[str] = (),
    *,
    others: Collection[str] = (),
    find_policy: Callable[[str], PolicyCode] | None = None,
) -> Agent:
    """From a word that a user gave. `others` are the caller's own words, which a refusal lists too.

    `find_policy` is also asked for a word that looks like a file, which it should refuse unless the operator gave it.
    """
    if find_policy and (word.startswith("policy:") or (is_policy_file(word) and not word.startswith("llm:"))):
        return policy_agent(find_policy(word), word)
    if (kind := _KINDS.get(word.partition(":")[0])) and kind is not _Policy and (name := kind.canonical(word, models)):
        return kind(name)
    offered = [*others, *(name for kind in _KINDS.values() for name in kind.offered(models))]
    hint = " The operator has set up no language model." if word.startswith("llm") and not models else ""
    raise ArenaError("invalid_arguments", f'seats: "{word}" is not offered here.{hint} Use {", ".join(offered)}.')


def agent_named(name: str) -> Agent:
    """From a seat's stored kind. A word that names no agent, such as "human", has none of the traits."""
    return _KINDS.get(name.partition(":")[0], Agent)(name)


def policy_agent(code: PolicyCode, word: str | None = None) -> Agent:
    return _Policy(word or f"policy:{code.name}", code)


def checked_bot(agent: Agent, context: Context) -> Bot:
    if reason := agent.why_unable(context):
        raise agent.refusal(reason)
    return agent.bot(context)


def bot_seed(seed: str, info_state: InfoState) -> str:
    """The same after a restart, and in every world that the seat cannot tell from this one. It hides the seed."""
    return seeds.derive(seed, f"bot/{info_state.seat}/{info_state.key}").hex()


def chooser_for(seed: str, info_state: InfoState) -> random.Random:
    return random.Random(bot_seed(seed, info_state))


def decide(bot: Bot, info_state: InfoState, seed: str, talk: TableTalk | None) -> Decision:
    chooser = chooser_for(seed, info_state)
    if talk and isinstance(bot, Listener):
        return bot.decide_in_talk(info_state, chooser, talk)
    return bot.decide(info_state, chooser)
