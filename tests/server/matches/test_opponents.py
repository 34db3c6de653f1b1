import json
from collections import Counter

import psutil
import pytest

from arena_server.agents.fallback_causes import causes_by_seat
from arena_server.agents.registry import agent_named
from arena_server.engine.random_streams import uniform_choice
from arena_server.engine.seeds import chosen_seed
from arena_server.errors import ArenaError
from arena_server.server.matches.seating import Setup
from tests.support.games import GUESSING_GAME, HAYSTACK_GAME, game_source, shipped_source
from tests.support.server import Server, eventually


def play_out(agent):
    while not (view := agent.wait_for_turn())["done"]:
        agent.take_action(action=view["legal_actions"][0], expected_revision=view["revision"])
    return agent.server.episode(view["match_id"])


def test_a_stalled_search_is_tried_again_and_then_falls_back_as_an_outage(arena, caller, monkeypatch):
    def stall(*_):
        raise ArenaError("unavailable", "A worker process stopped responding. Try again.")

    monkeypatch.setattr(arena.opponents, "_search", stall)
    monkeypatch.setattr(arena.opponents, "check", lambda *_: None)
    match = arena.seating.start(caller, arena.library.find(caller.table, "tic_tac_toe"), Setup(["mcts", "mcts"]))
    for length in range(2):  # Each move has tries of its own.
        for _ in range(2):
            with pytest.raises(ArenaError, match="stopped responding"):
                arena.bot_turns.move(match.id)
        assert arena.match_service.load(match.id).length == length
        arena.bot_turns.move(match.id)
    steps = list(map(json.loads, arena.store.matches.steps(match.id, 2)))
    assert [step["fallback"] for step in steps] == [True, True]
    assert causes_by_seat((step["seat"], step["rationale"]) for step in steps) == {0: "outage", 1: "outage"}


def test_search_plays_a_match_and_the_seed_repeats_it(server):
    agent, played = server.table(), []
    for _ in range(2):
        agent.start_match(environment="connect_four", seats=["mcts:50", "agent"], seed=3)
        episode, steps = play_out(agent)
        played.append([step["action"] for step in steps])
    assert played[0] == played[1]
    assert episode["returns"] == [1, -1]
    seat = episode["seats"][0]
    assert (seat["player_type"], seat["player_id"], seat["interface"]) == ("bot", "bot:mcts:50", "bot")
    assert [step["fallback"] for step in steps[:2]] == [False, None]


def test_search_runs_a_shipped_game_on_v8_and_a_clients_copy_of_it_on_quickjs_with_the_same_moves(tmp_path):
    with Server(tmp_path) as server:
        agent, played, on_v8 = server.table(), [], []
        copy = agent.create_environment(source=shipped_source("tic_tac_toe") + "// A copy.")["environment"]
        for game in (copy, "tic_tac_toe"):
            agent.start_match(environment=game, seats=["mcts:50", "agent"], seed=3)
            played.append([(step["action"], step["fallback"]) for step in play_out(agent)[1]])
            children = psutil.Process(server.process.pid).children(recursive=True)
            on_v8.append(any("v8" in child.cmdline() for child in children if child.status() != psutil.STATUS_ZOMBIE))
    assert (played[0], on_v8) == (played[1], [False, True])


def test_search_answers_alike_whatever_was_hidden_from_it(server):
    agent = server.table()
    game = agent.draft(GUESSING_GAME)
    for seed in range(4):
        guesses = set()
        for moves in (["heads"], ["tails"], ["fiddle", "tails"]):
            agent.start_match(environment=game, seats=["agent", "mcts:easy"], seed=seed)
            for move in moves:
                agent.move(move)
            guesses.add(play_out(agent)[1][-1]["action"])
        assert len(guesses) == 1


def test_the_solution_never_folds_a_king_or_calls_with_a_jack(server):
    agent, answers = server.table(), set()
    for seed in range(12):
        agent.start_match(environment="kuhn_poker", seats=["agent", "cfr"], seed=seed)
        agent.move("bet")
        answer = play_out(agent)[1][1]
        answers.add((answer["observation"]["card"], answer["action"], answer["fallback"]))
    assert {one for one in answers if one[0] != "Q"} == {("K", "bet", False), ("J", "pass", False)}


