"""The one place where a name or a hash gives a game: a file, a shipped or stored game, or one of another library."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from arena_server import assets, limits
from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.foreign import foreign_edition
from arena_server.data.store import Store
from arena_server.data.store.environments import Environment, EnvironmentStore
from arena_server.data.store.episodes import EpisodeStore
from arena_server.data.store.reading import reading_store
from arena_server.data.store.urls import store_exists
from arena_server.engine.games.foreign.game import load as load_foreign
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.meta import Utility
from arena_server.engine.sandbox.calls import GameError, Sandbox
from arena_server.engine.source.loading import read_source
from arena_server.engine.state import Game
from arena_server.engine.utility import SHIPPED_UTILITY
from arena_server.errors import ArenaError

_MOST_SUGGESTED = 5


@dataclass(frozen=True)
class NamedGame:
    id: str
    spec: GameSpec
    revision: int = 1
    validated: bool = False
    utility: Utility | None = None  # Known only for a shipped or stored game.

    def load(self, sandbox: Sandbox) -> Game:
        try:
            return self.spec.load(sandbox)
        except GameError as error:
            raise ArenaError("game_error", f"{self.id} does not load: {error}. Try `arena validate`.") from None

    def check_engine(self, engine: str) -> None:
        if engine != "quickjs" and self.spec.foreign:
            raise ArenaError("invalid_arguments", f"{self.id} is not JavaScript, so it has no choice of engine.")
        if engine != "quickjs" and not self.spec.trusted:
            advice = "To trust it with V8, read its source and save that as a file."
            raise ArenaError("forbidden", f"{self.id} came from a client, and such code runs only on QuickJS. {advice}")


def is_file(game: str) -> bool:
    return Path(game).is_file() or "/" in game or game.endswith(".js")


def shipped_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(assets.ENVIRONMENTS.glob("*.js"))}


def earlier_files(game_id: str = "*") -> list[Path]:
    """The revisions of a shipped game that earlier releases had, from the first. Their exports name them by hash."""
    paths = (assets.ENVIRONMENTS / "earlier").glob(f"{game_id}@*.js")
    return sorted(paths, key=lambda path: int(path.stem.partition("@")[2]))


def _unknown(game: str, alike: Sequence[str] = ()) -> ArenaError:
    advice = f"Did you mean {' or '.join(alike)}?" if alike else f"Shipped: {', '.join(shipped_files())}."
    return ArenaError("not_found", f'"{game}" is neither a file nor a stored game. {advice}')


def find_edition(
    environments: EnvironmentStore,
    game_id: str,
    revision: int | None = None,
    newest: Callable[[Environment], int | None] = lambda environment: environment.head_revision,
    is_visible: Callable[[Edition], bool] = lambda _edition: True,
) -> Edition | None:
    """None if the game has no `newest` revision. What the caller may not see looks like what does not exist."""
    if is_foreign(game_id):
        if revision not in (None, 1):
            raise ArenaError("not_found", "A game of another library has only revision 1.")
        return foreign_edition(game_id)
    environment = environments.get(game_id)
    if environment is None or not (latest := newest(environment)):
        return None
    found = environments.revision(game_id, revision or latest)
    if found is None or not is_visible(edition := Edition(environment, found)):
        raise ArenaError("not_found", f'"{game_id}" has no revision {revision}. The newest is {latest}.')
    return edition


def pinned_edition(environments: EnvironmentStore, game_id: str, revision: int) -> Edition:
    """What a match was started with. Another library's game has its stored description, and so needs no library."""
    environment, found = environments.get(game_id), environments.revision(game_id, revision)
    if environment and found:
        return Edition(environment, found)
    if not is_foreign(game_id):
        raise ArenaError("not_found", f'The owner of "{game_id}" has deleted it.')
    return foreign_edition(game_id)


def stored_edition(store: Store, name: str) -> Edition:
    """`id@3` is that revision. A bare id is what was published or else submitted, never its owner's edits since."""
    environments, game_id, number = store.environments, name, None
    if environment := environments.get(name):
        number = environments.last_published(name) or environment.submitted_revision
    elif pinned := re.fullmatch(r"(.+)@([1-9][0-9]{0,8})", name):
        game_id, number = pinned[1], int(pinned[2])
    if edition := find_edition(environments, game_id, number):
        if edition.environment.deleted_at:
            raise ArenaError("not_found", f'The owner of "{game_id}" has deleted it. It is kept only for its matches.')
        return edition
    raise _unknown(name, [alike for alike, _ in environments.visible_to("", name, 0, _MOST_SUGGESTED)])


def existing_store(database_url: str | None, game: str, *, to_write: bool = False) -> AbstractContextManager[Store]:
    if database_url is None or not store_exists(database_url):
        raise _unknown(game)
    return closing(Store(database_url)) if to_write else reading_store(database_url)


def find_game(game: str, database_url: str | None = None) -> NamedGame:
    if is_foreign(game):
        game_id = load_foreign(game).id
        return NamedGame(game_id, GameSpec(game_id, foreign=True))
    if is_file(game):
        return NamedGame(Path(game).stem, GameSpec(read_source(Path(game)), trusted=True))
    if game in shipped_files():
        spec = GameSpec(shipped_files()[game].read_text("utf-8"), trusted=True)
        return NamedGame(game, spec, len(earlier_files(game)) + 1, validated=True, utility=SHIPPED_UTILITY.get(game))
    with existing_store(database_url, game) as store:
        edition = stored_edition(store, game)
        return NamedGame(edition.id, edition.spec, edition.number, edition.validated, edition.utility)


def files_by_hash(folders: Iterable[Path]) -> dict[str, GameSpec]:
    """Every revision of the shipped games, and the games in the folders."""
    paths = [path for folder in folders for path in sorted(folder.glob("*.js"))]
    specs = [GameSpec(source) for path in paths for source in _readings(path)]
    specs += [GameSpec(path.read_text("utf-8"), trusted=True) for path in (*shipped_files().values(), *earlier_files())]
    return {spec.code_hash: spec for spec in specs}


def stored_by_hash(store: Store, code_hash: str) -> GameSpec | None:
    keys = (key for key in EpisodeStore(store.database).revisions_with(code_hash) if not is_foreign(key[0]))
    return next((GameSpec(found.source) for key in keys if (found := store.environments.revision(*key))), None)


def _readings(path: Path) -> Iterator[str]:
    """As it is, and then without what a checkout on Windows or an editor may have added."""
    with suppress(OSError, UnicodeError, ArenaError):
        if path.stat().st_size <= 2 * limits.SOURCE_BYTES:
            data = path.read_bytes()
            yield data.decode(errors="replace")
            if not data.isascii() or b"\r" in data:
                yield read_source(path)
