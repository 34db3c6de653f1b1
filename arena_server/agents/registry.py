"""The words that name a seat which the server plays, and the bot behind each."""

import random
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from arena_server.agents.llm.config import Model
from arena_server.agents.search.bot import SearchBot
from arena_server.engine import seeds
from arena_server.engine.decision import Decision
from arena_server.engine.information_state import InfoState
from arena_server.engine.match import Seat
from arena_server.engine.state import Game
from arena_server.errors import ArenaError

USUAL_SIMULATIONS = 200
MOST_SIMULATIONS = 5000
_STRENGTHS = {"mcts:easy": 20, "mcts": USUAL_SIMULATIONS, "mcts:hard": 1000}


class Bot(Protocol):
    """A bot gets its seat's information state and a stream of chance, and nothing else of the match."""

    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision: ...


class Policy(Protocol):
    def probabilities(self, info_state: InfoState) -> Mapping[str, float]: ...


class RandomBot:
    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision:
        return Decision(chooser.choice(info_state.view.legal_actions))


@dataclass(frozen=True)
class PolicyBot:
    policy: Policy

    def decide(self, info_state: InfoState, chooser: random.Random) -> Decision:
        odds = self.policy.probabilities(info_state)
        return Decision(chooser.choices(list(odds), list(odds.values()))[0], fallback=False)


def bot_name(word: str, models: Collection[str] = (), *, others: Collection[str] = ()) -> str:
    """The one name of the bot that `word` means, so that a ladder has one row for it. `others` are for the refusal."""
    if word in ("random", "cfr", *_STRENGTHS, *(f"llm:{model}" for model in models)):
        return word
    if counted := re.fullmatch(r"mcts:([0-9]{1,9})", word):
        count = int(counted[1])
        if not 1 <= count <= MOST_SIMULATIONS:
            raise ArenaError("invalid_arguments", f"seats: mcts takes 1 to {MOST_SIMULATIONS} simulations.")
        return next((name for name, known in _STRENGTHS.items() if known == count), f"mcts:{count}")
    offered = [*others, "random", *_STRENGTHS, "mcts:<simulations>", "cfr", *(f"llm:{model}" for model in models)]
    hint = " The operator has set up no language model." if word.startswith("llm") and not models else ""
    raise ArenaError("invalid_arguments", f'seats: "{word}" is not offered here.{hint} Use {", ".join(offered)}.')


def simulations(name: str) -> int:
    return _STRENGTHS.get(name) or int(name.removeprefix("mcts:"))


def chance_for(seed: str, info_state: InfoState) -> str:
    """The same after a restart, and in every world that the seat cannot tell from this one. It hides the seed."""
    return seeds.derive(seed, f"bot/{info_state.seat}/{info_state.key}").hex()


def chooser_for(seed: str, info_state: InfoState) -> random.Random:
    return random.Random(chance_for(seed, info_state))


def refusal(name: str, reason: str) -> ArenaError:
    sentence = f"{reason[:1].upper()}{reason[1:].rstrip('.')}."
    return ArenaError("invalid_arguments", f"The bot {name} cannot play this game. {sentence}")


def make_bot(
    name: str, game: Game, players: int, *, policy: Policy | None = None, models: Mapping[str, Model] | None = None
) -> Bot:
    """`cfr` needs the game's solution as `policy`. A game that search cannot play fairly is refused."""
    name = bot_name(name, models or ())
    if models and name.startswith("llm:"):
        from arena_server.agents.llm.seat import ModelSeat  # Its HTTP client is slow to import.

        return ModelSeat(models[name.removeprefix("llm:")], game.meta, players)
    if name == "random":
        return RandomBot()
    if name == "cfr":
        assert policy is not None
        return PolicyBot(policy)
    bot = SearchBot(game, players, simulations(name))
    if reason := bot.why_unable():
        raise refusal(name, reason)
    return bot


def bot_seat(name: str, models: Mapping[str, Model]) -> Seat:
    if name.startswith("llm:"):
        return Seat(name, player_id=name, label=name, interface="llm", model=models[name.removeprefix("llm:")].model)
    return Seat(name, player_id=f"bot:{name}", label=name, interface="bot")
