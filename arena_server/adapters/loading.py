"""From a game's name to the game and its codec."""

import os
import warnings
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Literal, Self, get_args

from platformdirs import user_data_path

from arena_server.adapters.codec import Codec
from arena_server.adapters.errors import BrokenGameError, UsageError
from arena_server.data.catalog.resolver import find_game
from arena_server.data.store.urls import sqlite_url
from arena_server.engine.games.engine_choice import fastest_engine
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.move_validation import seat_count
from arena_server.engine.quick_step import QuickStepper
from arena_server.engine.sandbox.calls import Engine, GameError
from arena_server.engine.sandbox.own_worker import OwnWorker
from arena_server.engine.source.portability import engine_dependent_features
from arena_server.engine.step_cache import StepCache


def data_folder() -> Path:
    """Where the command line would look, as for the two below."""
    return Path(os.environ.get("ARENA_DATA") or user_data_path("arena")).expanduser().absolute()


def database_url() -> str:
    return os.environ.get("ARENA_DATABASE") or sqlite_url(data_folder() / "arena.db")


def models_file() -> Path | None:
    given, usual = os.environ.get("ARENA_MODELS"), data_folder() / "models.toml"
    return Path(given) if given else usual if usual.exists() else None


@lru_cache(maxsize=64)
def _inferred(spec: GameSpec, players: int) -> str:
    with closing(OwnWorker()) as worker:
        return Codec.of(spec.load(worker), players).to_json()


@dataclass(frozen=True)
class LoadedGame:
    id: str
    spec: GameSpec  # Of the enumerated game, if it takes inputs.
    game: JavaScriptGame
    as_written: JavaScriptGame
    codec: Codec
    worker: OwnWorker
    steps: StepCache

    @classmethod
    def named(
        cls,
        name: str | PathLike[str],
        players: int | None,
        codec: Codec | None = None,
        engine: Engine | Literal["auto"] = "quickjs",
    ) -> Self:
        """The engine "auto" is the fastest that plays the game alike."""
        if not isinstance(name, str | PathLike):
            raise UsageError(f'game must be a path or an id such as "kuhn_poker", not a {type(name).__name__}.')
        if not isinstance(codec, Codec | None):
            raise UsageError("codec must be a Codec. Read a saved one with Codec.load(path).")
        if codec and players not in (None, codec.players):
            raise UsageError(f"This codec is for {codec.players} players, not {players}. Each count has its own.")
        found = find_game(name if isinstance(name, str) else str(Path(name).absolute()), database_url())
        if found.id.startswith("textarena:"):
            raise UsageError(f"{found.id} takes free text, which has no action numbers. Train on it in TextArena.")
        if found.spec.foreign:  # Its views here are prose for people, whose words no sample of play can list.
            raise UsageError(f"{found.id} has tensors and action numbers of its own. Train on it in its own library.")
        if engine not in (*get_args(Engine), "auto"):
            raise UsageError(f'engine must be "quickjs", "v8" or "auto", not {engine!r:.40}.')
        first = "quickjs" if engine == "auto" else engine
        found.check_engine(first)
        if engine == "v8" and (features := engine_dependent_features(found.spec.source)):
            warnings.warn(f"{found.id} uses {', '.join(features)}, in which V8 and QuickJS may differ.", stacklevel=3)
        worker = OwnWorker(first)
        try:
            as_written = JavaScriptGame.load(worker, found.spec.source, trusted=found.spec.trusted)
            game = as_written.enumerated()
            spec = GameSpec(game.program.source)
            players = seat_count(game.meta, codec.players if codec else players)
            codec = codec or Codec.from_json(_inferred(spec, players))
        except GameError as error:
            raise BrokenGameError.of(error) from None
        finally:
            worker.close()  # An environment is often made in one process to be used in another.
        worker.engine = fastest_engine(as_written) if engine == "auto" else engine
        steps = StepCache(QuickStepper(game, players), codec.size)
        return cls(found.id, spec, game, as_written, codec.running_in(worker), worker, steps)
