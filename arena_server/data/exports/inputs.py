"""The exports that a command is given: files, folders, zips and URLs."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arena_server.data.catalog.resolver import find_game
from arena_server.data.episodes.archive import Episode, read_archives
from arena_server.data.episodes.row_types import check_row_types
from arena_server.data.exports.code import GAMES_FOLDER, CodeFinder
from arena_server.data.store import Store
from arena_server.data.store.reading import reading_store
from arena_server.errors import ArenaError


@dataclass(frozen=True)
class Inputs:
    sources: Sequence[Path | str]
    code: CodeFinder
    zips: dict[str, str]  # Where each was unpacked, and its name.

    def episodes(self, *, cross_check: bool = True) -> Iterator[Episode]:
        return map(check_row_types, read_archives(self.sources, cross_check=cross_check))

    def as_given(self, text: str) -> str:
        """Replaces each temporary folder's path with the name of the zip that was unpacked there."""
        for unpacked, name in self.zips.items():
            text = text.replace(unpacked, name)
        return text


@contextmanager
def open_inputs(names: Sequence[str], games: Sequence[str], database_url: str | None) -> Iterator[Inputs]:
    """The store is only searched for code, and is not created if it is missing."""
    with ExitStack() as stack:
        zips: dict[str, str] = {}
        sources = [_source(name, stack, zips) for name in names]
        store = partial(_store_if_any, database_url, stack)
        folders = [folder for source in sources if isinstance(source, Path) for folder in _game_folders(source)]
        given = [find_game(game, database_url).spec for game in games]
        inputs = Inputs(sources, stack.enter_context(closing(CodeFinder(store, folders, given))), zips)
        try:
            yield inputs
        except ArenaError as error:
            error.message = inputs.as_given(error.message)
            raise


def _store_if_any(database_url: str | None, stack: ExitStack) -> Store | None:
    try:
        return stack.enter_context(reading_store(database_url)) if database_url else None
    except ArenaError as error:
        if error.code == "not_found":
            return None
        raise


def _source(name: str, stack: ExitStack, zips: dict[str, str]) -> Path | str:
    if name.lower().startswith(("http://", "https://")):
        return name
    path = Path(name).expanduser()
    if not path.exists():
        raise ArenaError("not_found", f"There is no file or folder {name}.")
    if path.suffix.lower() != ".zip" or path.is_dir():
        return path
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="arena-"))
    try:
        with zipfile.ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > shutil.disk_usage(folder).free:
                raise ArenaError("too_large", f"{name} is too large to unpack in the temporary folder. Set TMPDIR.")
            packed.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise ArenaError("invalid_arguments", f"Cannot unpack {name}: {error}. Download it again.") from None
    # A file manager zips the folder itself, and macOS adds one of its own.
    inside = [one for one in Path(folder).iterdir() if one.name != "__MACOSX" and not one.name.startswith(".")]
    root = inside[0] if len(inside) == 1 and inside[0].is_dir() else Path(folder)
    zips[str(root)] = name
    return root


def _game_folders(source: Path) -> list[Path]:
    return sorted(source.rglob(GAMES_FOLDER)) if source.is_dir() else [source.parent / GAMES_FOLDER, source.parent]
