"""Access control for exports: which studies, players, game names and code a table may see."""

from arena_server.data.exports.filters import require_players
from arena_server.data.store import Store
from arena_server.data.store.episodes import PLAYER_NAMES, EpisodeFilter
from arena_server.engine.games.foreign import names
from arena_server.errors import ArenaError


def require_known(store: Store, wanted: EpisodeFilter) -> None:
    _require_known_game(store, wanted)
    if wanted.study is not None and wanted.table_id is not None:
        raise ArenaError("forbidden", "A study's matches belong to no visitor's table. Use the operator's token.")
    if wanted.study is not None and not store.episodes.has_study(wanted.study):
        raise ArenaError("not_found", "There is no study of that id here. `arena study list` has the ids.")
    if not wanted.of_seats.keys().isdisjoint(PLAYER_NAMES):
        require_players(wanted, store.episodes.player_names(wanted.table_id))


def _require_known_game(store: Store, wanted: EpisodeFilter) -> None:
    """A misspelt id would look like a game that nobody has played. A table learns nothing of another's drafts."""
    game, revision = wanted.environment, wanted.revision
    if game is None or (names.is_foreign(game) and revision in (None, 1)):
        return
    episodes = store.episodes
    if wanted.table_id is None:
        known = episodes.has_game(game, revision)
    else:
        played = EpisodeFilter(game, revision, table_id=wanted.table_id)
        known = may_read(store, game, revision, wanted.table_id) or episodes.latest(played) is not None
    if not known:
        what = f'game "{game}"' if revision is None else f'revision {revision} of "{game}"'
        raise ArenaError("not_found", f"There is no {what} here. Check the id, or leave the filter out.")


def may_read(store: Store, environment_id: str, revision: int | None, table_id: str | None) -> bool:
    """Whether the code is public, or the table's own."""
    environment = store.environments.get(environment_id)
    if environment is None:
        return False
    own = table_id is not None and environment.owner_table == table_id
    found = store.environments.revision(environment_id, revision or environment.public_revision or 1)
    listed = environment.public_revision is not None
    return found is not None and (own or (listed and (found.is_public or environment.origin == "watched")))
