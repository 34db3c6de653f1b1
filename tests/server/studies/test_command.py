import json
import re

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from arena_dataset import transitions
from arena_server.cli import app
from arena_server.data.callers import Caller
from arena_server.errors import ArenaError
from arena_server.server.matches.seating import Setup
from tests.support.games import HAYSTACK_GAME, game_source
from tests.support.models import StandIn, fails
from tests.support.studies import CONSENT, LocalParticipant, new_study

on_sqlite = pytest.mark.parametrize("arena", ["sqlite"], indirect=True)


def run(*words, status=0, stdin=None):
    result = CliRunner().invoke(app, list(map(str, words)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def store(arena):
    return ["--database", arena.store.database.url, "--data", arena.data_folder]


@pytest.fixture
def consent(tmp_path):
    (tmp_path / "consent.txt").write_text(CONSENT, "utf-8-sig", newline="\r\n")  # As Notepad saves it.
    return ["--consent", tmp_path / "consent.txt"]


@pytest.mark.sweep("sqlite")
def test_a_study_from_its_creation_to_paying_and_closing(arena, store, consent):
    arena.store.database.remember_url("https://arena.example")
    create = ["study", "create", "kuhn_poker", "--opponent", "random", "--matches", 2, *consent, *store]
    link = run(*create, "--title", "Bluffing", "--participants", 5).stdout.strip()
    study = arena.participation.study_at(link.removeprefix("https://arena.example/study/"))
    assert study.consent == CONSENT
    done, begun = LocalParticipant(arena, study).finish(), LocalParticipant(arena, study).do("agree")

    shown = run("study", "show", study.id, *store).stdout
    assert f"open, with 5 places: {link}" in shown
    assert re.search(rf"{done['player_id']} +[\d-]+ [\d:]+ +2 +completed +{done['code']}\n", shown)
    assert re.search(rf"{begun['player_id']} +[\d-]+ [\d:]+ +0 +unfinished\n", shown)
    assert re.search(rf"{study.id} +open +kuhn_poker +1 +1 +0 +Bluffing", run("study", "list", *store).stdout)
    assert done["player_id"] in run("study", "check", link, "-", *store, stdin=f"{done['code']}\n\n").stdout
    checked = json.loads(run("study", "check", study.id, done["code"], "GUESS", "--json", *store, status=1).stdout)
    assert [one["verdict"] for one in checked["codes"]] == ["valid", "unknown"]

    run("study", "close", study.id, *store)
    report = json.loads(run("study", "show", link, "--json", "--public-url", "https://other.example", *store).stdout)
    assert (report["status"], report["url"]) == ("closed", link.replace("arena.example", "other.example"))
    assert "arena study list" in run("study", "close", "s0", *store, status=2).stderr


@on_sqlite
def test_a_study_is_exported_alone_and_survives_an_import(arena, store, tmp_path):
    study, other = new_study(arena, "kuhn_poker"), new_study(arena, "kuhn_poker")
    person = LocalParticipant(arena, study).finish()["player_id"]
    LocalParticipant(arena, other).finish()
    caller = Caller(arena.tables.create(), "http", "")
    arena.seating.start(caller, arena.library.find(caller.table, "kuhn_poker"), Setup(["random", "random"]))
    everything, alone, table = (tmp_path / name for name in ("all.jsonl", "study.jsonl", "study.parquet"))
    run("export", "--environment", "kuhn_poker", "-o", everything, *store)
    run("export", "--study", study.id, "-o", alone, *store)
    rows = [row for row in map(json.loads, alone.read_text().splitlines()) if row["type"] == "episode"]
    assert [row["study"] for row in rows] == [study.id] * 2

    run("export", everything, "--study", study.id, "--player-type", "human", "-o", table, *store)
    columns = pq.read_table(table).to_pydict()
    assert set(zip(columns["study"], columns["player_id"], strict=True)) == {(study.id, person)}
    assert {one.condition for one in transitions(table)} == {"random"}
    assert list(transitions(table, study=study.id)) == list(
        transitions(everything, study=study.id, interface="human_ui")
    )

    elsewhere = ["--data", tmp_path / "elsewhere"]
    run("import", everything, *elsewhere)
    assert run("export", "--study", study.id, "-o", "-", *elsewhere).stdout_bytes == alone.read_bytes()
    assert "no study of that id" in run("export", "--study", "s0", "-o", "-", *elsewhere, status=2).stderr


@on_sqlite
@pytest.mark.parametrize(
    ("game", "design", "advice"),
    [
        ("kuhn_poker", {"opponent": "agent"}, "never the visitor's own"),
        ("kuhn_poker", {"opponents": ["random", "human", "random"]}, "names random twice"),
        ("kuhn_poker", {"opponents": ["random", "humans"]}, "Use human, random"),
        ("kuhn_poker", {"opponent": "human", "places": 1}, "needs 2 participants"),
        ("kuhn_poker", {"opponent": "human", "wait_seconds": float("nan")}, "--wait-seconds takes"),
        ("kuhn_poker", {"wait_seconds": 60}, "only a study with --opponent human"),
        ("kuhn_poker", {"participant_param": "PID={{%PROLIFIC_PID%}}"}, "takes a parameter's name"),
        ("kuhn_poker", {"completion_url": "javascript:alert(1)"}, "whole address"),
        ("kuhn_poker", {"completion_url": "site.example/done"}, "whole address"),
        ("kuhn_poker", {"completion_url": "https://site.example/?id={participant}"}, "with --participant-param"),
        ("kuhn_poker", {"opponent": "open"}, "never the visitor's own"),
        ("kuhn_poker", {"opponent": None}, "Name who fills the others"),
        ("kuhn_poker", {"opponent": "llm:absent"}, '--opponent: "llm:absent" is not offered'),
        ("kuhn_poker", {"players": 3}, "takes 2 players"),
        ("kuhn_poker", {"consent": " \n"}, "is empty"),
        ("kuhn_poker", {"consent": "P\0K"}, "plain text"),
        ("kuhn_poker", {"consent": "x" * 50_001}, "50,000 characters"),
        ("kuhn_poker", {"title": "\x1b[2J"}, "--title takes"),
        ("kuhn_poker", {"move_seconds": float("nan")}, "--move-seconds takes"),
        pytest.param(game_source({"players": 1}), {}, "Leave out --opponent", id="one seat"),
        pytest.param(game_source(init="throw new Error('no');"), {}, "broke in a trial", id="broken"),
        pytest.param("connect_four", {"opponent": "cfr"}, "cfr cannot play", marks=pytest.mark.slow),
        pytest.param(HAYSTACK_GAME, {"opponent": "mcts"}, "mcts cannot play", id="haystack", marks=pytest.mark.slow),
    ],
)
def test_what_would_fail_in_the_night_is_refused_at_once(arena, game, design, advice):
    before = arena.participation.studies.all()
    with pytest.raises(ArenaError, match=advice):
        new_study(arena, game, **design)
    assert arena.participation.studies.all() == before


@on_sqlite
def test_a_game_of_one_seat_needs_no_opponent(arena):
    study = new_study(arena, game_source({"players": 1}), opponent=None)
    assert LocalParticipant(arena, study).finish()["done"] == 2


@on_sqlite
def test_an_unchecked_game_a_file_and_a_missing_text_are_refused(arena, store, consent, tmp_path):
    draft = arena.drafts.create(arena.tables.create(), game_source())
    create = ["study", "create", "--opponent", "random", "--matches", 2, *store]
    assert "has not passed the full checks" in run(*create, draft.id, *consent, status=2).stderr
    assert "arena publish mine.js" in run(*create, "mine.js", *consent, status=2).stderr
    (tmp_path / "word.docx").write_bytes(b"PK\xff\xfe")
    for name, advice in (("absent.txt", "Cannot read"), ("word.docx", "UTF-8")):
        refusal = run(*create, "kuhn_poker", "--consent", tmp_path / name, "--json", status=2).stdout
        assert advice in json.loads(refusal)["error"]["message"]


@on_sqlite
@pytest.mark.slow
def test_a_model_is_tried_out_and_a_server_that_lacks_it_enrols_nobody(arena, store, consent, tmp_path):
    create = ["study", "create", "kuhn_poker", "--opponent", "llm:local", "--matches", 2, *consent, *store, "--json"]
    with StandIn() as model:
        (tmp_path / "models.toml").write_text(model.table("local"))
        created = json.loads(run(*create, "--models", tmp_path / "models.toml").stdout)
        noted = run(*create[:-1], "--participants", 200, "--models", tmp_path / "models.toml").stderr
        assert "20,000 moves of the model a day, which is 50 for each of its matches" in noted
        model.otherwise = fails(404)
        assert "trial move failed: the endpoint" in run(*create, "--models", tmp_path / "models.toml", status=2).stdout
    person = LocalParticipant(arena, arena.participation.studies.find("id", created["id"]))
    assert "Tell the researcher" in person.send("agree")["error"]["message"]
    assert person.do("state")["stage"] == "consent"


@on_sqlite
@pytest.mark.slow
def test_another_librarys_game_can_be_studied(arena, store, consent):
    create = ["study", "create", "openspiel:kuhn_poker(players=3)", "--opponent", "random", "--matches", 3, *consent]
    study = arena.participation.studies.find("id", json.loads(run(*create, *store, "--json").stdout)["id"])
    assert LocalParticipant(arena, study).finish()["match"]["view"]["seat"] == 2


@on_sqlite
@pytest.mark.slow
def test_a_row_whose_study_is_no_id_is_not_imported(arena, store, tmp_path):
    study, file = new_study(arena, "kuhn_poker"), tmp_path / "odd.jsonl"
    LocalParticipant(arena, study).finish()
    file.write_text(run("export", "--study", study.id, "-o", "-", *store).stdout.replace(f'"{study.id}"', '{"id":1}'))
    assert "study must be text" in run("import", file, "--data", tmp_path / "elsewhere", status=1).stdout


@on_sqlite
def test_part_of_a_games_id_is_answered_with_the_whole(arena, store, consent):
    create = ["study", "create", "kuhn", "--opponent", "random", "--matches", 2, *consent, *store]
    assert "Did you mean kuhn_poker?" in run(*create, status=2).stderr
