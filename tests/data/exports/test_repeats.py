"""The same match, given to a command twice."""

from tests.support.exports import rows_of, run, write_rows
from tests.support.games import KUHN


def test_overlapping_files_give_each_match_once(night, archive, tmp_path):
    rows = rows_of(archive)
    starts = [number for number, row in enumerate(rows) if row["type"] == "episode"]
    early = write_rows(tmp_path / "early.jsonl", rows[: starts[3]])
    late = write_rows(tmp_path / "late.jsonl", [dict(sorted(row.items())) for row in rows[starts[1] : starts[5]]])

    ran = run("export", early, late, "-o", tmp_path / "all.jsonl")
    assert rows_of(tmp_path / "all.jsonl") == rows[: starts[5]]
    assert "Skipped 2 repeats" in ran.output
    for reply in (
        run("export", early, early, "-o", tmp_path / "a.parquet", "--json"),
        run("verify", early, early, "--json"),
    ):
        assert (reply.status, reply.json["episodes"], reply.json["repeated"]) == (0, 3, 3)
    imported = run("import", early, late, "--json").json
    assert (imported["added"], imported["already_there"]) == (5, 2)


def test_two_matches_with_one_id_are_named(night, archive, tmp_path):
    rows = [row for row in rows_of(archive) if row["match_id"] == night.ids["person"]]
    first = write_rows(tmp_path / "first.jsonl", rows)
    rows[1]["rationale"] = "put in later"
    second = write_rows(tmp_path / "second.jsonl", rows)
    said = f"second.jsonl:1: match {night.ids['person']} has the id of an earlier match"
    for status, *command in ((2, "export", "-o", tmp_path / "all.jsonl"), (0, "verify"), (1, "import")):
        ran = run(*command, first, second)
        assert (ran.status, said in ran.output) == (status, True)
    assert sorted(tmp_path.iterdir()) == [first, second]


def test_a_game_is_never_replaced_by_what_is_made_from_it(tmp_path):
    (game := tmp_path / "game.js").write_text(KUHN)
    for command in (["solve", game, "--policy", game], ["selfplay", game, "-o", game, "--force"]):
        ran = run(*command)
        assert (ran.status, "is also being read" in ran.output, game.read_text()) == (2, True, KUHN)
