"""What is within the limits exports, and what is beyond them is not imported."""

import json
from functools import reduce

import pytest

from arena_dataset import transitions
from arena_server import limits
from tests.support.exports import rows_of, run, write_rows
from tests.support.games import game_source

LONGEST = "🂡" * limits.RATIONALE_CHARS


def played(folder, source):
    (folder / "game.js").write_text(source)
    ran = run("selfplay", folder / "game.js", "--episodes", 1, "--workers", 1, "-o", folder / "games.jsonl")
    assert ran.status == 0, ran.output
    return folder / "games.jsonl"


def match_of(night, archive, name):
    return [row for row in rows_of(archive) if row["match_id"] == night.ids[name]]


@pytest.mark.slow
def test_a_match_at_the_limits_exports_in_every_format(tmp_path):
    source = game_source(
        {"name": "語" * limits.NAME_CHARS, "rules": "語" * limits.RULES_CHARS, "players": limits.SEATS},
        legal_actions=f"""const action = (_, n) => String(n).padEnd({limits.ACTION_CHARS}, 'é');
            return player === 0 ? Array.from({{ length: {limits.LEGAL_ACTIONS} }}, action) : [];""",
        observe=f"return '語'.repeat({limits.OBSERVATION_CHARS - 2});",
        step=f"return {{ state, rewards: Array({limits.SEATS}).fill(1e100), terminal: true }};",
    )
    episode, step = rows_of(played(tmp_path, source))
    episode["seats"][0]["label"], step["rationale"] = "🂡" * limits.LABEL_CHARS, LONGEST
    assert run("import", write_rows(tmp_path / "games.jsonl", [episode, step])).status == 0
    for name in ("jsonl", "minari", "chat"):  # The first two hold Parquet too.
        assert run("export", "--format", name, "-o", tmp_path / name, "--json").json["decisions"] == 1
    assert rows_of(tmp_path / "jsonl" / "episodes.jsonl") == [episode, step]
    (one,) = transitions(tmp_path / "jsonl" / "transitions")
    assert (one.legal, one.obs, one.rationale, one.reward) == (
        step["legal_actions"],
        step["observation"],
        LONGEST,
        1e100,
    )


def test_minari_leaves_out_only_the_match_that_it_cannot_hold(night, archive, tmp_path):
    odd = played(tmp_path, game_source(legal_actions="return state.n % 2 === player ? ['a\\0b'] : [];"))
    usual = write_rows(tmp_path / "usual.jsonl", match_of(night, archive, "person"))
    reply = run("export", odd, usual, "--format", "minari", "-o", tmp_path / "out", "--json").json
    assert (reply["episodes"], reply["left_out"]) == (1, {"nul_in_action": 1})


@pytest.mark.parametrize(
    ("name", "part", "change", "said"),
    [
        ("person", lambda rows: rows[2], {"rationale": LONGEST + "x"}, "3: the rationale of the row has 8,001"),
        ("pending", lambda rows: rows[0]["pending_actions"][0], {"rationale": LONGEST + "x"}, "limit is 8,000"),
        ("person", lambda rows: rows[0]["seats"][1], {"label": "x" * 81}, "1: seats[1].label has 81 characters"),
        ("person", lambda rows: rows[0], {"study": "x" * 401}, "1: study has 401"),
        ("person", lambda rows: rows[0]["environment"], {"note": "x" * limits.MIB}, "limit is 1,048,576"),
        ("person", lambda rows: rows[1], {"note": "x" * limits.MIB}, "limit is 1,048,576"),
        ("person", lambda rows: rows[1], {"note": reduce(lambda inner, _: [inner], range(252), 0)}, "limit is 200"),
    ],
    ids=["rationale", "pending rationale", "label", "study", "episode's key", "step's key", "nesting"],
)
def test_an_import_holds_the_limits(night, archive, tmp_path, name, part, change, said):
    rows = match_of(night, archive, name)
    part(rows).update(change)
    ran = run("import", write_rows(tmp_path / "a.jsonl", rows), "--json")
    assert (ran.status, ran.json["error"]["code"]) == (2, "too_large")
    assert said in ran.json["error"]["message"]
    assert not (tmp_path / "store").exists()


def test_an_oversized_row_that_an_earlier_release_imported_still_exports(night, archive, tmp_path, monkeypatch):
    rows = match_of(night, archive, "person")
    rows[1]["rationale"] = "語" * 1_000_000
    with monkeypatch.context() as earlier:
        earlier.setattr("arena_server.data.exports.importing.require_within_limits", lambda _episode: None)
        assert run("import", write_rows(tmp_path / "a.jsonl", rows)).status == 0
    for name in ("jsonl", "chat"):
        assert run("export", "--format", name, "-o", tmp_path / name).status == 0
    assert rows_of(tmp_path / "jsonl" / "episodes.jsonl") == rows
    assert next(transitions(tmp_path / "jsonl" / "transitions")).rationale == rows[1]["rationale"]
    answer = rows_of(next((tmp_path / "chat").rglob("*.jsonl")))[0]["messages"][-1]["content"]
    assert json.loads(answer)["rationale"] == rows[1]["rationale"]
    assert run("import", tmp_path / "jsonl", "--json").json["already_there"] == 1
