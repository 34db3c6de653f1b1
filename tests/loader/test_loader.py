import gzip
import io
import json
import shutil
import subprocess
import sys

import pytest

import arena_dataset
from arena_dataset import DatasetError, UnfinishedWarning, episodes, load, transitions


def match(moves, end_reason="terminal", match_id="m1", seats=2):
    """`moves` are (seat, rewards) or (seat, rewards, turn). Step n shows its seat `"<seat>@<n>"`."""
    steps = [
        {
            "type": "step",
            "match_id": match_id,
            "index": index,
            "turn": turn[0] if turn else index,
            "seat": seat,
            "observation": f"{seat}@{index}",
            "legal_actions": [f"a{index}"],
            "action": f"a{index}",
            "rewards": rewards,
            "interface": ["human_ui", "mcp", "bot"][seat],
        }
        for index, (seat, rewards, *turn) in enumerate(moves)
    ]
    episode = {
        "type": "episode",
        "schema_version": 1,
        "match_id": match_id,
        "environment": {"id": "game"},
        "seats": [{"player_type": "agent"}] * seats,
        "returns": [sum(step["rewards"][seat] for step in steps) for seat in range(seats)],
        "length": len(steps),
        "end_reason": end_reason,
        "final_observations": [f"{seat}@end" for seat in range(seats)],
    }
    return "".join(json.dumps(row) + "\n" for row in [episode, *steps])


WIN = match([(0, [0, 0]), (1, [0, 0]), (0, [1, -1])])
EXPECTED = [
    ("0@0", ["a0"], "a0", 0.0, "0@2", False),
    ("1@1", ["a1"], "a1", -1.0, "1@end", True),
    ("0@2", ["a2"], "a2", 1.0, "0@end", True),
]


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
    ],
    ids=["joined with BOMs", "CRLF", "blank lines", "no last newline", "UTF-16", "joined gzips", "floats", "U+2028"],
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
        (WIN.replace('"schema_version": 1', '"schema_version": 2'), "1: schema_version is 2.*newer"),
        (WIN.replace('"rewards": [1, -1]', '"rewards": [1, 1]'), "4: seat 1's rewards sum to 1"),
        (WIN.replace('"rewards": [1, -1]', '"rewards": [1, NaN]'), "4: .*NaN"),
        (WIN.replace('"rewards": [1, -1]', '"rewards": [1]'), "4: rewards must be 2 numbers"),
        (WIN.replace('"seat": 1', '"seat": -1'), "3: the match has no seat -1"),
        (WIN.replace('"action": "a1", ', ""), "3: the step row has no action"),
        ("a,b\n1,2\n", "1: the line is not JSON"),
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
