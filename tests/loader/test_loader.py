import gzip
import io
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import arena_dataset
from arena_dataset import DatasetError, RepeatWarning, TornWarning, UnfinishedWarning, episodes, load, transitions
from arena_server.data.exports.parquet import write_parquet
from tests.loader.matches import EXPECTED, WIN, match

pytestmark = pytest.mark.filterwarnings("ignore::arena_dataset.RepeatWarning")  # Most files here repeat one match.


def rewards_of(text, **options):
    return [(one.seat, one.reward) for one in transitions(io.StringIO(text), **options)]


def test_the_loser_gets_its_loss_from_the_winners_move():
    assert list(load(io.StringIO(WIN))) == EXPECTED
    first, _, last = transitions(io.StringIO(WIN))
    assert (first.next_legal, last.next_legal, last.terminated, last["truncated"]) == (["a2"], [], True, False)


def test_early_rewards_join_the_first_transition_and_a_seat_that_never_moved_has_none():
    text = match([(0, [1, 10, 100]), (0, [2, 20, 200]), (1, [4, 40, 400]), (0, [8, 80, 800])], seats=3)
    assert rewards_of(text) == [(0, 1), (0, 6), (1, 150), (0, 8)]


def test_a_joint_moves_rewards_reach_every_mover():
    text = match([(0, [0, 0], 0), (1, [1, -1], 0), (0, [0, 0], 1), (1, [-3, 3], 1)])
    assert rewards_of(text) == [(0, 1), (1, -1), (0, -3), (1, 3)]


def test_filters():
    assert list(load(io.StringIO(WIN), seat=0)) == [EXPECTED[0], EXPECTED[2]]
    assert list(load(io.StringIO(WIN), interface="mcp")) == [EXPECTED[1]]
    assert list(load(io.StringIO(WIN), seat=[0, 1], interface={"mcp", "human_ui"})) == EXPECTED
    with pytest.raises(ValueError, match="human_ui"):
        load(io.StringIO(WIN), interface="human")


def test_matches_that_were_cut_short_are_left_out_and_counted():
    reasons = ["resigned", "resigned", "timeout", "abandoned", "game_error", "max_steps"]
    text = "".join(match([(0, [0, 0])], reason) for reason in reasons)
    with pytest.warns(UnfinishedWarning, match=r"5 unfinished matches \(2 resigned, 1 timeout"):
        (kept,) = transitions(io.StringIO(text))
    assert (kept.end_reason, kept.done, kept.terminated, kept.truncated) == ("max_steps", True, False, True)
    assert [one.truncated for one in transitions(io.StringIO(text), unfinished=True)] == [True] * 6
    assert [one.steps for one in episodes(io.StringIO(match([], "resigned")), unfinished=True)] == [[]]


def test_every_kind_of_source(tmp_path):
    plain, packed = tmp_path / "a.jsonl", tmp_path / "deeper" / "b.jsonl.gz"
    packed.parent.mkdir()
    plain.write_text(WIN)
    packed.write_bytes(gzip.compress(WIN.encode()))
    (tmp_path / "README.md").write_text("not data")
    with plain.open() as text, packed.open("rb") as binary:
        for source in (plain, str(plain), packed, text, binary):
            assert list(load(source)) == EXPECTED
        assert not binary.closed
    assert list(load(tmp_path)) == list(load([plain, str(packed)])) == EXPECTED * 2


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + WIN).encode() * 2,
        (WIN * 2).replace("\n", "\r\n").encode(),
        (WIN * 2).replace("\n", "\n\n  \n").encode(),
        (WIN * 2).rstrip().encode(),
        (WIN * 2).encode("utf-16"),
        gzip.compress(WIN.encode()) * 2,
        (WIN * 2).replace('"seat": 1', '"seat": 1.0').replace('"length": 3', '"length": 3.0').encode(),
        (WIN * 2).replace('"game"', '"ga\u2028me"').encode(),
        (WIN.rstrip() * 2).encode(),
    ],
    ids=[
        "joined with BOMs",
        "CRLF",
        "blank lines",
        "no last newline",
        "UTF-16",
        "joined gzips",
        "floats",
        "U+2028",
        "glued",
    ],
)
def test_untidy_files_read_the_same(content):
    assert list(load(io.BytesIO(content))) == EXPECTED * 2


