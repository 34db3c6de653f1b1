"""A TextArena game in progress. The deal's record is its key, and a step's is the reply as JSON."""

import copy
import pickle
import random
import sys
from collections.abc import Sequence
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any, Self, cast

import orjson

from arena_server.engine.games.foreign import replies
from arena_server.engine.games.foreign.libraries.transcript import Transcript
from arena_server.engine.games.foreign.names import GameName
from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import missing_extra

_UNREADABLE = (
    "TextArena failed on that reply, so nothing has changed. Reply again. "
    "If it fails on the next one too, that one counts as an empty reply."
)


@cache
def library() -> Any:
    """TextArena, with no way to download or to call a model, even on a system that has no filter."""
    nothing: Any = SimpleNamespace(words=None)  # TextArena imports this name on loading, for games that are left out.
    blocked: dict[str, Any] = {"nltk": ModuleType("nltk"), "nltk.corpus": nothing, "openai": None}
    sys.modules.update(blocked)
    import textarena

    return textarena


class TextArenaState:
    """The game is held as a pickle and thawed for each step, so a copy is free and a failed step leaves no mark."""

    drew = True

    def __init__(self, name: GameName) -> None:
        try:
            library()
        except ImportError:
            raise missing_extra(name.id, "textarena") from None
        self._offer = name.offer
        self._players = cast(int, name.values.get("players", name.offer.players))
        self._frozen = b""
        self._mover: int | None = None
        self._transcripts = (Transcript(),) * self._players
        self._result: str | None = None
        self._has_just_failed = False

    def facts(self) -> dict[str, Any]:
        return {
            "players": self._players,
            "max_steps": self._offer.max_steps,
            "hidden_turns": self._offer.hidden_turns,
            "visibility": {"*": "nobody"},  # Only the game knows who may hear a reply.
            "actions": [replies.ACTION],
            "has_inputs": True,
        }

    def copy(self) -> Self:
        return copy.copy(self)

    def deal(self, key: str) -> str:
        """The seed is the whole key. A small one could be found by search."""
        ta, seed = library(), int(key, 16)
        random.seed(seed)  # Some games draw before they are reset.
        settings = copy.deepcopy(ta.envs.registration.ENV_REGISTRY[self._offer.game].kwargs)
        env = ta.make(self._offer.game, **settings)
        env.reset(num_players=self._players, seed=seed)
        self._keep(env, is_over=False)
        return key

    def step(self, choices: Sequence[int | None], key: str) -> tuple[str, list[float]]:
        raise GameError("step", "threw", "was given a move with no text")

    def reply(self, text: str) -> tuple[str, list[float]]:
        try:
            rewards = self._apply(text)
            self._has_just_failed = False
        except Exception:
            # Failing for ever would let a seat that is losing stall.
            rewards = self._apply("") if self._has_just_failed else self._refuse()
            self._has_just_failed = not self._has_just_failed
        return orjson.dumps(text).decode().replace(" ", r"\u0020"), rewards

    def redo(self, record: str) -> None:
        if self._frozen:
            self.reply(orjson.loads(record))
        else:
            self.deal(record)

    def legal(self) -> list[list[int]]:
        return [[0] if seat == self._mover else [] for seat in range(self._players)]

    def labels(self, seat: int, actions: Sequence[int]) -> list[str]:
        return [replies.ACTION] * len(actions)

    def view(self, seat: int) -> dict[str, Any]:
        return self._transcripts[seat].view() | ({"result": self._result} if self._result else {})

    first_view = view

    def _apply(self, text: str) -> list[float]:
        env, chance = _thawed(self._frozen)
        random.setstate(chance)  # The games draw from the global generator, which a worker's matches share.
        is_over, _ = env.step(text)
        rewards = [_reward(env.state, seat) if is_over else 0.0 for seat in range(self._players)]
        self._keep(env, is_over=is_over)
        return rewards

    def _refuse(self) -> list[float]:
        note = [{"from": replies.GAME, "text": _UNREADABLE}]
        self._transcripts = tuple(
            one.extended(note) if seat == self._mover else one for seat, one in enumerate(self._transcripts)
        )
        return [0.0] * self._players

    def _keep(self, env: Any, *, is_over: bool) -> None:
        """Reads every seat's messages, where `get_observation` would give only the mover's."""
        state = env.state
        transcripts = tuple(
            one.extended([self._entry(*message) for message in state.observations[seat]])
            for seat, one in enumerate(self._transcripts)
        )
        state.observations, state.logs = {seat: [] for seat in state.observations}, []
        self._frozen = _frozen(env, random.getstate())
        self._transcripts = transcripts
        self._mover = None if is_over else state.current_player_id
        self._result = _result(state) if is_over else None

    def _entry(self, sender: Any, text: Any, kind: Any) -> dict[str, Any]:
        if isinstance(kind, str):  # Three puzzles give the parts of a reply in the wrong order.
            return {"from": text, "text": kind}
        if sender != library().GAME_ID:
            return {"from": sender, "text": text}
        # The tower of Hanoi repeats a reply under the game's name.
        return {"from": self._mover if kind.name == "PLAYER_ACTION" else replies.GAME, "text": text}


def _reward(state: Any, seat: int) -> float:
    """Four puzzles swap an invalid move's reward with its reason."""
    reward = state.rewards[seat]
    return float(state.game_info[seat]["reason"].removeprefix("Invalid Move: ") if isinstance(reward, str) else reward)


def _result(state: Any) -> str | None:
    reason: str | None = state.game_info[0].get("reason")
    return f"Invalid Move: {state.rewards[0]}" if isinstance(state.rewards[0], str) else reason


def _frozen(env: Any, chance: Any) -> bytes:
    """A wrapper cannot be unpickled whole. Those that only format observations are dropped."""
    ta = library()
    wrappers: list[type] = []
    while isinstance(env, ta.Wrapper):
        if isinstance(env, ta.ActionWrapper):
            wrappers.insert(0, type(env))
        env = env.env
    return pickle.dumps((env, wrappers, chance))


def _thawed(frozen: bytes) -> tuple[Any, Any]:
    env, wrappers, chance = pickle.loads(frozen)  # This process wrote it. It is never stored or sent.
    for wrapper in wrappers:
        env = wrapper(env)
    return env, chance
