"""Where `arena export` writes, and what it leaves alone."""

import gzip
import shutil
import tracemalloc
import zipfile

import pytest

from arena_server.data.exports.destination import STANDARD_OUTPUT, require_other_than
from arena_server.errors import ArenaError
from tests.support.exports import rows_of, run


def test_each_shape_holds_the_same_archive_and_no_live_match(night, archive, tmp_path):
    plain = night.export(tmp_path / "new" / "a.jsonl").read_bytes()
    assert plain == archive.read_bytes()
    assert night.ids["live"].encode() not in plain
    assert gzip.decompress(night.export(tmp_path / "a.jsonl.gz").read_bytes()) == plain
    with zipfile.ZipFile(night.export(tmp_path / "a.zip")) as packed:
        assert packed.read("episodes.jsonl") == plain
    assert run("export", "--data", night.data, "-o", "-").stdout == plain.decode()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl.gz", "a.zip", "new"]


def test_other_data_is_never_replaced_unasked(archive, tmp_path):
    taken = tmp_path / "taken.jsonl"
    taken.write_text("mine")
    for options in ([taken], [tmp_path], [tmp_path, "--force"], [archive, "--force"]):
        assert run("export", archive, "-o", *options).status == 2
    assert ([*tmp_path.iterdir()], taken.read_text()) == ([taken], "mine")
    assert run("export", archive, "-o", taken, "--force", "--json").json["episodes"] == 67
    assert taken.read_bytes() == archive.read_bytes()


def test_an_input_is_never_the_output(exported, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    archive = shutil.copytree(exported, tmp_path / "night") / "episodes.jsonl"
    (tmp_path / "link.jsonl").symlink_to(archive)
    before = archive.read_bytes()
    for source, output in (
        (archive.parent, archive),
        (archive, tmp_path / "link.jsonl"),
        (archive, "~/night/episodes.jsonl"),
        ("~/night/episodes.jsonl", archive),
    ):
        ran = run("export", source, "--player-type", "human", "-o", output, "--force")
        assert (ran.status, "is also being read" in ran.output, archive.read_bytes()) == (2, True, before)
    with archive.open("a") as appended, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", appended)
        with pytest.raises(ArenaError, match="is also being read"):
            require_other_than(STANDARD_OUTPUT, [archive])


@pytest.mark.parametrize("name", ["old.parquet", "folder", "folder.zip"])
def test_a_failed_export_leaves_things_as_they_were(archive, tmp_path, name):
    (tmp_path / "torn.jsonl").write_bytes(archive.read_bytes()[:-30])
    (tmp_path / "old.parquet").write_text("mine")
    ran = run("export", tmp_path / "torn.jsonl", "-o", tmp_path / name, "--force")
    assert (ran.status, f"torn.jsonl:{len(rows_of(archive))}: the last line is cut off" in ran.output) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["old.parquet", "torn.jsonl"]
    assert (tmp_path / "old.parquet").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("-o a.jsonl --format parquet", "no name for a parquet export"),
        ("-o a.parquet --format minari", "no name for a minari export"),
        ("-o a.csv", "no name for a jsonl export"),
        ("-o a --format xml", "format must be one of"),
        ("-o a --environment kuhn", 'no game "kuhn"'),
        ("-o a --environment kuhn_poker --revision 7", "no revision 7"),
        ("-o a.jsonl --environment othello", "nothing to export"),
        ("-o a.jsonl --data nowhere", "no store at"),
        ("-o a.jsonl absent.jsonl", "no file or folder absent.jsonl"),
    ],
)
def test_bad_usage_writes_nothing(night, tmp_path, monkeypatch, options, said):
    monkeypatch.chdir(tmp_path)
    ran = run("export", "--data", night.data, "--json", *options.split())
    assert (ran.status, [*tmp_path.iterdir()]) == (2, [])
    assert said in ran.json["error"]["message"]


def test_a_conversion_says_whose_code_it_lacks(night, archive, tmp_path):
    alone = tmp_path / "alone.jsonl"
    alone.write_bytes(archive.read_bytes())
    assert run("export", alone, "-o", tmp_path / "folder", "--json").json["missing_sources"] == [night.draft]
    chat = run("export", alone, "-o", tmp_path / "chat", "--format", "chat")
    assert (chat.status, "--game" in chat.output) == (2, True)


def test_memory_hardly_grows_with_the_export(archive, tmp_path, monkeypatch):
    monkeypatch.setattr("arena_server.data.exports.parquet._GROUP_BYTES", 100_000)

    def peak(copies):
        renamed = (archive.read_bytes().replace(b'"match_id":"', b'"match_id":"%d' % copy) for copy in range(copies))
        (tmp_path / "in.jsonl").write_bytes(b"".join(renamed))
        tracemalloc.start()
        try:
            assert run("export", tmp_path / "in.jsonl", "-o", tmp_path / f"{copies}.parquet").status == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert run("export", archive, "-o", tmp_path / "warm.parquet").status == 0
    added_matches = 6 * archive.read_text().count('"type":"episode"')
    assert (peak(8) - peak(2)) / added_matches < 400  # Only an id and a digest stay. A match's rows are 2,000 bytes.
