import base64
import json
import zipfile

import pytest

from arena_server.audit.proof import sign_run
from arena_server.data.proofs import Keyring, sign, subjects_of
from arena_server.data.proofs.canonical import canonical
from tests.audit.support import command, command_json, made_up_run
from tests.data.proofs.support import check_schemas, statement_of
from tests.support.games import REVEALING_GAME, game_source

GAME = game_source({"name": "Proven", "visibility": {"*": "everyone"}})


def test_a_published_game_carries_a_proof_until_it_is_withdrawn(server, tmp_path):
    agent, reader = server.table(), server.table()
    environment = agent.draft(GAME)
    requested, person = agent.ask_to_publish(), agent.person()
    assert agent.get_environment()["proof_url"] is None
    assert reader.http.get(f"/api/proofs/games/{environment}").status_code == 404
    shown = person.state()["environment"]["report"]
    person.confirm_publication(environment=environment, code_hash=requested["code_hash"])

    url = reader.get_environment(environment=environment)["proof_url"]
    assert person.state()["environment"]["proof_url"] == url
    envelope = reader.http.get(url).json()
    check_schemas("game", envelope)
    statement = statement_of(envelope)
    assert subjects_of(statement) == {environment: requested["code_hash"]}
    assert (statement["predicate"]["report"], statement["predicate"]["confirmed_by"]) == (shown, "person")
    assert shown["matrix"]["rows"]

    proof, source = tmp_path / "proof.json", tmp_path / "game.js"
    verify = ("verify", proof, "--trust", server.url, "--require", "pass", "--game", source, "--data", tmp_path)
    proof.write_text(json.dumps(envelope))
    source.write_text(GAME)
    assert command(*verify).exit_code == 0
    source.write_text(GAME + " ")
    assert command_json(*verify)[1]["reason"] == "wrong_subject"
    statement["predicate"]["report"]["checks"][5]["status"] = "fail"
    lie = sign(Keyring(server.data), statement["predicateType"], subjects_of(statement), statement["predicate"])
    proof.write_text(json.dumps(lie))
    assert command_json(*verify)[1]["reason"] == "inconsistent"

    person.withdraw_environment(environment=environment)
    assert reader.http.get(url).status_code == 404


def test_a_proof_covers_the_reveals_and_the_matrix(server, tmp_path):
    agent, proof = server.table(), tmp_path / "proof.json"
    environment = agent.draft(REVEALING_GAME)
    agent.person().confirm_publication(environment=environment, code_hash=agent.ask_to_publish()["code_hash"])
    envelope = agent.http.get(agent.get_environment()["proof_url"]).json()
    check_schemas("game", envelope)

    def verify(change):
        statement = statement_of(envelope)
        change(statement["predicate"]["report"])
        proof.write_text(json.dumps(envelope | {"payload": base64.b64encode(canonical(statement)).decode()}))
        return command_json("verify", proof, "--trust", server.url, "--data", tmp_path)

    status, result = verify(lambda report: None)
    assert (status, result["verdict"]) == (0, "pass")
    assert "confirmed who sees what and the game's 3 reveals" in result["summary"]
    for change in (
        lambda report: report["reveals"][0].update(to="nobody"),
        lambda report: report["reveals"].pop(),
        lambda report: report["matrix"]["rows"].pop(),
    ):
        status, result = verify(change)
        assert (status, result["reason"]) == (1, "bad_signature")


@pytest.fixture(scope="module")
def zipped(server, tmp_path_factory):
    agent = server.table()
    agent.start_match(environment="rock_paper_scissors", seats=["agent", "random"])
    response = agent.http.get("/api/episodes", params={"match_id": agent.move()["match_id"], "folder": "true"})
    assert response.status_code == 200, response.text
    (path := tmp_path_factory.mktemp("export") / "export.zip").write_bytes(response.content)
    return path


def test_a_downloaded_zip_is_signed_by_its_server(server, zipped, tmp_path):
    status, result = command_json("verify", zipped, "--trust", server.url, "--data", tmp_path)
    assert (status, result["proofs"][0]["export"]["origin"]) == (0, "store")
    with zipfile.ZipFile(zipped) as packed:
        check_schemas("export", envelope := json.loads(packed.read("proof.json")))
        assert {*subjects_of(statement_of(envelope)), "proof.json"} == set(packed.namelist())


def test_a_strangers_export_is_replayed_but_not_passed_as_signed(zipped, tmp_path):
    data, folder = ("--data", tmp_path / "data"), tmp_path / "folder"
    status, result = command_json("verify", zipped, *data)
    assert (status, result["episodes"], result["proofs"][0]["status"]) == (0, 1, "unchecked")
    assert command("export", zipped, "--format", "parquet", "-o", folder, *data).exit_code == 0
    assert command("verify", folder, *data).exit_code == 0
    assert command("verify", folder, "--data", tmp_path / "elsewhere").exit_code == 2

    def refusal(export):
        status, result = command_json("verify", export, "--trust", tmp_path / "keys.json", *data)
        assert status == 1
        return result["proofs"][0]["reason"]

    (tmp_path / "keys.json").write_text(command("keys", "list", "--json", *data).stdout)
    assert refusal(zipped) == "unknown_key"
    (folder / "proof.json").write_text(json.dumps(sign_run(Keyring(tmp_path / "data"), made_up_run())))
    assert refusal(folder) == "wrong_subject"
    (folder / "proof.json").unlink()
    assert refusal(folder) == "unsigned"


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda folder: (folder / ".DS_Store").touch(), None),
        (lambda folder: (folder / "README.md").write_text("Played by people."), "README.md was changed"),
        (lambda folder: (folder / "games" / "more.jsonl").touch(), "games/more.jsonl was added"),
        (lambda folder: (folder / "README.md").unlink(), "README.md is missing"),
    ],
)
def test_a_folder_export_proves_exactly_its_files(zipped, tmp_path, change, problem):
    folder, data = tmp_path / "folder", ("--data", tmp_path / "data")
    assert command("export", zipped, "-o", folder, *data).exit_code == 0
    change(folder)
    for named in (folder, folder / "proof.json"):
        status, result = command_json("verify", named, *data)
        assert status == (1 if problem else 0)
        assert not problem or problem in result["error"]["message"]
