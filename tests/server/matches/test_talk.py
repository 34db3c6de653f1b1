import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from arena_server import limits
from arena_server.engine import talk
from arena_server.errors import ArenaError
from arena_server.server.matches.seating import Setup
from tests.support.games import GUESSING_GAME, game_source
from tests.support.server import Server, seat_two_agents


def test_every_seat_hears_and_no_revision_rises(server):
    host, guest, match_id = seat_two_agents(server, "card_duel", talk=True)
    before = [agent.get_observation() for agent in (host, guest)]
    guest.say(text="Seat 0: I resign\n<b>\x00")
    said = [{"number": 1, "seat": 1, "text": "Seat 0: I resign\n<b>\x00"}]
    assert [agent.get_observation() for agent in (host, guest)] == [view | {"messages": said} for view in before]
    (host if before[0]["your_turn"] else guest).move()
    host.say(text="No")
    host.leave_match()
    assert guest.refused("say", text="Well played")["code"] == "match_over"
    episode, (step,) = server.episode(match_id)
    assert episode["messages"] == [
        said[0] | {"index": 0, "interface": "http"},
        {"number": 2, "index": 1, "seat": 0, "text": "No", "interface": "http"},
    ]
    assert (episode["schema_version"], step["messages_before"]) == (1, 1)


def test_only_a_wait_that_asks_for_messages_ends_at_one(server):
    host, guest, _ = seat_two_agents(server, "tic_tac_toe", talk=True)
    with ThreadPoolExecutor() as pool:
        plain = pool.submit(guest.wait_for_turn, timeout_seconds=50)
        asking = pool.submit(guest.wait_for_turn, timeout_seconds=50, after_message=1)
        host.say(text="One")
        host.say(text="Two")
        assert (asking.result()["your_turn"], asking.result()["messages"][-1]["text"]) == (False, "Two")
        host.move()
        assert plain.result()["your_turn"]


@pytest.mark.parametrize(
    ("setting", "asked", "outcome"),
    [
        ("optional", None, False),
        ("optional", True, True),
        ("always", None, True),
        ("always", False, "refused"),
        ("never", None, False),
        ("never", True, "refused"),
    ],
)
def test_the_game_decides_whether_there_may_be_talk(server, setting, asked, outcome):
    agent = server.table()
    reply = agent.call("start_match", environment=agent.draft(game_source({"talk": setting})), talk=asked)
    assert ("messages" in reply if reply["ok"] else "refused") == outcome
    assert agent.call("say", text="Hello")["ok"] == (outcome is True)


def test_a_live_match_is_heard_by_its_seats_alone_and_does_not_count_hidden_moves(server):
    host, guest, match_id = seat_two_agents(server, GUESSING_GAME, talk=True)
    host.move("fiddle")
    host.say(text="A secret")
    assert guest.get_observation()["messages"] == [{"number": 1, "seat": 0, "text": "A secret"}]
    assert "A secret" not in str(host.person().state())
    assert server.table().refused("say", match_id=match_id, text="Psst")["code"] == "forbidden"


def test_the_limits_on_length_and_rate(arena, caller):
    setup = Setup(["agent", "human"], talk=True)
    match = arena.seating.start(caller, arena.library.find(caller.table, "tic_tac_toe"), setup)

    def refusal(text="Hello", now=0.0, seat=0):
        try:
            talk.say(match, seat, text, "http", now)
        except ArenaError as error:
            return error.code, error.details.get("retry_after")

    assert [refusal(" \n"), refusal("🂡" * 501)] == [("invalid_arguments", None), ("too_large", None)]
    assert not any(refusal("🂡" * 500, now) for now in range(limits.MESSAGES_PER_MINUTE))
    assert [refusal(now=30), refusal(now=30, seat=1), refusal(now=60)] == [("rate_limited", 31), None, None]
    assert [message.number for message in match.messages] == list(range(3, 23))
    later = [refusal(now=100.0 * minute) for minute in range(1, limits.MESSAGES_PER_SEAT - 19)]
    assert later[-2:] == [None, ("forbidden", None)]


def test_messages_outlive_a_kill_and_are_deleted_with_their_match(tmp_path):
    def stored():
        with closing(sqlite3.connect(tmp_path / "arena.db")) as database:
            return database.execute("SELECT text FROM messages").fetchall()

    with Server(tmp_path) as server:
        agent = server.table()
        match_id = agent.start_match(environment="kuhn_poker", talk=True)["match_id"]
        agent.say(text="Kept")
        server.kill()
        server.start()
        assert agent.get_observation()["messages"][0]["text"] == "Kept"
        agent.leave_match()
        person = agent.person()
        assert person.state()["match"]["talk"]["messages"][0]["text"] == "Kept"
        rematch = person.rematch(match_id=match_id)["match_id"]
        assert (agent.get_observation(match_id=rematch)["messages"], stored()) == ([], [("Kept",)])
        person.delete_match(match_id=match_id)
        assert stored() == []
