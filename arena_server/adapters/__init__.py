"""An Arena game as a PettingZoo, Gymnasium or OpenSpiel environment. The names here are public: see docs/training.md.

`game` is a file or an id, as on the command line. Each library is imported when it is first needed.
"""

from __future__ import annotations

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

# Importing a submodule for the first time binds its name here, which would later replace the function `codec`.
from arena_server.adapters.codec import Codec
from arena_server.errors import ArenaError

if TYPE_CHECKING:
    from arena_server.adapters.gymnasium_env import ArenaGymEnv
    from arena_server.adapters.gymnasium_vector import ArenaGymVectorEnv, BatchPolicy
    from arena_server.adapters.illegal import OnIllegal
    from arena_server.adapters.openspiel import openspiel_game
    from arena_server.adapters.opponents import Opponent
    from arena_server.adapters.pettingzoo_envs import ArenaAECEnv, ArenaParallelEnv
    from arena_server.adapters.sb3 import ArenaVecEnv
    from arena_server.adapters.textarena_env import ArenaTextEnv
    from arena_server.adapters.vector import ArenaVectorEnv
    from arena_server.engine.sandbox.calls import Engine

__all__ = [
    "ArenaError",
    "Codec",
    "aec_env",
    "codec",
    "gym_env",
    "gym_vector_env",
    "openspiel_game",
    "parallel_env",
    "sb3_vec_env",
    "text_env",
    "trl_env",
    "vector_env",
]


def __getattr__(name: str) -> Any:
    if name == "openspiel_game":
        return import_module("arena_server.adapters.openspiel").openspiel_game
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def codec(game: str | PathLike[str], players: int | None = None) -> Codec:
    """The game's actions as indices and its observations as vectors."""
    from arena_server.adapters.loading import LoadedGame

    return LoadedGame.named(game, players).codec


def aec_env(
    game: str | PathLike[str],
    players: int | None = None,
    *,
    codec: Codec | None = None,
    on_illegal: OnIllegal = "raise",
    render_mode: str | None = None,
) -> ArenaAECEnv:
    """A PettingZoo environment whose agents, `player_0` and up, act one at a time."""
    from arena_server.adapters.loading import LoadedGame
    from arena_server.adapters.pettingzoo_envs import ArenaAECEnv

    return ArenaAECEnv(LoadedGame.named(game, players, codec), on_illegal, render_mode)


def parallel_env(
    game: str | PathLike[str],
    players: int | None = None,
    *,
    codec: Codec | None = None,
    on_illegal: OnIllegal = "repeat",
    render_mode: str | None = None,
) -> ArenaParallelEnv:
    """A PettingZoo environment whose step takes the actions of all agents that have a move."""
    from arena_server.adapters.loading import LoadedGame
    from arena_server.adapters.pettingzoo_envs import ArenaParallelEnv

    return ArenaParallelEnv(LoadedGame.named(game, players, codec), on_illegal, render_mode)


def gym_env(
    game: str | PathLike[str],
    opponent: Opponent = "random",
    seat: int | None = 0,
    *,
    players: int | None = None,
    codec: Codec | None = None,
    on_illegal: OnIllegal = "repeat",
    render_mode: str | None = None,
) -> ArenaGymEnv:
    """A Gymnasium environment for one seat. `opponent` is a seat word, a policy's file or a function."""
    from arena_server.adapters.gymnasium_env import ArenaGymEnv
    from arena_server.adapters.loading import LoadedGame

    return ArenaGymEnv(LoadedGame.named(game, players, codec), opponent, seat, on_illegal, render_mode)


def vector_env(
    game: str | PathLike[str],
    count: int = 64,
    *,
    players: int | None = None,
    codec: Codec | None = None,
    engine: Engine | Literal["auto"] = "quickjs",
) -> ArenaVectorEnv:
    """Many matches for self-play. A step takes one action in each, for whichever seat is to choose there."""
    from arena_server.adapters.loading import LoadedGame
    from arena_server.adapters.vector import ArenaVectorEnv

    return ArenaVectorEnv(LoadedGame.named(game, players, codec, engine), count)


def text_env(
    game: str | PathLike[str],
    *,
    prompt: str | PathLike[str] = "views",
    talk: bool | None = None,
    on_illegal: float = -2.0,
    retries: int = 0,
) -> ArenaTextEnv:
    """Any game with TextArena's interface, and a model seat's prompt and parser. See docs/fine-tuning.md."""
    from arena_server.adapters.text_matches import TextGame
    from arena_server.adapters.textarena_env import ArenaTextEnv

    return ArenaTextEnv(TextGame(game, prompt, talk, on_illegal, retries))


def trl_env(
    game: str | PathLike[str],
    opponent: str | PathLike[str] = "random",
    seat: int | None = None,
    *,
    players: int | None = None,
    one_move: bool = False,
    prompt: str | PathLike[str] = "views",
    talk: bool | None = None,
    on_illegal: float = -2.0,
    retries: int = 0,
) -> type[Any]:
    """A class for the `environment_factory` of TRL's GRPOTrainer. See docs/fine-tuning.md."""
    from arena_server.adapters.text_matches import TextGame
    from arena_server.adapters.trl_envs import Table, rollout_class

    table = Table(TextGame(game, prompt, talk, on_illegal, retries), opponent, seat, players)
    return rollout_class(table, one_move=one_move)


def gym_vector_env(
    game: str | PathLike[str],
    count: int = 64,
    opponent: Literal["random"] | BatchPolicy = "random",
    seat: int | None = 0,
    *,
    players: int | None = None,
    codec: Codec | None = None,
    on_illegal: OnIllegal = "repeat",
) -> ArenaGymVectorEnv:
    """A Gymnasium `VectorEnv` for one seat of many matches. `opponent` gets the observations of several at once."""
    from arena_server.adapters.errors import UsageError
    from arena_server.adapters.gymnasium_vector import ArenaGymVectorEnv
    from arena_server.adapters.loading import LoadedGame

    if opponent != "random" and not callable(opponent):
        advice = "For another seat word, put several of gym_env in your library's own vector environment."
        raise UsageError(f'opponent must be "random" or a function (observations) -> actions. {advice}')
    policy = opponent if callable(opponent) else None
    return ArenaGymVectorEnv(LoadedGame.named(game, players, codec, "auto"), count, policy, seat, on_illegal)


def sb3_vec_env(
    game: str | PathLike[str],
    count: int = 64,
    opponent: Literal["random"] | BatchPolicy = "random",
    seat: int | None = 0,
    *,
    players: int | None = None,
    codec: Codec | None = None,
    on_illegal: OnIllegal = "repeat",
) -> ArenaVecEnv:
    """`gym_vector_env` as a `VecEnv` of Stable-Baselines3, which must be installed."""
    from arena_server.adapters.sb3 import ArenaVecEnv

    return ArenaVecEnv(gym_vector_env(game, count, opponent, seat, players=players, codec=codec, on_illegal=on_illegal))
