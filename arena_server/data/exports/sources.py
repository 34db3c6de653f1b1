"""What `arena export` reads: the store, or earlier exports."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from arena_dataset import who_played
from arena_server.data.episodes.archive import Episode, archive_files, stored_episodes
from arena_server.data.exports.access import require_known
from arena_server.data.exports.code import CodeFinder
from arena_server.data.exports.counts import Tally
from arena_server.data.exports.destination import require_other_than
from arena_server.data.exports.filters import passes, require_players
from arena_server.data.exports.formats import ExportSpec
from arena_server.data.exports.inputs import open_inputs
from arena_server.data.exports.progress import Progress, counted
from arena_server.data.exports.repeats import Repeats, id_conflict
from arena_server.data.exports.writing import Export
from arena_server.data.proofs import Keyring
from arena_server.data.store.episodes import PLAYER_NAMES, EpisodeFilter
from arena_server.data.store.reading import reading_store
from arena_server.data.store.urls import is_postgres, shown, sqlite_file, store_exists
from arena_server.errors import ArenaError

_STAGE = "Exporting matches"


@contextmanager
def from_store(spec: ExportSpec, database_url: str, data: Path, progress: Progress) -> Iterator[Export]:
    if not store_exists(database_url):
        path = shown(database_url)
        raise ArenaError("not_found", f"There is no store at {path}. Pass the server's --data, or files to convert.")
    with reading_store(database_url) as store, closing(CodeFinder(store)) as code:
        require_known(store, spec.wanted)
        stored, tally = store.episodes, Tally()
        episodes = counted(stored_episodes(stored, spec.wanted), progress, _STAGE, stored.size(spec.wanted)[0])
        yield Export(spec, episodes, code, _keyring_if_usable(spec, data, tally), tally=tally, progress=progress)


@contextmanager
def from_files(
    spec: ExportSpec, names: Sequence[str], games: Sequence[str], database_url: str, data: Path, progress: Progress
) -> Iterator[Export]:
    with open_inputs(names, games, database_url) as inputs:
        tally, read = Tally(), counted(inputs.episodes(), progress, _STAGE)
        episodes = _deduplicated(_passing(read, spec.wanted), tally)
        keyring = _keyring_if_usable(spec, data, tally)
        yield Export(spec, episodes, inputs.code, keyring, origin="files", tally=tally, progress=progress)


def require_not_read(output: Path, names: Sequence[str], database_url: str, data: Path) -> None:
    """A folder among `names` stands for the archives in it."""
    paths = [Path(name).expanduser() for name in names]
    store = [] if is_postgres(database_url) else [sqlite_file(database_url)]
    require_other_than(output, [*paths, *archive_files(paths), *store, Keyring(data).path])


def _passing(episodes: Iterable[Episode], wanted: EpisodeFilter) -> Iterator[Episode]:
    known: dict[str, dict[str, None]] = {name: {} for name in PLAYER_NAMES if name in wanted.of_seats}
    for episode in episodes:
        for name, values in known.items():
            names = (who_played(episode, seat)[name] for seat in range(len(episode["seats"])))
            values.update(dict.fromkeys(filter(None, names)))
        if passes(episode, wanted):
            yield episode
    require_players(wanted, known)


def _deduplicated(episodes: Iterable[Episode], tally: Tally) -> Iterator[Episode]:
    repeats = Repeats()
    for episode in episodes:
        match repeats.compare(episode):
            case "new":
                yield episode
            case "duplicate":
                tally.repeated += 1
            case "conflict":
                raise ArenaError("invalid_arguments", f"{id_conflict(episode)} Leave one of the two out.")


def _keyring_if_usable(spec: ExportSpec, data: Path, tally: Tally) -> Keyring | None:
    """In a read-only data folder, a key can be neither made nor repaired. The export then goes without a proof."""
    keyring = Keyring(data)
    if spec.container in ("folder", "zip") and data.exists() and not os.access(data, os.W_OK):
        try:
            keyring.signing_key()
        except ArenaError as error:
            tally.unsigned = f"{data} is read-only, and has no signing key that can be used. {error.message}"
            return None
    return keyring
