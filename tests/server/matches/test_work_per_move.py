"""A move's work must not grow with its match. These count loads, steps and bytes, and never time."""

import asyncio
from contextlib import closing

import orjson
import pytest

from arena_server.agents.search import process
from arena_server.engine.decision import Decision
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.seeds import chosen_seed
from arena_server.lru import LruCache
from arena_server.server.matches.scheduler import Scheduler
from arena_server.server.matches.seating import Setup
from tests.data.episodes.replays import replayed_positions
from tests.support.bots import info_state_after
from tests.support.counting import AT_ONCE, IN_TURNS, counting

# Without it, search would find its worlds by trying some 600 steps for each turn.
SAMPLE_STATE = """function sample_state(history) {
  const { n, trail } = history.at(-1).observation;
  return { n, trail };
}"""


def start(arena, caller, source, *seats):
    return arena.seating.start(caller, arena.drafts.create(caller.table, source), Setup(seats))


def move(arena, caller, match):
    revision = arena.moves.look(caller, match.id)["revision"]
    arena.moves.act(caller, match.id, Decision("a"), revision)


def test_a_reply_of_search_loads_once_steps_once_and_sends_no_more_late_than_early(arena, caller):
    match, work = start(arena, caller, IN_TURNS + SAMPLE_STATE, "agent", "mcts:1"), []

    async def reply(scheduler):
        scheduler._claims[match.id] = 0
        await scheduler._run_due(match.id)

    with closing(Scheduler(arena.bot_turns, arena.wakeups, arena.store.database)) as scheduler:
        for _ in range(20):
            move(arena, caller, match)
            with (
                counting(type(arena.store.matches), "get") as loads,
                counting(type(arena.store.matches), "last_steps") as reads,
                counting(JavaScriptGame, "advance") as steps,
                counting(type(arena.opponents._searchers), "call") as requests,
            ):
                asyncio.run(reply(scheduler))
            sent = orjson.dumps([request.args[2:] for request in requests.call_args_list])
            work.append((loads.call_count, reads.call_count, steps.call_count, len(sent)))
    assert {one[:3] for one in work[1:]} == {(1, 0, 1)}
    assert work[-1] == work[5]
    assert match.seed.encode() not in sent
    assert arena.match_service.load(match.id).length == 40


@pytest.mark.parametrize("source", [IN_TURNS, AT_ONCE], ids=["in_turns", "at_once"])
def test_servers_that_share_a_match_replay_only_what_they_missed(arena, open_arena, caller, source):
    other, match = open_arena(), start(arena, caller, source + SAMPLE_STATE, "agent", "mcts:1")
    game = arena.library.game(match.environment.id, 1)
    for _ in range(6):
        move(other, caller, match)
        with counting(JavaScriptGame, "advance") as steps:
            arena.bot_turns.move(match.id)
        assert steps.call_count <= 2
    match = arena.match_service.load(match.id)
    kept, rebuilt = (one.match_service.info_states.of(match, game, 1) for one in (arena, other))
    assert kept.key == rebuilt.key


@pytest.mark.parametrize("source", [IN_TURNS, AT_ONCE], ids=["in_turns", "at_once"])
def test_a_click_in_a_replay_starts_from_a_checkpoint(arena, caller, source):
    match = start(arena, caller, source, "random", "random")
    while not match.ending:
        match = arena.match_service.run_due(match.id)
    game = arena.library.game(match.environment.id, 1)
    expected = replayed_positions(
        game, match.seed, 2, list(map(orjson.loads, arena.store.matches.steps(match.id, match.length)))
    )
    assert arena.replays.position_at(match, game, 199) == expected[199]
    for turn in (198, 0, 31, 32, 33, 191, 192, 200):
        with counting(JavaScriptGame, "advance") as steps, counting(type(arena.store.matches), "last_steps") as reads:
            assert arena.replays.position_at(match, game, turn) == expected[turn]
        assert steps.call_count < 32
        assert sum(read.args[3] for read in reads.call_args_list) <= 2 * 32


def test_any_search_process_can_take_any_request(worker, monkeypatch):
    """Each cache stands in for a process. One is sent about as much as it has missed, and gets the whole history."""
    game, seen, sent = JavaScriptGame.load(worker, IN_TURNS), [], []

    class Bot:
        def decide(self, info_state, _chooser):
            seen.append(info_state.entries())
            return process.Decision("a")

    def ask(histories, turns):
        def call(function, *arguments):
            sent.append(len(arguments[2]))
            return function(*orjson.loads(orjson.dumps(arguments)))

        monkeypatch.setattr(process, "_histories", histories)
        info_state = info_state_after(game, 0, ["a"] * turns, seat=0)[0]
        sent.clear()
        assert process.request_decision(call, [], info_state, chosen_seed(0)).action == "a"
        assert seen[-1] == info_state.entries()
        return sent

    monkeypatch.setattr(process, "_bot", Bot)
    first, second = LruCache(10**6), LruCache(10**6)
    assert ask(first, 100) == [8, 64, 101]
    assert ask(first, 102) == [8]
    assert ask(first, 102) == [8]
    assert ask(second, 104) == [8, 64, 105]
    assert ask(first, 130) == [8, 64]
