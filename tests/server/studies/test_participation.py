import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from unittest.mock import patch

import pytest

from arena_server.data.store import Store
from arena_server.data.store.copying import copy_store
from arena_server.server.arena import Arena
from arena_server.server.studies.reports import code_reports, study_report
from tests.server.studies.support import at_once, episodes_of, human_seat, let_time_pass, report_of
from tests.support.games import game_source
from tests.support.studies import CONSENT, LocalParticipant, new_study

DAY = 24 * 3600


def test_a_participant_agrees_plays_every_seat_and_then_gets_a_code(arena):
    study = new_study(arena, game_source({"players": [2, 4]}), players=3, matches=4)
    person = LocalParticipant(arena, study)
    assert person.do("state") == {
        "stage": "consent",
        "title": "Test game",
        "consent": CONSENT,
        "matches": 4,
        "move_seconds": None,
    }
    assert person.send("next", begun=0)["error"]["code"] == "forbidden"
    assert report_of(arena, study)["participants"] == []

    assert person.do("agree")["match"] is None
    states = [person.play_match() for _ in range(4)]
    assert [(state["done"], bool(state["code"])) for state in states] == [(1, False), (2, False), (3, False), (4, True)]
    assert person.start() == states[-1]

    episodes = episodes_of(arena, study)
    assert [human_seat(episode)["seat"] for episode in episodes] == [0, 1, 2, 0]
    assert Counter(seat["player_id"] for episode in episodes for seat in episode["seats"]) == {
        states[0]["player_id"]: 4,
        "bot:random": 8,
    }
    assert {(one["study"], human_seat(one)["interface"], human_seat(one)["shared_table"]) for one in episodes} == {
        (study.id, "human_ui", False)
    }
    assert study.token not in str(episodes)
    (listed,) = report_of(arena, study)["participants"]
    assert (listed["status"], listed["code"]) == ("completed", states[-1]["code"])


def test_one_browser_has_another_pseudonym_in_each_study(arena):
    pseudonyms = {LocalParticipant(arena, new_study(arena), "same").do("agree")["player_id"] for _ in range(2)}
    assert len(pseudonyms) == 2


def test_a_crowd_fills_exactly_the_places_with_first_seats_even(arena, other_server):
    study = new_study(arena, game_source({"players": 3}), places=12)
    crowd = [LocalParticipant((arena, other_server)[number % 2], study) for number in range(20)]
    states = at_once(*(lambda person=person: person.do("agree") for person in crowd))
    assert Counter(state["stage"] for state in states) == {"enrolled": 12, "full": 8}
    assert Counter(one["first_seat"] for one in report_of(arena, study)["participants"]) == {0: 4, 1: 4, 2: 4}


def test_repeated_clicks_on_two_servers_enrol_once_and_start_one_match(arena, other_server):
    study = new_study(arena, "tic_tac_toe")
    tabs = [LocalParticipant(server, study, "one cookie") for server in (arena, other_server) * 4]
    assert len({state["player_id"] for state in at_once(*(lambda tab=tab: tab.do("agree") for tab in tabs))}) == 1
    started = at_once(*(lambda tab=tab: tab.do("next", begun=0) for tab in tabs))
    assert len({state["match"]["view"]["match_id"] for state in started}) == 1
    assert tabs[0].start() == started[0]

    ended = tabs[1].play_match()
    assert tabs[0].do("next", begun=0) == ended  # A click that arrives very late.
    assert report_of(arena, study)["endings"] == {"terminal": 1}


def test_a_closed_study_lets_only_those_who_agreed_finish(arena):
    study = new_study(arena)
    early, late = LocalParticipant(arena, study), LocalParticipant(arena, study)
    early.do("agree")
    arena.participation.studies.close(study.id, time.time())
    assert late.do("agree")["stage"] == "closed"
    assert early.finish()["done"] == 2
    assert report_of(arena, study)["counts"] == {"unfinished": 0, "completed": 1, "withdrawn": 0}


@pytest.mark.parametrize(("clock", "waits", "reason"), [(30, 20, "timeout"), (None, 6 * DAY, "abandoned")])
def test_a_match_that_lapses_is_kept_and_played_again_in_the_same_seat(arena, clock, waits, reason):
    study = new_study(arena, matches=1, move_seconds=clock)
    person = LocalParticipant(arena, study)
    person.do("agree")
    live = person.start()
    let_time_pass(arena, live, waits)
    assert person.do("state") == live
    let_time_pass(arena, live, 2 * waits)
    lapsed = person.do("state")
    assert (lapsed["done"], lapsed["counted"], lapsed["code"]) == (0, False, None)
    assert person.play_match()["code"]
    played = [(episode["end_reason"], human_seat(episode)["seat"]) for episode in episodes_of(arena, study)]
    assert played == [(reason, 0), ("terminal", 0)]


@pytest.mark.parametrize("broken", ["step", "render"])
def test_a_game_that_always_breaks_strands_nobody(arena, broken):
    study = new_study(arena, game_source(**{broken: "throw new Error('no');"}))
    assert LocalParticipant(arena, study).finish()["done"] == 2
    played = [(episode["end_reason"], human_seat(episode)["seat"]) for episode in episodes_of(arena, study)]
    assert played == [("game_error", seat) for seat in (0, 0, 1, 1)]


