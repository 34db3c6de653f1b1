from datetime import UTC, datetime

import pytest

import arena_dataset
from arena_server.data.exports.filters import filter_texts, parse_filter
from arena_server.errors import ArenaError
from tests.support.exports import rows_of, run


def at(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("since", "2026-03-31", at(2026, 3, 31)),
        ("until", "2026-03-31", at(2026, 4, 1)),
        ("until", "2026-03-31T00:00", at(2026, 3, 31)),
        ("since", "2026-03-31 18:00:00z", at(2026, 3, 31, 18)),
        ("since", "2026-03-31T18:00+02:00", at(2026, 3, 31, 16)),
        ("since", "2026-03-31T18:00 02:00", at(2026, 3, 31, 16)),
        ("until", "9999-12-31", at(9999, 12, 31, 23, 59, 59)),
        ("interface", "mcp, http,mcp", ("mcp", "http")),
        ("policy", "a, b", ("a", "b")),
        ("environment", "openspiel:go(komi=5.5, board_size=9)", "openspiel:go(board_size=9,komi=5.5)"),
    ],
)
def test_a_filter_is_read_and_written_back(name, text, expected):
    wanted = parse_filter([(name, text)])
    assert getattr(wanted, name) == expected
    assert parse_filter(filter_texts(wanted).items()) == wanted


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("colour=red", "not a filter"),
        ("environment=", "is empty"),
        ("environment=a&environment=b", "given twice"),
        ("revision=2", "needs environment"),
        ("environment=a&revision=0", "whole number"),
        ("since=01/02/2026", "ISO date"),
        ("since=2026-02-02&until=2026-02-01", "before until"),
        ("interface=human", "human_ui"),
        ("end_reason=terminal,", "one or more of"),
        ("player_id=a,", "commas between"),
        ("player_type=human&interface=mcp", "No human seat moves by mcp"),
    ],
)
def test_an_impossible_filter_is_refused(query, said):
    with pytest.raises(ArenaError, match=said):
        parse_filter(pair.split("=") for pair in query.split("&"))


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--player-type human", "person pending"),
        ("--interface human_ui", "person"),
        ("--interface llm --interface human_ui", "person model"),
        ("--player-type agent --interface llm,bot", "model"),
        ("--model stand-in-1 --player-id llm:stand-in,bot:random", "model"),
        ("--player-id bot:random --environment rock_paper_scissors", "joint"),
        ("--end-reason resigned,timeout", "resigned pending strangers"),
        ("--environment rock_paper_scissors --revision 2", "pending joint"),
        ("--since {joint} --until {strangers}", "joint model"),
    ],
)
def test_the_store_and_a_file_agree_on_which_matches_pass(night, archive, tmp_path, flags, names):
    ends = {row["match_id"]: row["ended_at"] for row in rows_of(archive) if row["type"] == "episode"}
    flags = flags.format(**{name: ends.get(match_id) for name, match_id in night.ids.items()}).split()
    stored = night.export(tmp_path / "stored.jsonl", *flags)
    ids = [night.ids[name] for name in names.split()]
    assert rows_of(stored) == [row for row in rows_of(archive) if row["match_id"] in ids]
    assert run("export", archive, "-o", tmp_path / "converted.jsonl", *flags).status == 0
    assert (tmp_path / "converted.jsonl").read_bytes() == stored.read_bytes()


def test_only_the_persons_decisions_are_in_their_transitions_and_chat(night, tmp_path):
    found = arena_dataset.transitions(night.export(tmp_path / "t.parquet", "--player-type", "human"))
    assert [(one.interface, one.action, one.done) for one in found] == [
        ("human_ui", "pass", False),
        ("human_ui", "bet", True),
    ]
    chat = rows_of(night.export(tmp_path / "c.jsonl", "--format", "chat", "--player-type", "human"))
    assert [(row["match_id"], row["index"]) for row in chat] == [(night.ids["person"], 0), (night.ids["person"], 2)]


def test_transitions_of_a_match_that_was_cut_short_must_be_asked_for(night, tmp_path):
    path = tmp_path / "t.parquet"
    refused = run("export", "--data", night.data, "--environment", "tic_tac_toe", "-o", path)
    assert (refused.status, "1 resigned" in refused.output, path.exists()) == (2, True, False)
    night.export(path, "--environment", "tic_tac_toe", "--end-reason", "resigned")
    assert [one.truncated for one in arena_dataset.transitions(path, unfinished=True)] == [True, True]