def test_bots_of_several_kinds_finish_a_simultaneous_match_by_themselves(server):
    agent = server.table()
    match_id = agent.start_match(environment="goofspiel", seats=["cfr", "mcts:easy"])["match_id"]
    agent.start_match(environment="goofspiel", seats=["agent", "mcts:easy"])
    assert play_out(agent)[0]["end_reason"] == "terminal"
    assert eventually(lambda: agent.call("export_episodes", match_id=match_id)["ok"])


@pytest.mark.parametrize(
    ("seat", "said"),
    [
        ("mcts:0", "1 to 5000"),
        ("mcts:5001", "1 to 5000"),
        ("mcts:strong", "mcts:hard"),
        ("llm:any", "no language model"),
        ("cfr", "cfr cannot play this game"),
    ],
)
def test_a_seat_that_cannot_be_had_is_refused_with_the_reason(server, seat, said):
    error = server.table().refused("start_match", environment="connect_four", seats=["agent", seat])
    assert error["code"] == "invalid_arguments"
    assert said in error["message"]


def test_search_is_refused_where_it_would_have_to_peek(server):
    agent = server.table()
    error = agent.refused("start_match", environment=agent.draft(HAYSTACK_GAME), seats=["agent", "mcts"])
    assert "sample_state" in error["message"]


def test_a_move_is_marked_when_search_loses_track_late_in_a_match(server):
    step = """state.n++; if (state.n === 27) state.secret = random.int(2 ** 32);
        return { state, rewards: [0, 0], terminal: state.n === 28 };"""
    agent = server.table()
    game = agent.draft(game_source(observe="return state;", step=step))
    agent.start_match(environment=game, seats=["random", "mcts:1"])
    match_id = eventually(lambda: agent.call("export_episodes").get("sample"))[0]["match_id"]
    steps = server.episode(match_id)[1]
    assert [step["fallback"] for step in steps[1::2]] == [False] * 13 + [True]


def test_a_seat_can_resign_while_search_thinks_and_a_restart_loses_no_turn(tmp_path):
    with Server(tmp_path) as server:
        agent = server.table()
        agent.start_match(environment="othello", seats=["mcts:5000", "agent"])
        resigned = agent.leave_match()
        assert server.episode(resigned["match_id"])[0]["length"] == 0
        agent.start_match(environment="connect_four", seats=["mcts", "agent"])
        server.stop()
        server.start()
        agent.wait_for_turn()
        steps = server.episode(agent.leave_match()["match_id"])[1]
        assert [(step["seat"], step["fallback"]) for step in steps] == [(0, False)]


def test_the_random_seat_is_uniform_and_its_seats_differ():
    choices = [[uniform_choice(chosen_seed(0), seat, turn, "abc") for turn in range(900)] for seat in (0, 1)]
    assert all(250 < count < 350 for count in Counter(choices[0]).values())
    assert 250 < sum(first == second for first, second in zip(*choices, strict=True)) < 350


def test_only_its_table_can_stop_a_match_between_bots(server):
    agent = server.table()
    match_id = agent.start_match(environment="othello", seats=["mcts:easy", "mcts:easy"])["match_id"]
    assert server.table().refused("leave_match", match_id=match_id)["code"] == "forbidden"
    assert [agent.leave_match(match_id=match_id)["end_reason"] for _ in range(2)] == ["abandoned"] * 2
    agent.start_match(environment="othello", seats=["human", "random"])
    assert agent.refused("leave_match", match_id=agent.person().get_observation()["match_id"])["code"] == "forbidden"


@pytest.mark.parametrize(("timeouts", "remembered"), [(1, False), (2, True)])
def test_one_trial_of_search_that_ran_out_of_time_is_not_remembered(arena, monkeypatch, timeouts, remembered):
    edition = arena.library.pinned("card_duel", 1)

    def refusal():
        try:
            return arena.opponents.check(agent_named("mcts"), arena.library.playable(edition), edition.spec, 2)
        except ArenaError as error:
            return error.message

    with monkeypatch.context() as hurried:
        hurried.setattr("arena_server.server.matches.opponents.TRIAL_SECONDS", 0.001)
        for _ in range(timeouts):
            assert "give it a sample_state function" in refusal()
    assert bool(refusal()) == remembered