def test_editing_and_withdrawing_the_game_change_nothing(arena):
    study = new_study(arena, game_source())
    edition = arena.library.pinned(study.environment_id, 1)
    arena.store.environments.add_revision(replace(edition.revision, revision=2, source="broken", code_hash="0" * 64))
    arena.store.environments.withdraw(edition.id, "operator", time.time())
    LocalParticipant(arena, study).finish()
    assert [(one["environment"]["revision"], one["end_reason"]) for one in episodes_of(arena, study)] == [
        (1, "terminal")
    ] * 2


def test_withdrawing_deletes_all_their_matches_and_frees_their_place_and_seat(arena):
    study = new_study(arena, "tic_tac_toe", places=2)
    leaver, stayer, newcomer = (LocalParticipant(arena, study) for _ in range(3))
    leaver.do("agree")
    kept = stayer.finish()["player_id"]
    finished, live = leaver.play_match(), leaver.start()
    assert newcomer.do("state")["stage"] == "full"

    assert leaver.do("withdraw") == leaver.do("withdraw") == leaver.do("agree")
    assert (leaver.do("state")["stage"], leaver.do("state")["code"]) == ("withdrawn", None)
    assert not leaver.move(live)["ok"]
    assert not leaver.send("next", begun=2)["ok"]
    for match_id in (state["match"]["view"]["match_id"] for state in (finished, live)):
        assert (arena.store.matches.get(match_id), arena.store.matches.last_steps(match_id, 9, 9)) == (None, [])
    assert [human_seat(episode)["player_id"] for episode in episodes_of(arena, study)] == [kept] * 2

    newcomer.do("agree")
    assert newcomer.start()["match"]["view"]["seat"] == 0


def test_a_withdrawal_that_races_a_move_and_a_start_leaves_nothing(arena, other_server):
    study = new_study(arena, "tic_tac_toe")
    for number in range(6):
        here, there = (LocalParticipant(server, study, f"cookie {number}") for server in (arena, other_server))
        here.do("agree")
        state = here.start() if number % 2 else None
        at_once(
            lambda here=here, state=state: here.move(state) if state else here.send("next", begun=0),
            lambda there=there: there.do("withdraw"),
        )
    report = report_of(arena, study)
    assert (report["counts"]["withdrawn"], report["endings"]) == (6, {})


def test_a_state_that_is_read_during_a_withdrawal_is_no_error(arena):
    person = LocalParticipant(arena, new_study(arena))
    person.do("agree")
    person.start()
    load = arena.match_service.load

    def withdraw_then_load(match_id):
        (participant,) = arena.participation.studies.participants(person.study.id)
        arena.participation.studies.withdraw(participant, time.time(), None)
        return load(match_id)

    with patch.object(arena.match_service, "load", withdraw_then_load):
        assert person.do("state")["stage"] == "withdrawn"


def test_only_a_code_that_was_earned_in_this_study_is_valid_and_only_once(arena):
    study, studies = new_study(arena, matches=1), arena.participation.studies
    paid, left, unfinished = (LocalParticipant(arena, study) for _ in range(3))
    code, code_of_leaver = paid.finish()["code"], left.finish()["code"]
    assert left.do("withdraw")["code"] == code_of_leaver
    unfinished.do("agree")
    unearned, elsewhere = studies.participants(study.id)[-1].code, LocalParticipant(arena, new_study(arena)).finish()
    mistyped = code.lower().replace("-", " ").replace("0", "O").replace("1", "l")
    reports = code_reports(studies, study, [mistyped, code_of_leaver, code, unearned, elsewhere["code"], "", "é\0"])
    assert [report["verdict"] for report in reports] == ["valid", "valid", "repeated", *["unknown"] * 4]
    assert [report["participant"]["status"] for report in reports[:2]] == ["completed", "withdrawn"]
    assert unearned not in str(report_of(arena, study))


def test_a_studys_matches_stay_off_the_ladder(arena):
    before = arena.ladders.of("rock_paper_scissors", [], top=10)
    LocalParticipant(arena, new_study(arena)).finish()
    assert arena.ladders.of("rock_paper_scissors", [], top=10) == before


@pytest.mark.sweep("postgres")
def test_a_copied_store_has_the_study_as_it_stood(arena, tmp_path):
    study = new_study(arena, "tic_tac_toe")
    person = LocalParticipant(arena, study)
    person.do("agree")
    person.play_match()
    live = person.start()
    url = f"sqlite:///{tmp_path}/copy.db"
    with closing(Store(url)) as copy:
        copy_store(arena.store.database, copy.database)
        assert study_report(copy.studies, study, "") == report_of(arena, study)
    with closing(Arena(url, tmp_path, abandon_after_seconds=3600)) as moved:
        returning = LocalParticipant(moved, study, person.secret)
        assert returning.do("state") == live
        assert returning.finish()["begun"] == 2
