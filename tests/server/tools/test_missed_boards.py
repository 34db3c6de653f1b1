import json
import re

import pytest

from tests.support.games import WALKING_GAME
from tests.support.server import Person
from tests.support.studies import HttpParticipant, served_study


def numbers_on(reply):
    return [int(re.search(r"<p>(\d+)", frame["board"]["html"])[1]) for frame in reply["frames"]]


def test_they_are_the_seats_own_views_and_a_hidden_move_has_none(server):
    agent = server.table()
    person = agent.person()
    started = agent.start_match(environment=agent.draft(WALKING_GAME), seats=["human", "agent"])
    steps = {"match_id": started["match_id"], "start": 0, "end": 99}
    assert person.missed_boards(**steps)["frames"] == []
    for first in (1, 5):
        own = person.move()["observation"]["mine"]
        for _ in range(4):
            theirs = agent.move()["observation"]["mine"]
        reply = person.missed_boards(**steps)
        assert numbers_on(reply) == [first, first + 1, first + 2, first + 3]
        assert [frame["to_move"] for frame in reply["frames"]] == [[], [], [], [0]]
        assert (own in json.dumps(reply), theirs in json.dumps(reply)) == (True, False)
    assert numbers_on(person.missed_boards(**steps | {"start": 1, "end": 3})) == [6, 7]
    assert person.refused("missed_boards", **steps | {"start": -1})["code"] == "invalid_arguments"
    assert Person(server).refused("missed_boards", **steps)["code"] == "forbidden"
    assert agent.refused("missed_boards", **steps)["code"] == "not_found"


@pytest.mark.parametrize(("game", "players"), [("card_duel", 2), ("oh_hell", 4), ("werewolf", 5)])
def test_there_is_one_for_each_step_from_the_deal_on_and_the_last_is_the_present_board(server, game, players):
    person = Person(server)
    view = person.start_match(environment=game, seats=["random"] * (players - 1) + ["human"], seed=1)
    for _ in range(3):
        frames = person.missed_boards(match_id=view["match_id"], start=0, end=99)["frames"]
        assert len(frames) == len(view["since_last_turn"])
        if frames:
            assert frames[-1]["board"] == person.state()["match"]["board"]
        if not view["done"]:
            view = person.move(next(one for one in view["legal_actions"][::-1] if one not in view["inputs"]))
    assert frames


def test_a_participant_gets_those_of_their_own_match_alone(server):
    study, _ = served_study(server, "tic_tac_toe")
    one, other = HttpParticipant(server, study), HttpParticipant(server, study)
    for participant in (one, other):
        participant.do("agree")
    view = one.move(one.start())["state"]["match"]["view"]
    steps = {"match_id": view["match_id"], "start": 0, "end": 9}
    assert len(one.send("missed_boards", **steps)["frames"]) == 2
    assert other.send("missed_boards", **steps)["error"]["code"] == "forbidden"
