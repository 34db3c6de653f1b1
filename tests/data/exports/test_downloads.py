import asyncio
import io
import json
import tempfile
import zipfile
from contextlib import aclosing, closing

import pytest

import arena_dataset
from arena_server.data.exports import downloads
from arena_server.data.exports.formats import ExportSpec
from arena_server.data.store import Store
from arena_server.data.store.episodes import EpisodeFilter
from tests.support.exports import SHAPESHIFTER, finish
from tests.support.server import seat_two_agents


def operator(server):
    return server.client(headers={"Authorization": f"Bearer {(server.data / 'operator-token').read_text().strip()}"})


def ids_in(response):
    assert response.status_code == 200, response.text
    return {json.loads(line)["match_id"] for line in response.iter_lines()}


def test_a_table_gets_its_own_matches_and_the_operator_all(night, archive):
    assert operator(night.server).get("/api/episodes").content == archive.read_bytes()
    assert ids_in(night.stranger.http.get("/api/episodes")) == {night.ids["strangers"]}
    resigned = night.agent.http.get("/api/episodes?end_reason=resigned&end_reason=timeout,abandoned")
    assert ids_in(resigned) == {night.ids["resigned"], night.ids["pending"]}


@pytest.mark.parametrize("chosen", ["jsonl", "parquet", "minari", "chat", "completions"])
def test_not_even_the_operator_gets_a_live_match(night, chosen):
    refused = operator(night.server).get("/api/episodes", params={"match_id": night.ids["live"], "format": chosen})
    assert refused.status_code == 403


def test_the_tools_link_gives_what_it_was_asked_for(night, archive):
    reply = night.agent.export_episodes(format="parquet", player_type=["human"], end_reason="terminal")
    assert (reply["episodes"], reply["sample"][0]["match_id"]) == (1, night.ids["person"])
    expected = arena_dataset.transitions(archive, player_type="human", unfinished=True)
    assert list(arena_dataset.transitions(reply["url"])) == list(expected)
    assert night.agent.refused("export_episodes", interface=["human"])["code"] == "invalid_arguments"


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("environment=kuhn", 404),
        ("environment={draft}", 404),
        ("environment=kuhn_poker&revision=3", 404),
        ("player_type=bot&interface=mcp", 400),
        ("folder=maybe", 400),
        ("format=jsonl&format=chat", 400),
        ("match_id={bots}&player_type=human", 400),
        ("format=parquet", 404),  # This table's one match has no transition, which only the export's process finds out.
    ],
)
def test_a_refusal_is_an_error_and_no_file(night, query, status):
    response = night.stranger.http.get("/api/episodes?" + query.format(draft=night.draft, **night.ids))
    assert (response.status_code, response.json()["ok"]) == (status, False)


def test_a_drafts_source_goes_only_to_its_table(server):
    host, guest, _ = seat_two_agents(server, SHAPESHIFTER)
    for _ in range(3):
        host.move()
        guest.move()
    host.move()
    finish(guest)

    def download(agent):
        response = agent.http.get("/api/episodes?format=chat&folder=true")
        assert response.headers["content-type"] == "application/zip"
        return zipfile.ZipFile(io.BytesIO(response.content))

    own, theirs = download(host), download(guest)
    assert [own.read(name).decode() for name in own.namelist() if name.endswith(".js")] == [SHAPESHIFTER]
    assert [name.partition("/")[0] for name in theirs.namelist()] == ["README.md", "chat", "proof.json"]
    assert b"not published, so left out" in theirs.read("README.md")


def test_a_large_archive_comes_from_a_process_that_ends_with_its_reader(night, archive, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "_SMALL_ROWS", 0)
    monkeypatch.setattr(downloads, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(downloads, "AT_ONCE", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    spec = ExportSpec("jsonl", "file", EpisodeFilter())

    async def leave_and_come_back(source):
        async with aclosing(source.blocks(spec, downloads.Reader())) as blocks:
            assert await anext(blocks) == archive.read_bytes()[:1000]
        assert not [*tmp_path.iterdir()]
        return b"".join([block async for block in source.blocks(spec, downloads.Reader())])

    with closing(Store(f"sqlite:///{night.data}/arena.db")) as store:
        assert asyncio.run(leave_and_come_back(downloads.Downloads(store, tmp_path))) == archive.read_bytes()