LINES = WIN.splitlines(keepends=True)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (WIN[:-20], "4: the last line is cut off"),
        ("".join(LINES[:3]), "3: match m1 is cut off: it has 2 of 3"),
        ("".join(LINES[:3]) + WIN, "4: match m1 is cut off"),
        ("".join(LINES[1:]), "1: this step of match m1 does not belong"),
        ("".join(LINES[:2] + LINES[1:]), "3: expected step 1"),
        (WIN.replace('"schema_version": 1', '"schema_version": 3'), "1: schema_version is 3.*newer"),
        (WIN.replace('"rewards": [1, -1]', '"rewards": [1, 1]'), "4: seat 1's rewards sum to 1"),
        (WIN.replace('"rewards": [1, -1]', '"rewards": [1, NaN]'), "4: .*NaN"),
        (WIN.replace('"rewards": [1, -1]', '"rewards": [1]'), "4: rewards must be 2 numbers"),
        (WIN.replace('"seat": 1', '"seat": -1'), "3: the match has no seat -1"),
        (WIN.replace('"action": "a1", ', ""), "3: the step row has no action"),
        (WIN.replace('"observation": "1@1", ', ""), "3: the step row has no observation"),
        (WIN + "7\n", "5: the line is not a JSON object"),
        (WIN.rstrip() + "[\n", "4: the line is not JSON"),
        ("a,b\n1,2\n", "1: the line is not JSON"),
        ("[\n" + WIN, "1: this is a JSON array"),
        ('{"ok": false}\n', "1: .*ArenaMCP export"),
    ],
    ids=lambda value: value[:25],
)
def test_a_fault_names_file_and_line(tmp_path, text, problem):
    (tmp_path / "games.jsonl").write_text(text)
    with pytest.raises(DatasetError, match=f"games.jsonl:{problem}"):
        list(load(tmp_path / "games.jsonl"))


def test_a_cut_gzip_and_an_empty_folder_are_errors(tmp_path):
    with pytest.raises(DatasetError, match="damaged or cut off"):
        list(load(io.BytesIO(gzip.compress(WIN.encode())[:-10])))
    with pytest.raises(DatasetError, match=r"no \.jsonl"):
        list(load(tmp_path))


@pytest.mark.parametrize(
    "content",
    [
        (WIN + WIN[:-20]).encode(),
        (WIN + WIN[:30]).encode(),
        (WIN + "".join(LINES[:3])).encode(),
        ("".join(LINES[:3]) + WIN).encode(),
        (WIN[:-20] + WIN).encode(),
        (WIN[:-20] + "\n" + WIN).encode(),
        gzip.compress(WIN.encode()) + gzip.compress(WIN.encode())[:-30],
    ],
    ids=["step", "episode row", "rows", "rows, then joined", "glued", "line, then joined", "gzip"],
)
def test_a_torn_match_can_be_skipped(content):
    with pytest.raises(DatasetError, match=r"cut off.*skip_torn=True"):
        list(load(io.BytesIO(content)))
    with pytest.warns(TornWarning, match="Left out 1 torn match, the first at <file>:"):
        assert list(load(io.BytesIO(content), skip_torn=True)) == EXPECTED


@pytest.mark.parametrize("text", [WIN.replace('"rewards": [1, -1]', '"rewards": [1, 1]'), WIN.replace('"a0"]', '"a0"')])
def test_skipping_torn_matches_hides_no_other_damage(text):
    with pytest.raises(DatasetError):
        list(load(io.StringIO(text), skip_torn=True))


def test_a_fallback_move_is_nobodys_choice():
    text = WIN.replace('"action": "a0"', '"fallback": true, "action": "a0"')
    assert list(load(io.StringIO(text))) == EXPECTED
    assert list(load(io.StringIO(text), interface="human_ui")) == EXPECTED[2:]
    assert list(load(io.StringIO(text), player_type="agent")) == EXPECTED[1:]


def test_one_seat_must_pass_every_filter_of_players():
    seat = '{"player_type": "agent", "shared_table": false}'
    named = WIN.replace(seat, '{"player_id": "a", "model": "m"}', 1).replace(seat, '{"policy": {"name": "p"}}', 1)
    text = named.replace('"action": "a0"', '"fallback": true, "action": "a0"') + WIN.replace("m1", "m2")
    assert list(load(io.StringIO(text), player_id="a", model=["m"])) == EXPECTED[2:]
    assert list(load(io.StringIO(text), policy="p")) == EXPECTED[1:2]
    assert [one.match_id for one in episodes(io.StringIO(text), policy="p")] == ["m1"]
    assert list(episodes(io.StringIO(text), model="m", policy="p")) == []
    with pytest.raises(ValueError, match=r"model must be among \['m'\], not 'n'"):
        list(load(io.StringIO(text), model=["m", "n"]))


def test_a_match_keeps_its_split_for_ever():
    text = "".join(match([(0, [0, 0])], match_id=f"m{number}") for number in range(20))
    found = {
        split: [one.match_id for one in episodes(io.StringIO(text), split=split)] for split in ("validation", "test")
    }
    assert found == {"validation": ["m4"], "test": ["m0", "m5", "m11", "m17", "m18"]}
    assert len(list(load(io.StringIO(text), split="train"))) == 20 - sum(map(len, found.values()))


def test_one_game_of_several():
    text = WIN.replace('"game"', '"other"') + WIN
    assert list(load(io.StringIO(text), environment="game")) == EXPECTED
    with pytest.raises(ValueError, match=r"among \['game', 'other'\], not 'gmae'"):
        list(load(io.StringIO(text), environment="gmae"))


