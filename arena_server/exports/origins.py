"""What `arena export` reads: the store, or earlier exports."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from arena_server.episodes.archive import stored_episodes
from arena_server.errors import ArenaError
from arena_server.exports.access import require_known
from arena_server.exports.code import CodeFinder
from arena_server.exports.filters import passes
from arena_server.exports.formats import Order
from arena_server.exports.inputs import opened
from arena_server.exports.writing import Export
from arena_server.proofs import Keyring
from arena_server.store import Store
from arena_server.store.episodes import EpisodeStore
from arena_server.store.urls import shown, store_exists


@contextmanager
def from_store(order: Order, database_url: str, keyring: Keyring) -> Iterator[Export]:
    if not store_exists(database_url):
        path = shown(database_url)
        raise ArenaError("not_found", f"There is no store at {path}. Pass the server's --data, or files to convert.")
    with closing(Store(database_url)) as store, closing(CodeFinder(store)) as code:
        require_known(store, order.wanted)
        yield Export(order, stored_episodes(EpisodeStore(store.database), order.wanted), code, keyring)


@contextmanager
def from_files(
    order: Order, names: Sequence[str], games: Sequence[str], database_url: str, keyring: Keyring
) -> Iterator[Export]:
    with opened(names, games, database_url) as inputs:
        episodes = (episode for episode in inputs.episodes() if passes(episode, order.wanted))
        yield Export(order, episodes, inputs.code, keyring, origin="files")
