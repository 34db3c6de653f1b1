"""A Minari dataset in the numbers of a game's codec, and the Gymnasium environment that goes with it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Discrete

from arena_server.adapters import gym_env
from arena_server.adapters.codec import Codec
from arena_server.adapters.episode import observation_space
from arena_server.adapters.errors import EncodingError
from arena_server.data.episodes.archive import Row
from arena_server.engine.choices import choice_in, same_choice
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.state import Game

_ENTRY_POINT = "arena_server.adapters.minari_spaces:recovered_env"  # Exported datasets hold this, so it never changes.


def recovered_env(name: str, source: str, codec: str, **options: Any) -> Any:
    """The dataset holds the game and its codec, so it needs no store, and a later edit of the game changes nothing."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(f"{name}.js").name)
        path.write_bytes(source.encode())
        return gym_env(path, codec=Codec.from_json(codec), **options)


class NumericSpaces:
    description = "Observations and actions are the numbers of the game's codec."

    def __init__(self, game: Game, players: int, name: str) -> None:
        if not isinstance(game, JavaScriptGame):
            raise EncodingError("Only a JavaScript game has a codec.")
        self._game, self._name = game, name
        self._codec = Codec.of(game.enumerated(), players)

    def encoded(self, run: Sequence[Row]) -> dict[str, Any]:
        views = [*((one["obs"], one["legal"]) for one in run), (run[-1]["next_obs"], run[-1]["next_legal"])]
        offers = [self._choices(*view) for view in views]
        observations = {
            "observation": np.stack([self._codec.encode(observation) for observation, _ in views]),
            "action_mask": np.stack([self._codec.mask(offered) for offered in offers]),
        }
        return {"observations": observations, "actions": np.array(list(map(self._index, run, offers)), np.int64)}

    def for_storage(self) -> tuple[Any, Any, EnvSpec]:
        given = {"name": self._name, "source": self._game.program.source, "codec": self._codec.to_json(), "seat": None}
        spec = EnvSpec(f"arena/{self._name}-v0", _ENTRY_POINT, kwargs=given)
        return observation_space(self._codec), Discrete(len(self._codec.actions)), spec

    def _choices(self, observation: Any, legal: list[str]) -> dict[str, Any]:
        """By the codec's ids, of which a small input has one for each value."""
        if legal and self._game.meta.has_inputs:
            return self._game.enumerated_choices(observation, legal)
        return {action: action for action in legal}

    def _index(self, transition: Row, offered: dict[str, Any]) -> int:
        played = choice_in(transition)
        for action, choice in offered.items():
            if same_choice(choice, played):
                return self._codec.index(action)
        raise EncodingError(f"The move {played!r:.80} is not among those that the game lists.")
