import os
import signal
import subprocess
import sys

import pytest

from arena_server import limits
from arena_server.engine.games.foreign import game as foreign_game
from arena_server.engine.games.foreign.libraries import calls
from arena_server.engine.games.foreign.libraries.chance import Chance
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Position
from arena_server.errors import ArenaError
from arena_server.lru import LruCache
from tests.engine.games.foreign.support import OPENSPIEL, PETTINGZOO, WRAPPED, after, load, positions


def running_workers():
    return [service.pid for service in foreign_game.workers().services if service.pid]


@pytest.mark.parametrize("name", OPENSPIEL + PETTINGZOO + WRAPPED)
def test_a_process_that_never_saw_the_match_goes_on_from_its_state(name, monkeypatch):
    """This process is the other one, with nothing of the match in its cache."""
    name += "(use_double_dummy_result=False)" * (name == "openspiel:bridge")  # Solving a deal takes a second.
    game = load(name)
    *_, before, last = positions(game, turns=15)
    actions = [int(number) for number in last.state.split(" ")[-1].partition("@")[0].split(",")]
    monkeypatch.setattr(calls, "_nodes", LruCache(8))
    options = calls._find(name, before.state).options
    assert [list(legal) for legal in options] == before.legal_actions
    ids = [{number: action for action, number in legal.items()} for legal in options]
    choices = [legal[actions.pop(0)] if legal else None for legal in ids]
    move = choices if game.meta.simultaneous else next(filter(None, choices))
    state, *shown = calls.step(name, before.state, move, foreign_game._key("seed", str(last.turn)))
    assert Position(state, last.turn, *shown) == last


@pytest.mark.parametrize(
    ("name", "moves", "move"),
    [
        ("openspiel:leduc_poker", ["Call"], "Call"),
        ("openspiel:pig", [], "roll"),
        ("pettingzoo:hanabi_v5", [], "(Play 0)"),
        ("pettingzoo:texas_holdem_v4", ["call"], "check"),
    ],
)
def test_a_position_holds_no_chance_still_to_come(name, moves, move):
    game = load(name)
    position = after(game, moves)
    futures = [game.advance(position, move, f"seed {number}") for number in range(12)]
    assert len({str(future.observations) for future in futures}) > 1
    assert game.advance(position, move, "seed 0") == futures[0]


def test_chance_is_fixed_for_ever_and_follows_the_odds():
    assert [Chance("key").randint(0, 10**6), after(load("openspiel:kuhn_poker(players=8)"), []).state] == [
        267246,
        "1,5,4,3,7,0,8,2",
    ]
    chance = Chance("odds")
    draws = [chance.choice("abc", [0.1, 0.0, 0.9]) for _ in range(5000)]
    assert (draws.count("a"), draws.count("b")) == (pytest.approx(500, abs=70), 0)


def test_a_playout_follows_its_seed_and_stops_at_its_limit():
    game = load("openspiel:tic_tac_toe")
    opening = after(game, [])
    outcomes = [tuple(game.playout(opening, f"seed {number}", 9)) for number in range(100)]
    assert set(outcomes) == {(1, -1), (-1, 1), (0, 0)}
    assert tuple(game.playout(opening, "seed 7", 9)) == outcomes[7]
    assert game.playout(opening, "seed 7", 4) == [0, 0]
    walk = load("openspiel:cliff_walking")
    assert walk.playout(after(walk, ["UP", "UP", "UP"]), "seed", 2) == [-2]
    rounds = load("pettingzoo:rps_v2")
    assert max(abs(rounds.playout(after(rounds, []), seed, 99)[0]) for seed in "abcdef") > 1


@pytest.mark.parametrize("move", ["x(0,0)", "o(0,0)", "", [None, None], ["o(1,1)", None], ["o(1,1)"]])
def test_an_illegal_move_never_reaches_the_library(move):
    game = load("openspiel:tic_tac_toe")
    with pytest.raises(GameError, match="not legal"):
        game.advance(after(game, ["x(0,0)"]), move, "seed")


def test_a_worker_that_is_killed_costs_no_move():
    game = load("openspiel:kuhn_poker")
    position = after(game, ["Pass"])
    expected = game.advance(position, "Bet", "seed")
    for pid in running_workers():
        os.kill(pid, signal.SIGKILL)
    assert game.advance(position, "Bet", "seed") == expected


def test_a_worker_that_hangs_is_replaced(monkeypatch):
    game = load("openspiel:kuhn_poker")
    position = after(game, [])
    for pid in running_workers():
        os.kill(pid, signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "CHILD_BLOCKED_SECONDS", 0.1)
        with pytest.raises(ArenaError, match="stopped responding") as failure:
            game.advance(position, "Bet", "seed")
    for pid in running_workers():
        os.kill(pid, signal.SIGCONT)
    assert failure.value.code == "unavailable"
    assert game.advance(position, "Bet", "seed").movers == [1]


def test_a_failure_inside_the_library_says_nothing_of_the_state():
    game = load("openspiel:leduc_poker")
    corrupt = Position("4,5 777777", 1, [], [], [0.0, 0.0], terminal=False)
    with pytest.raises(GameError) as failure:
        game.advance(corrupt, "Call", "seed")
    assert failure.value.kind == "crash"
    assert "777777" not in str(failure.value)
    assert str(failure.value).startswith("step failed in the game's library, which raised SpielError at openspiel.py:")
    assert after(game, ["Call"]).movers == [1]


def test_a_missing_extra_is_named():
    """Stands in for an install without the extra, by making pygame's import fail."""
    script = """
import sys
sys.modules["pygame"] = None
from arena_server.engine.games.foreign.libraries import calls
calls.describe("pettingzoo:tictactoe_v3")
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "ArenaError" in error
    assert 'pip install "pettingzoo[classic]"' in error


def test_the_libraries_stay_out_of_the_calling_process_and_its_workers_end_with_it():
    script = """
import sys
from arena_server.engine.games.foreign.game import workers
from arena_server.engine.games.spec import GameSpec
for name in ("openspiel:chess", "pettingzoo:tictactoe_v3"):
    game = GameSpec(name, foreign=True).load(None)
    game.render(game.start("seed", 2).observations[0])
    print(game.engine.split()[0])
print(sorted({"pyspiel", "pettingzoo", "numpy"} & set(sys.modules)))
print(*(service.pid for service in workers().services if service.pid))
"""
    *lines, pid = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert lines == ["open_spiel", "pettingzoo", "[]"]
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid), 0)
