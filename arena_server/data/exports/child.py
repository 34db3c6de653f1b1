"""The process behind a large download. It reads one JSON line, and writes the export to its standard output."""

import json
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path
from typing import IO, Any, NoReturn

from arena_server.data.episodes.archive import stored_episodes
from arena_server.data.exports.access import may_read
from arena_server.data.exports.code import CodeFinder
from arena_server.data.exports.counts import Code
from arena_server.data.exports.formats import Order
from arena_server.data.exports.writing import Export
from arena_server.data.proofs import Keyring
from arena_server.data.store import Store
from arena_server.data.store.episodes import EpisodeFilter, EpisodeStore
from arena_server.engine.processes.confinement import limit_memory
from arena_server.errors import ArenaError

_BLOCK_BYTES = 1 << 16


def _export(job: dict[str, Any], output: IO[bytes]) -> None:
    order = Order(job["format"], job["shape"], EpisodeFilter(**job["wanted"]))
    with closing(Store(job["database_url"])) as store, closing(CodeFinder(store)) as code:

        def may_share(game: Code) -> bool:
            """An imported row names a game of another server, so the hash must agree too."""
            local = store.environments.revision(game.id, game.revision)
            same = local is not None and local.code_hash == game.code_hash
            return job["is_operator"] or (same and may_read(store, game.id, game.revision, job["reader"]))

        episodes = stored_episodes(EpisodeStore(store.database), order.wanted)
        keyring = Keyring(Path(job["data_folder"]))
        Export(order, episodes, code, keyring, may_share).to_stream(output, Path(job["scratch"]))


def _refuse(job: dict[str, Any], error: ArenaError) -> NoReturn:
    Path(job["refusal"]).write_text(json.dumps([error.code, error.message]))
    os._exit(1)  # Without flushing, so that a refusal that comes early is still an HTTP error.


def _main() -> None:
    job = json.load(sys.stdin)
    limit_memory(job["memory"])
    # The export gets the pipe to itself, whatever a library prints.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb", _BLOCK_BYTES)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        _export(job, output)
        output.close()
    except ArenaError as error:
        _refuse(job, error)
    except MemoryError as error:
        error.__traceback__ = None  # Frees what the export held.
        problem = f"This export needed more than {job['memory'] >> 20:,} MiB of memory."
        advice = "Narrow the filters, or ask the operator to run `arena export`."
        _refuse(job, ArenaError("too_large", f"{problem} {advice}"))
    except BrokenPipeError:  # The server has gone.
        shutil.rmtree(job["scratch"], ignore_errors=True)
        os._exit(1)


if __name__ == "__main__":
    _main()
