"""Several opponents, and participants who play each other."""

import json
import time
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from arena_server.data.store.studies import Study
from arena_server.errors import ArenaError
from arena_server.server.studies import participation, waiting_room
from arena_server.server.studies.assignment import place_for
from arena_server.server.studies.reports import answer_rows, code_reports
from tests.server.studies.support import at_once, episodes_of, let_time_pass, report_of
from tests.support.games import game_source
from tests.support.studies import SURVEY, LocalParticipant, new_study, pair, play_together

BLANK = Study("s", "l", "Title", "Consent", "game", 1, 2, "a, b, human", 2, None, None, 0)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The waiting room's time moves only when a test moves it."""
    clock = SimpleNamespace(now=time.time())
    clock.time = lambda: clock.now
    for module in (waiting_room, participation):
        monkeypatch.setattr(module, "time", clock)
    return clock


def stay(clock, person, seconds):
    """With the page open."""
    for _ in range(seconds // 5):
        clock.now += 5
        state = person.do("state")
    return state


def crowd_of(arena, study, size):
    return [LocalParticipant(arena, study) for _ in range(size)]


def assigned(study, size):
    taken, order = Counter(), []
    for _ in range(size):
        order.append(place_for(study, taken))
        taken[order[-1]] += 1
    return order


def test_conditions_and_first_seats_stay_even_and_their_order_cannot_be_foreseen():
    order = assigned(replace(BLANK, opponent="a, b, c"), 120)
    assert all(len({condition for condition, _ in order[start : start + 3]}) == 3 for start in range(0, 120, 3))
    assert set(Counter(order).values()) == {20}
    assert len({condition for condition, _ in order[::3]}) > 1


@pytest.mark.parametrize("players", [2, 3])
def test_those_who_will_play_each_other_come_in_whole_groups(players):
    for places in range(players, 40):
        order = [condition for condition, _ in assigned(replace(BLANK, players=players, places=places), places)]
        assert "H" not in "".join(order).replace("human", "H").replace("H" * players, "")
        sizes = [order.count(condition) for condition in BLANK.conditions]
        assert max(sizes) - min(sizes) <= players


def test_a_crowd_on_two_servers_is_split_evenly_and_paired_once_each(arena, other_server):
    study = new_study(arena, "tic_tac_toe", opponents=["random", "human"])
    crowd = [LocalParticipant((arena, other_server)[number % 2], study) for number in range(12)]
    at_once(*(lambda person=person: person.do("agree") for person in crowd))
    at_once(*(lambda person=person: person.do("next", begun=0) for person in crowd * 2))
    states = {state["player_id"]: state for state in (person.do("state") for person in crowd * 2)}
    report = report_of(arena, study)
    assert [(one["condition"], one["unfinished"]) for one in report["conditions"]] == [("random", 6), ("human", 6)]
    paired = [states[one["player_id"]] for one in report["participants"] if one["condition"] == "human"]
    assert [state["begun"] for state in paired] == [1] * 6
    assert list(Counter(state["match"]["view"]["match_id"] for state in paired).values()) == [2] * 3
    assert report["endings"] == {"live": 3}


def test_the_page_is_told_the_same_in_each_condition_and_the_rows_tell_them_apart(arena, clock):
    study = new_study(arena, opponents=["random", "human"], matches=1)
    crowd = crowd_of(arena, study, 4)
    ids = [person.do("agree")["player_id"] for person in crowd]
    conditions = {one["player_id"]: one["condition"] for one in report_of(arena, study)["participants"]}
    (_, first), (_, second), (_, alone), _ = sorted(zip(ids, crowd, strict=True), key=lambda one: conditions[one[0]])

    waiting = [person.start() | {"player_id": None} for person in (first, alone)]
    assert waiting[0] == waiting[1]
    assert (waiting[0]["waiting_until"], waiting[0]["move_seconds"]) == (clock.now + 300, 120)
    stay(clock, alone, 10)
    ended = [*play_together(first, second), alone.play_match()]
    assert [word for word in ("human", "random", "condition", "bot") if f'"{word}' in json.dumps(ended)] == []
    rows = {one["condition"]: [seat["player_type"] for seat in one["seats"]] for one in episodes_of(arena, study)}
    assert {condition: sorted(types) for condition, types in rows.items()} == {
        "human": ["human", "human"],
        "random": ["bot", "human"],
    }


def test_two_participants_see_only_their_own_cards_and_change_seats(arena):
    study = new_study(arena, "kuhn_poker", opponent="human")
    both = crowd_of(arena, study, 2)
    live = pair(*both)
    assert live[0]["match"]["view"]["observation"]["card"] != live[1]["match"]["view"]["observation"]["card"]
    idle = next(number for number, state in enumerate(live) if not state["match"]["view"]["your_turn"])
    assert both[idle].move(live[idle], "bet")["error"]["code"] == "not_your_turn"
    play_together(*both)
    assert all(state["code"] for state in play_together(*both))
    first, second = ([seat["player_id"] for seat in one["seats"]] for one in episodes_of(arena, study))
    assert first == second[::-1]
    assert not any(seat["shared_table"] for one in episodes_of(arena, study) for seat in one["seats"])


def test_a_game_of_three_waits_for_three_who_hear_each_other(arena):
    study = new_study(arena, game_source({"players": 3, "talk": "always"}), opponent="human")
    one, two, three = crowd_of(arena, study, 3)
    assert [state["match"] for state in pair(one, two)] == [None, None]
    view = pair(three)[0]["match"]["view"]
    three.do("say", match_id=view["match_id"], text="Hello")
    ended = [state["match"] for state in play_together(one, two, three)]
    assert sorted(match["view"]["seat"] for match in ended) == [0, 1, 2]
    assert ended[0]["talk"]["messages"] == [{"number": 1, "seat": view["seat"], "text": "Hello"}]


def test_only_time_with_the_page_open_counts_towards_the_time_out_that_earns_the_code(arena, clock):
    study = new_study(arena, opponent="human", wait_seconds=30, survey=SURVEY)
    absent, patient = crowd_of(arena, study, 2)
    pair(absent)
    clock.now += 3600
    pair(patient)
    assert stay(clock, patient, 25)["waiting_until"] == clock.now + 5
    ended = stay(clock, patient, 5)
    assert (ended["done"], ended["form"], ended["waiting_until"]) == (0, None, None)
    assert patient.start() == ended
    (checked,) = code_reports(arena.store.studies, study, [ended["code"]])
    assert (checked["verdict"], checked["participant"]["waited_seconds"]) == ("valid", 30)
    assert checked["participant"]["timed_out_at"]

    back = absent.do("state")
    assert (back["code"], back["match"], back["waiting_until"]) == (None, None, clock.now + 30)


def test_an_opponent_that_cannot_be_seated_strands_nobody(arena, clock, monkeypatch):
    study = new_study(arena, opponent="human", wait_seconds=5)

    def refuse(*_):
        raise ArenaError("rate_limited", "No more today.")

    monkeypatch.setattr(arena.seating, "start_in_study", refuse)
    both = crowd_of(arena, study, 2)
    pair(*both)
    assert stay(clock, both[0], 5)["code"]


def test_someone_whose_partners_stop_moving_plays_again_and_the_second_time_counts(arena):
    study = new_study(arena, opponent="human", matches=1)
    stayer, leaver = crowd_of(arena, study, 2)
    for counts in (False, True):
        live, _ = pair(stayer, leaver)
        stayer.move(live)
        let_time_pass(arena, live, 121)
        left = stayer.do("state")
        assert (left["match"]["view"]["end_reason"], left["counted"], bool(left["code"])) == ("timeout", counts, counts)
    assert leaver.do("state")["done"] == 0


def test_a_withdrawal_deletes_shared_matches_and_costs_the_partner_nothing(arena):
    study = new_study(arena, opponent="human", matches=3, survey=SURVEY)
    stayer, first, second, third = crowd_of(arena, study, 4)
    for partner in (first, second):
        play_together(stayer, partner)
        assert all(person.answer()["ok"] for person in (stayer, partner))
    live, _ = pair(stayer, first)
    first.do("withdraw")
    assert stayer.move(live)["error"]["code"] == "not_found"
    left = stayer.do("state")
    assert (left["match"], left["done"], left["counted"], left["form"]) == (None, 2, False, None)
    assert report_of(arena, study)["endings"] == {"terminal": 1}

    play_together(stayer, third)
    code = stayer.finish()["code"]
    at_once(lambda: second.do("withdraw"), lambda: third.do("withdraw"))
    assert (stayer.do("state")["code"], stayer.do("state")["done"], episodes_of(arena, study)) == (code, 3, [])
    rows = answer_rows(arena.store.studies, study)
    assert {row["player_id"] for row in rows} == {left["player_id"]}
    assert [row["match_number"] for row in rows if row["question"] == "person"] == [1, 2, 3]


def test_someone_who_withdraws_from_the_waiting_room_is_not_paired(arena):
    leaver, later = crowd_of(arena, new_study(arena, opponent="human"), 2)
    pair(leaver)
    assert leaver.do("withdraw")["code"] is None
    assert pair(later)[0]["waiting_until"]
