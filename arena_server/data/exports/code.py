"""Finds the code that an episode was played with. Only its hash counts, never its name."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from arena_server.data.catalog.resolver import files_by_hash, stored_by_hash
from arena_server.data.store import Store
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.state import Game
from arena_server.errors import ArenaError

GAMES_FOLDER = "games"


class MissingCodeError(ArenaError):
    def __init__(self, code: dict[str, Any], problem: str) -> None:
        super().__init__("not_found", f'The code of "{code["id"]}" revision {code["revision"]} {problem}')


class CodeFinder:
    """`code` is an episode row's `environment`. Close the finder, which may have started a worker.

    `store` may be a function, which is called only when the code is in no file.
    """

    def __init__(
        self, store: Store | Callable[[], Store | None], folders: Sequence[Path] = (), given: Sequence[GameSpec] = ()
    ) -> None:
        self._store = cache(store) if callable(store) else lambda: store
        self._folders = folders
        self._given = given
        self._worker: Worker | None = None
        self._find = lru_cache(maxsize=64)(self._search)
        self._load = lru_cache(maxsize=64)(self._load_spec)

    def spec(self, code: dict[str, Any]) -> GameSpec:
        if spec := self._find(code["id"], code["code_hash"]):
            return spec
        places = "beside the export, in --game, among the shipped games or in the store"
        advice = "Pass the file that was played with --game, or export it again as a folder, which holds the code."
        raise MissingCodeError(code, f"(hash {code['code_hash'][:12]}) is not {places}. {advice}")

    def game(self, code: dict[str, Any]) -> Game:
        game = self._load(self.spec(code))
        if isinstance(game, str):
            raise MissingCodeError(code, f"does not load here: {game}")
        return game

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _load_spec(self, spec: GameSpec) -> Game | str:
        self._worker = self._worker or Worker()
        try:
            return spec.load(self._worker)
        except (GameError, ArenaError) as error:
            return f"{str(error).rstrip('.')}."

    def _search(self, environment_id: str, code_hash: str) -> GameSpec | None:
        if is_foreign(environment_id):
            named = GameSpec(environment_id, foreign=True)
            return named if named.code_hash == code_hash else None
        if spec := self._in_files.get(code_hash):
            return spec
        return stored_by_hash(store, code_hash) if (store := self._store()) else None

    @cached_property
    def _in_files(self) -> dict[str, GameSpec]:
        return files_by_hash(self._folders) | {spec.code_hash: spec for spec in self._given if not spec.foreign}
