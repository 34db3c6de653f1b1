"""Finds the code that an episode was played with. Only its hash counts, never its name."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from arena_server import limits
from arena_server.data.catalog.resolver import shipped_files
from arena_server.data.store import Store
from arena_server.data.store.episodes import EpisodeStore
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.worker import Worker
from arena_server.engine.source.loading import read_source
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
        return self._in_files.get(code_hash) or self._in_store(code_hash)

    @cached_property
    def _in_files(self) -> dict[str, GameSpec]:
        beside = [path for folder in self._folders for path in sorted(folder.glob("*.js"))]
        specs = [GameSpec(source) for path in [*shipped_files().values(), *beside] for source in _readings(path)]
        return {spec.code_hash: spec for spec in [*specs, *self._given] if not spec.foreign}

    def _in_store(self, code_hash: str) -> GameSpec | None:
        if (store := self._store()) is None:
            return None
        for key in EpisodeStore(store.database).revisions_with(code_hash):
            if not is_foreign(key[0]) and (revision := store.environments.revision(*key)):
                return GameSpec(revision.source)
        return None


def _readings(path: Path) -> Iterator[str]:
    """As it is, and then without what a checkout on Windows or an editor may have added."""
    with suppress(OSError, UnicodeError, ArenaError):
        if path.stat().st_size <= 2 * limits.SOURCE_BYTES:
            data = path.read_bytes()
            yield data.decode(errors="replace")
            if not data.isascii() or b"\r" in data:
                yield read_source(path)
