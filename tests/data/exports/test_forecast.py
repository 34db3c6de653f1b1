"""The data page's counts are those of the files that are then written."""

import io
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from arena_server.data.episodes.archive import stored_episodes
from arena_server.data.exports.code import CodeFinder
from arena_server.data.exports.filters import parse_filter
from arena_server.data.exports.formats import ExportSpec
from arena_server.data.exports.writing import Export
from arena_server.data.store import Store
from arena_server.errors import ArenaError


@pytest.fixture(scope="module")
def written(night, tmp_path_factory):
    with closing(Store(night.server.database_url)) as store, closing(CodeFinder(store)) as code:
        table = store.tables.find("agent_key", night.agent.key)

        def write(name, filters):
            wanted = replace(parse_filter(filters.items()), table_id=table.id)
            spec = ExportSpec(name, "zip" if name == "minari" else "file", wanted)
            export = Export(spec, stored_episodes(store.episodes, wanted), code, None)
            with suppress(ArenaError):  # Nothing is left to write, which the tally then shows.
                export.to_stream(io.BytesIO(), tmp_path_factory.mktemp("scratch"))
            return export.tally

        yield write


@pytest.mark.parametrize(
    "query",
    [
        "",
        "end_reason=resigned",
        "player_type=human",
        "player_type=agent",
        "interface=llm",
        "interface=http",
        "model=stand-in-1",
        "environment=tic_tac_toe&player_id=bot:random",
    ],
)
def test_each_formats_count_is_that_of_its_file(night, written, query):
    filters = dict(pair.split("=") for pair in query.split("&") if pair)
    for name, said in night.person.count_downloads(filters=filters)["formats"].items():
        tally = written(name, filters)
        assert (said["matches"], said["moves"]) == (tally.matches.total(), tally.decisions.total()), name
        left_out = dict(said["cut_short"], no_decision=said["no_decision"])
        assert {reason: count for reason, count in left_out.items() if count} == tally.left_out, name


def test_what_is_left_out_is_counted_by_its_reason(night):
    formats = night.person.count_downloads()["formats"]
    assert [formats[name]["matches"] for name in ("jsonl", "parquet", "chat")] == [66, 64, 65]
    assert formats["parquet"]["cut_short"] == [["resigned", 2]]
    assert [formats[name]["fallbacks"] for name in ("jsonl", "parquet", "chat")] == [0, 0, 1]
