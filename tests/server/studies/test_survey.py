import csv
import json

import pytest

from arena_server.errors import ArenaError
from arena_server.server.studies.reports import answer_rows
from arena_server.server.studies.survey import stored_survey
from tests.server.studies.support import at_once, report_of
from tests.support.exports import run
from tests.support.studies import CONSENT, SURVEY, LocalParticipant, new_study

on_sqlite = pytest.mark.parametrize("arena", ["sqlite"], indirect=True)


def test_questions_come_after_each_match_and_before_the_code(arena, other_server):
    study = new_study(arena, survey=SURVEY, completion_url="https://site.example/?cc=SECRET")
    person = LocalParticipant(arena, study)
    person.do("agree")
    assert person.do("answer", about="end", answers={"skill": 1})["form"] is None
    played = [person.play_match()]
    assert [one["name"] for one in played[0]["form"]["questions"]] == ["person"]
    assert person.start() == played[0]
    tabs = (person, LocalParticipant(other_server, study, person.secret))
    answer = {"about": played[0]["form"]["about"], "answers": {"person": "No"}}
    at_once(*(lambda tab=tab: tab.do("answer", **answer) for tab in tabs))
    person.do("answer", **answer | {"answers": {"person": "Yes"}})
    played.append(person.play_match())
    last = person.answer()["state"]
    assert (last["done"], last["code"], last["form"]["about"], "SECRET" in str(last)) == (2, None, "end", False)
    assert report_of(arena, study)["counts"]["completed"] == 0

    assert person.answer(skill=0)["state"]["return_url"] == "https://site.example/?cc=SECRET"
    rows = answer_rows(arena.store.studies, study)
    first, second = (state["match"]["view"]["match_id"] for state in played)
    assert [(row["match_id"], row["match_number"], row["question"], row["answer"]) for row in rows] == [
        (first, 1, "person", "No"),
        (second, 2, "person", "Yes"),
        (None, None, "skill", 0),
        (None, None, "comments", None),
    ]
    assert {(row["player_id"], row["condition"]) for row in rows} == {(last["player_id"], "random")}
    assert person.do("withdraw")["code"]
    assert arena.store.studies.forms_by_table(study.id) == {}


@on_sqlite
def test_an_answer_that_does_not_fit_is_refused_and_can_be_given_again(arena):
    person = LocalParticipant(arena, new_study(arena, survey=SURVEY, matches=1))
    person.do("agree")
    person.play_match()
    assert "Was your opponent" in person.answer(person="Maybe")["error"]["message"]
    person.answer()
    for wrong in ({"skill": 4}, {"skill": True}, {"skill": "1"}, {"skill": None}, {"comments": "x" * 2001}, {"x": 1}):
        assert person.answer(**wrong)["error"]["code"] == "invalid_arguments"
    assert person.answer(comments="x" * 2000)["state"]["code"]


@on_sqlite
def test_answers_stay_text_in_a_spreadsheet_and_are_exact_in_json(arena, tmp_path):
    store, file = ["--database", arena.store.database.url, "--data", arena.data_folder], tmp_path / "answers.csv"
    (tmp_path / "consent.txt").write_text(CONSENT)
    (tmp_path / "survey.toml").write_text(SURVEY, "utf-8-sig", newline="\r\n")  # As Notepad saves it.
    design = ["--opponent", "random", "--matches", 1, "--consent", tmp_path / "consent.txt"]
    created = run("study", "create", "kuhn_poker", *design, "--survey", tmp_path / "survey.toml", *store, "--json").json
    study, texts = arena.store.studies.find("id", created["id"]), ["=1+1", "@A1", "3-5", 'Très "bien",\nmerci 🂡']
    for text in texts:
        person = LocalParticipant(arena, study)
        person.do("agree")
        person.play_match()
        person.answer()
        person.answer(comments=f"\t\x1b{text}")

    assert run("study", "answers", study.id, "-o", file, *store).status == 0
    with file.open(encoding="utf-8-sig", newline="") as opened:
        rows = list(csv.DictReader(opened))
    assert [row["answer"] for row in rows if row["question"] == "comments"] == ["'=1+1", "'@A1", "'3-5", texts[3]]
    assert {row["answer"] for row in rows if row["question"] == "skill"} == {"-3"}
    exact = run("study", "answers", study.id, "--json", *store).json["answers"]
    assert [row["answer"] for row in exact if row["question"] == "comments"] == texts
    assert "--force" in run("study", "answers", study.id, "-o", file, *store).output
    assert "without --survey" in run("study", "answers", new_study(arena).id, *store).output


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "has 0 questions"),
        ('text = "Why?"', "Start each with a line such as"),
        ("[a]\ntext = “Why?”", "straight quotes"),
        ('[a]\ntext = "Why?"\n[a]\ntext = "How?"', "a name of its own"),
        ('[a]\nquestion = "Why?"', "has 'question', which is none of text,"),
        ('[a]\ntext = " "', "needs text to be"),
        ('[a]\ntext = "Why?"\nchoices = ["x", "x"]', "needs choices to be"),
        ('[a]\ntext = "Why?"\nscale = [7, 1]', "needs scale to be"),
        ('[a]\ntext = "Why?"\nscale = 7', "needs scale to be"),
        ('[a]\ntext = "Why?"\nscale = [1, 7]\nchoices = ["x", "y"]', "Remove one"),
        ('[a]\ntext = "Why?"\nlabels = ["x", "y"]', "no scale"),
        ('[a]\ntext = "Why?"\nafter = "each"', '"match" or "end"'),
        (json.dumps([{"text": "Why?"}]), "not valid TOML"),
    ],
)
def test_a_faulty_survey_is_refused_with_the_cause(text, advice):
    with pytest.raises(ArenaError, match=advice):
        stored_survey(text)
