"""What a GAME argument names: a file, a shipped or stored game's id, or a game of another library."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path

from arena_server import assets
from arena_server.data.catalog.editions import Edition
from arena_server.data.store import Store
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
    from_client: bool = False
    utility: Utility | None = None  # Known only for a shipped or stored game.

    def load(self, sandbox: Sandbox) -> Game:
        try:
            return self.spec.load(sandbox)
        except GameError as error:
            raise ArenaError("game_error", f"{self.id} does not load: {error}. Try `arena validate`.") from None

    def check_engine(self, engine: str) -> None:
        if engine != "quickjs" and self.spec.foreign:
            raise ArenaError("invalid_arguments", f"{self.id} is not JavaScript, so it has no choice of engine.")
        if engine != "quickjs" and self.from_client:
            advice = "To trust it with V8, read its source and save that as a file."
            raise ArenaError("forbidden", f"{self.id} came from a client, and such code runs only on QuickJS. {advice}")


def is_file(game: str) -> bool:
    return Path(game).is_file() or "/" in game or game.endswith(".js")


def shipped_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(assets.ENVIRONMENTS.glob("*.js"))}


def _unknown(game: str, alike: Sequence[str] = ()) -> ArenaError:
    advice = f"Did you mean {' or '.join(alike)}?" if alike else f"Shipped: {', '.join(shipped_files())}."
    return ArenaError("not_found", f'"{game}" is neither a file nor a stored game. {advice}')


def stored_edition(store: Store, name: str) -> Edition:
    """`id@3` is that revision. A bare id is what was published or else submitted, never its owner's edits since."""
    environment, number = store.environments.get(name), None
    if environment is None and (pinned := re.fullmatch(r"(.+)@([1-9][0-9]{0,8})", name)):
        environment, number = store.environments.get(pinned[1]), int(pinned[2])
    if environment is None:
        alike = [found for found, _ in store.environments.visible_to("", name, 0, _MOST_SUGGESTED)]
        raise _unknown(name, alike)
    number = number or store.environments.last_published(environment.id) or environment.submitted_revision
    revision = store.environments.revision(environment.id, number or environment.head_revision)
    if revision is None:
        newest = f"The newest is {environment.head_revision}."
        raise ArenaError("not_found", f'"{environment.id}" has no revision {number}. {newest}')
    return Edition(environment, revision)


def existing_store(database_url: str | None, game: str, *, to_write: bool = False) -> AbstractContextManager[Store]:
    if database_url is None or not store_exists(database_url):
        raise _unknown(game)
    return closing(Store(database_url)) if to_write else reading_store(database_url)


def find_game(game: str, database_url: str | None = None) -> NamedGame:
    if is_foreign(game):
        game_id = load_foreign(game).id
        return NamedGame(game_id, GameSpec(game_id, foreign=True))
    if is_file(game):
        return NamedGame(Path(game).stem, GameSpec(read_source(Path(game))))
    if game in shipped_files():
        return NamedGame(
            game, GameSpec(shipped_files()[game].read_text("utf-8")), validated=True, utility=SHIPPED_UTILITY.get(game)
        )
    with existing_store(database_url, game) as store:
        edition = stored_edition(store, game)
        from_client = edition.environment.owner_table is not None or edition.environment.origin == "imported"
        return NamedGame(edition.id, edition.spec, edition.number, edition.validated, from_client, edition.utility)
