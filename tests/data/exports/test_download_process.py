import asyncio
import json
import sys
from contextlib import closing

import pytest

from arena_server import limits
from arena_server.data.exports.downloads import Downloads, Reader
from arena_server.data.exports.formats import ExportSpec
from arena_server.data.store import Store
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.errors import ArenaError

# A stand-in for the export, which reports the process's environment and then asks for too much memory.
GREEDY_EXPORT = """
import json, os, pathlib
from arena_server.data.exports.writing import Export
def greedy(*_):
    pathlib.Path(__file__).with_name("environment.json").write_text(json.dumps(dict(os.environ)))
    bytearray({size})
Export.to_stream = greedy
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit")
def test_a_download_has_no_secret_and_limited_memory(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(GREEDY_EXPORT.format(size=limits.JOB_MEMORY_BYTES))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for name in ("ARENA_OPERATOR_TOKEN", "SOME_MODEL_KEY", "PGPASSWORD"):
        monkeypatch.setenv(name, "the-secret")

    async def download(store):
        await anext(Downloads(store, tmp_path).blocks(ExportSpec("chat", "file", EpisodeFilter()), Reader()))

    with closing(Store(f"sqlite:///{tmp_path}/arena.db")) as store, pytest.raises(ArenaError, match="MiB") as raised:
        asyncio.run(download(store))
    assert raised.value.code == "too_large"
    assert "the-secret" not in json.loads((tmp_path / "environment.json").read_text()).values()
