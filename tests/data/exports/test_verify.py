import json

import pytest

from tests.support.exports import SHAPESHIFTER, rows_of, run, write_rows
from tests.support.games import game_source
from tests.support.server import eventually


@pytest.fixture
def match(night, archive):
    return lambda name: [row for row in rows_of(archive) if row["match_id"] == night.ids[name]]


def test_an_export_verifies_with_no_store(exported, archive, tmp_path):
    reply = run("verify", exported, "--json")
    steps = sum(row["type"] == "step" for row in rows_of(archive))
    assert (reply.status, reply.json["ok"], reply.json["episodes"], reply.json["steps"]) == (0, True, 67, steps)
    assert not [*tmp_path.iterdir()]


# The person's match is pass, bet, bet. Each case is a match, a line, a path in its row and the value to put there.
@pytest.mark.parametrize(
    ("name", "line", "path", "value", "field"),
    [
        ("person", 3, ["observation"], {}, "observation"),
        ("person", 2, ["legal_actions"], ["bet", "pass"], "legal_actions[0]"),
        ("person", 2, ["action"], "fold", "action"),
        ("person", 3, ["seat"], 0, "seat"),
        ("person", 3, ["turn"], 7, "turn"),
        ("person", 4, ["rewards", 1], 5.0, "rewards[1]"),
        ("person", 4, ["reward"], 0.5, "reward"),
        ("person", 4, ["terminal"], False, "terminal"),
        ("person", 2, ["interface"], "pigeon", "interface"),
        ("person", 2, ["confidence"], 9, "confidence"),
        ("person", 1, ["returns", 0], 9.0, "returns[0]"),
        ("person", 1, ["end_reason"], "resigned", "end_reason"),
        ("person", 1, ["ended_by"], 1, "ended_by"),
        ("person", 1, ["final_observations", 1], None, "final_observations[1]"),
        ("person", 1, ["environment", "name"], "Chess", "environment.name"),
        ("person", 1, ["seats", 1, "seat"], 0, "seats[1].seat"),
        ("person", 1, ["ended_at"], "yesterday", "ended_at"),
        ("shapes", 2, ["observation", "a"], True, "observation.a"),
        ("resigned", 1, ["end_reason"], "terminal", "end_reason"),
        ("resigned", 1, ["ended_by"], None, "ended_by"),
        ("joint", 2, ["rewards", 0], 1.0, "rewards[0]"),
        ("pending", 1, ["pending_actions", 0, "action"], "well", "pending_actions[0].action"),
        (
            "pending",
            1,
            ["pending_actions", 0, "observation", "theirs"],
            "rock",
            "pending_actions[0].observation.theirs",
        ),
    ],
)
def test_the_row_that_was_changed_is_named(night, match, tmp_path, name, line, path, value, field):
    rows = match(name)
    place = rows[line - 1]
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    reply = run("verify", write_rows(tmp_path / "a.jsonl", rows), "--json", "--data", night.data)
    found = reply.json["difference"]
    assert (reply.status, found["file"], found["line"], found["field"]) == (1, str(tmp_path / "a.jsonl"), line, field)


def test_both_values_are_shown_at_the_first_of_two_differences(match, tmp_path):
    rows = match("joint") + match("person")
    true = rows[-1]["rewards"][0]
    rows[3]["returns"][0] = rows[-1]["rewards"][0] = 40.0
    path = write_rows(tmp_path / "a.jsonl", rows)
    path.write_text("\n" + path.read_text())
    assert f"{path}:8: rewards[0] is 40.0, but the replay gives {true}.\n" in run("verify", path).output


@pytest.mark.parametrize(
    ("name", "length", "said"), [("person", 2, "the game is not over"), ("joint", 1, "joint move is missing")]
)
def test_a_match_that_was_shortened_with_care_differs(match, tmp_path, name, length, said):
    episode, *steps = match(name)
    ran = run("verify", write_rows(tmp_path / "a.jsonl", [episode | {"length": length}, *steps[:length]]))
    assert (ran.status, said in ran.output) == (1, True)


def test_code_that_cannot_be_found_is_no_pass(match, tmp_path):
    (tmp_path / "data").mkdir()
    path, game = write_rows(tmp_path / "data" / "a.jsonl", match("shapes") + match("person")), tmp_path / "game.js"
    game.write_text(SHAPESHIFTER + "// edited\n")
    reply = run("verify", path, "--game", game, "--json")
    assert (reply.status, reply.json["ok"], reply.json["unchecked"], reply.json["episodes"]) == (2, False, 1, 1)
    game.write_bytes(SHAPESHIFTER.replace("\n", "\r\n").encode())
    assert run("verify", path, "--game", game).status == 0


@pytest.mark.parametrize(
    ("edit", "status", "said"),
    [
        (lambda text: text[:-9], 1, "a.jsonl:4: the last line is cut off"),
        (lambda text: text.replace('"schema_version": 1', '"schema_version": 3'), 2, "schema_version is 3"),
        (lambda text: text.replace('"a bluff"', '"\\ud800"'), 1, "a.jsonl:3: the row holds a value that no match can"),
        (lambda text: "", 2, "no episode"),
        (lambda text: "a,b\n", 2, "not JSON"),
        (lambda text: json.dumps({"messages": []}), 2, "chat export"),
        (
            lambda text: "\ufeff" + text.replace(".0]", "]").replace("\n", "\r\n\r\n"),
            0,
            "Verified: 1 match and 3 steps",
        ),
    ],
)
def test_damage_is_a_finding_and_what_is_no_archive_is_undecided(match, tmp_path, edit, status, said):
    path = write_rows(tmp_path / "a.jsonl", match("person"))
    path.write_bytes(edit(path.read_text()).encode())
    ran = run("verify", path)
    assert (ran.status, said in ran.output) == (status, True), ran.output


def test_every_kind_of_ending_verifies(server):
    agent = server.table()
    for source in (game_source({"max_steps": 2}), game_source(step="throw 1;"), game_source(init="throw 1;")):
        agent.call("start_match", environment=agent.draft(source), seats=["random", "random"])
    agent.start_match(environment="kuhn_poker", seats=["agent", "random"], move_seconds=1)
    eventually(lambda: agent.get_observation()["done"])
    url = agent.export_episodes(since="2000-01-01")["url"]
    endings = [json.loads(line).get("end_reason") for line in agent.http.get(url).iter_lines()]
    assert list(filter(None, endings)) == ["max_steps", "game_error", "game_error", "timeout"]
    assert run("verify", url, "--data", server.data, "--json").json["episodes"] == 4
