import json
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest

from tests.support.exports import rows_of, write_rows
from tests.support.games import HIDE_AND_SEEK

LABEL = "</text><script>[bold]\x1b[2J\x00"


@pytest.fixture
def kuhn(played):
    return played("kuhn_poker", 200)


def test_the_table_and_the_files_agree_and_a_label_stays_text(played, analyze, kuhn, tmp_path):
    rows = rows_of(played(HIDE_AND_SEEK, 6))
    for row in rows[::3]:
        row["seats"][1] |= {"player_id": "p1", "label": LABEL}
    other = write_rows(kuhn.with_name("labelled.jsonl"), rows)
    outputs = [part for suffix in ("json", "parquet", "svg") for part in ("-o", tmp_path / f"out.{suffix}")]
    text = analyze(kuhn, other, kuhn, *outputs)

    report = json.loads((tmp_path / "out.json").read_text())
    assert [(game["matches"], game["method"]) for game in report["games"]] == [(200, "exact"), (6, "exact")]
    assert [player["game"] for player in report["players"]] == [0, 1, 1]
    mean = f"{report['players'][0]['mean_regret']:.3g}"
    assert all(words in text for words in ("2 seats, 200 matches: exact", mean, "Regret 3: bot:random"))
    assert "\x1b" not in text
    assert " ".join(text.splitlines()[1].split()) == "Player Judged Mean regret Blunders Exploitability Coverage"

    table = pq.read_table(tmp_path / "out.parquet").to_pylist()
    for row in table[-12:]:
        row |= {name: json.loads(row[name]) for name in ("input", "best_input")}
    assert table == report["decisions"]

    plot = ElementTree.parse(tmp_path / "out.svg")
    texts = [element.text for element in plot.iterfind("{*}text")]
    assert "p1 (</text><script>[bold]\ufffd[2J\ufffd)" in texts
    assert any(text.startswith(f"{mean} (") for text in texts)
    assert len(plot.findall("{*}circle")) == 6


@pytest.mark.slow
def test_a_file_saved_with_a_mark_and_crlf_reads_the_same(analyze, played, tmp_path):
    clean = played("kuhn_poker", 10)
    (tmp_path / "saved.jsonl").write_bytes(b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n"))
    assert analyze(tmp_path / "saved.jsonl", "--json") == analyze(clean, "--json")


def test_matches_of_one_deal_count_once_towards_an_interval(analyze, played, tmp_path):
    rows = rows_of(played("kuhn_poker", 10))
    copies = [row | {"match_id": f"{row['match_id']}-{copy}"} for copy in range(3) for row in rows]
    (once,) = analyze(played("kuhn_poker", 10), "--blunder", 2.5, "--json")["players"]
    (thrice,) = analyze(write_rows(tmp_path / "copies.jsonl", copies), "--blunder", 2.5, "--json")["players"]
    assert (thrice["decisions"], thrice["blunders"]) == (3 * once["decisions"], 3 * once["blunders"])
    assert thrice["regret_interval"] == pytest.approx(once["regret_interval"])


def test_a_few_faultless_matches_do_not_prove_a_player_faultless(analyze, played):
    (player,) = analyze(played("rock_paper_scissors", 12), "--json")["players"]
    assert player["mean_regret"] == player["blunders"] == player["regret_interval"][0] == 0
    assert min(player["regret_interval"][1], player["blunder_interval"][1]) > 0.05


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "plot.png"], "must end in .json, .parquet, .svg"),
        (["-o", "no/such/folder.svg"], "Cannot write"),
        (["-o", "kept.parquet"], "--force"),
        (["kept.json", "-o", "kept.json", "--force"], "also being read"),
        (["--blunder", "nan"], "above 0"),
        (["--environment", "othello"], 'no move of "othello"'),
        (["missing.jsonl"], "no file or folder"),
    ],
)
def test_bad_usage_is_explained_and_loses_nothing(analyze, kuhn, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    kept = [tmp_path / name for name in ("kept.parquet", "kept.json")]
    for path in kept:
        path.write_text("kept")
    assert words in analyze(kuhn, *arguments, "--json", status=2)["error"]["message"]
    assert [path.read_text() for path in kept] == ["kept", "kept"]


@pytest.mark.parametrize(
    ("line", "change", "words"),
    [
        (2, {"action": "raise"}, "edited.jsonl:2"),
        (2, {"observation": {}}, "edited.jsonl:2: observation"),
        (1, {"environment": {"code_hash": "0" * 64}}, "--game"),
    ],
)
def test_rows_that_do_not_replay_are_refused(analyze, kuhn, tmp_path, line, change, words):
    rows = rows_of(kuhn)
    for name, value in change.items():
        rows[line - 1][name] = rows[0][name] | value if name == "environment" else value
    assert words in analyze(write_rows(tmp_path / "edited.jsonl", rows), status=2)