def test_one_study_of_several():
    text = WIN
    for number, study in enumerate(["s1", "s2", "s2"], 2):
        text += WIN.replace('"length"', f'"study": "{study}", "length"').replace('"m1"', f'"m{number}"')
    write_parquet(episodes(io.StringIO(text)), parquet := io.BytesIO())
    for content in (text.encode(), parquet.getvalue()):
        assert [one.study for one in transitions(io.BytesIO(content), seat=1)] == [None, "s1", "s2", "s2"]
        with pytest.raises(ValueError, match=r"study must be among \['s1', 's2'\], not 's3'"):
            list(load(io.BytesIO(content), study="s3"))
        assert list(load(io.BytesIO(content), study="s2")) == EXPECTED * 2
    assert [one.study for one in episodes(io.StringIO(text), study=["s1", "s2"])] == ["s1", "s2", "s2"]


def test_parquet_from_before_studies_loads_but_cannot_be_filtered_by_one():
    write_parquet(episodes(io.StringIO(WIN)), parquet := io.BytesIO())
    pq.write_table(pq.read_table(parquet).drop_columns("study"), old := io.BytesIO())
    assert [one.study for one in transitions(io.BytesIO(old.getvalue()))] == [None] * 3
    with pytest.raises(DatasetError, match="no column study"):
        list(load(io.BytesIO(old.getvalue()), study="s1"))


def test_a_folder_gives_each_match_once_and_no_chat(tmp_path):
    other = WIN.replace('"m1"', '"m2"')
    (tmp_path / "games.jsonl").write_text(WIN)
    (tmp_path / "chat.jsonl").write_text('{"messages": []}\n')
    (tmp_path / ".being-written").mkdir()
    (tmp_path / ".being-written" / "episodes.jsonl").write_text(WIN[:-20])
    with (tmp_path / "games.parquet").open("wb") as file:
        write_parquet(episodes(io.StringIO(WIN + other)), file)
    assert list(transitions(tmp_path)) == list(transitions(io.StringIO(WIN + other)))
    assert [one.match_id for one in episodes(tmp_path)] == ["m1"]
    with pytest.raises(DatasetError, match="chat export"):
        list(load(tmp_path / "chat.jsonl"))


def test_a_match_that_comes_twice_is_warned_of_and_can_be_skipped():
    first, second = WIN + WIN.replace('"m1"', '"m2"'), WIN.replace('"m1"', '"m2"') + WIN.replace('"m1"', '"m3"')
    with pytest.warns(RepeatWarning, match="Match m2 comes more than once.*skip_repeats=True"):
        assert list(load([io.StringIO(first), io.StringIO(second)])) == EXPECTED * 4
    assert list(load([io.StringIO(first), io.StringIO(second)], skip_repeats=True)) == EXPECTED * 3
    assert [one.match_id for one in episodes(io.StringIO(first + second), skip_repeats=True)] == ["m1", "m2", "m3"]


@pytest.mark.filterwarnings("error::arena_dataset.RepeatWarning")
def test_in_parquet_only_the_same_decision_is_a_repeat():
    write_parquet(episodes(io.StringIO(WIN + WIN.replace('"m1"', '"m2"'))), whole := io.BytesIO())

    def rows(*numbers):
        pq.write_table(pq.read_table(whole).take(list(numbers)), file := io.BytesIO())
        return io.BytesIO(file.getvalue())

    def kept(*sources, **options):
        return [(one.match_id, one["index"]) for one in transitions(sources, **options)]

    assert kept(rows(2, 3, 0), rows(1)) == [("m1", 2), ("m2", 0), ("m1", 0), ("m1", 1)]
    assert kept(rows(1, 1), io.StringIO(WIN), rows(0), skip_repeats=True) == [("m1", 1), ("m1", 0), ("m1", 2)]
    assert kept(io.StringIO(WIN), rows(0, 3), skip_repeats=True) == [("m1", 0), ("m1", 1), ("m1", 2), ("m2", 0)]


def test_what_parquet_cannot_give_is_an_error():
    write_parquet(episodes(io.StringIO(WIN)), file := io.BytesIO())
    assert list(load(io.BytesIO(file.getvalue()))) == EXPECTED
    with pytest.raises(DatasetError, match="damaged or cut off"):
        list(load(io.BytesIO(file.getvalue()[:-10])))
    with pytest.raises(DatasetError, match="whole matches"):
        list(episodes(io.BytesIO(file.getvalue())))


def test_an_empty_file_is_warned_of():
    with pytest.warns(UserWarning, match="holds no match"):
        assert list(load(io.BytesIO())) == []


def test_it_streams():
    file = io.BytesIO(WIN.encode() * 5000)
    assert next(load(file)) == EXPECTED[0]
    assert file.tell() < len(file.getvalue()) / 10


def test_it_works_copied_alone_with_no_packages(tmp_path):
    shutil.copy(arena_dataset.__file__, tmp_path)
    (tmp_path / "games.jsonl").write_text(WIN)
    script = "from arena_dataset import load; print([t[3] for t in load('games.jsonl')])"
    output = subprocess.check_output([sys.executable, "-S", "-E", "-c", script], cwd=tmp_path, text=True)
    assert output == "[0.0, -1.0, 1.0]\n"
