"""What a helper process runs for a large download."""

from contextlib import closing
from pathlib import Path
from typing import IO, Any

from arena_server.data.episodes.archive import stored_episodes
from arena_server.data.exports.access import may_read
from arena_server.data.exports.code import CodeFinder
from arena_server.data.exports.counts import GameRevision
from arena_server.data.exports.formats import ExportSpec
from arena_server.data.exports.writing import Export
from arena_server.data.proofs import Keyring
from arena_server.data.store import Store
from arena_server.data.store.episodes import EpisodeFilter


def write_export(
    fields: dict[str, Any],
    table_id: str | None,
    is_operator: bool,
    database_url: str,
    data_folder: str,
    scratch: str,
    output: IO[bytes],
) -> None:
    """`data_folder` holds the key that signs an exported folder."""
    spec = ExportSpec(fields["format"], fields["container"], EpisodeFilter(**fields["wanted"]))
    with closing(Store(database_url)) as store, closing(CodeFinder(store)) as code:

        def may_share(game: GameRevision) -> bool:
            """An imported row names a game of another server, so the hash must agree too."""
            local = store.environments.revision(game.id, game.revision)
            same = local is not None and local.code_hash == game.code_hash
            return is_operator or (same and may_read(store, game.id, game.revision, table_id))

        episodes = stored_episodes(store.episodes, spec.wanted)
        keyring = Keyring(Path(data_folder))
        Export(spec, episodes, code, keyring, may_share).to_stream(output, Path(scratch))
