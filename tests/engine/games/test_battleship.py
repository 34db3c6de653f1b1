"""What Battleship shows each seat, and the worlds that its `sample_state` imagines."""

import json
import random
from itertools import product

import pytest

from arena_server import assets
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import Call, Chance, GameError
from arena_server.engine.seeds import chance_key, chosen_seed

SEED = chosen_seed(0)
PLACEMENTS = ["a1-d1", "a1-a4", "a3-c3", "b1-b3", "f5-f6", "e6-f6"]


@pytest.fixture(scope="module")
def game(worker):
    return JavaScriptGame.load(worker, (assets.ENVIRONMENTS / "battleship.js").read_text())


def play(game, moves):
    positions = [game.start(SEED, 2)]
    for move in moves:
        assert move in positions[-1].legal_actions[positions[-1].movers[0]]
        positions.append(game.advance(positions[-1], move, SEED))
    return positions


def with_shots(first, second):
    """The placements, then the two seats' shots in turn."""
    shots = [None] * (len(first.split()) + len(second.split()))
    shots[::2], shots[1::2] = first.split(), second.split()
    return PLACEMENTS + shots


def history_of(positions, moves, seat):
    return [
        {
            "observation": position.observations[seat],
            "legal_actions": position.legal_actions[seat],
            "action": move if seat in position.movers else None,
        }
        for position, move in zip(positions, [*moves, None], strict=True)
    ]


def sample(game, history, seat, count):
    calls = [Call("sample_state", json.dumps([history, seat]), Chance(chance_key(SEED), n)) for n in range(count)]
    return [json.loads(result.checked().state) for result in game.sandbox.run(game.program, calls)]


def squares_of(ship):
    columns, rows = (range(ord(ship[at]), ord(ship[at + 3]) + 1) for at in (0, 1))
    return {chr(column) + chr(row) for column, row in product(columns, rows)}


def test_a_seat_sees_hits_and_wrecks_but_no_ship_afloat(game):
    position = play(game, with_shots("e6 a1 c4 f6", "a1 a2 b2"))[-1]
    assert position.observations[0] == {
        "phase": "firing",
        "yours": {
            "ships": ["a1-d1", "a3-c3", "f5-f6"],
            "shots": ["x.....", "oo....", "......", "......", "......", "......"],
            "last": "b2",
        },
        "theirs": {
            "ships": [None, None, "e6-f6"],
            "shots": ["x.....", "......", "......", "..o...", "......", "....##"],
            "last": "f6",
        },
    }


def test_the_winner_scores_its_ships_afloat_and_both_fleets_are_shown(game):
    *earlier, last = play(game, with_shots("a1 a2 a3 a4 b1 b2 b3 e6 f6", "f5 f6 a1 a6 b6 c6 d6 e6"))
    assert (last.terminal, last.rewards) == (True, [2, -2])
    assert all(position.rewards == [0, 0] for position in earlier)
    assert last.observations[1]["theirs"]["ships"] == PLACEMENTS[::2]


@pytest.mark.parametrize("number", range(4))
@pytest.mark.sweep("0")
def test_replaying_a_match_in_a_sampled_world_gives_the_same_history_and_that_world(game, number):
    chooser, positions, moves = random.Random(number), play(game, []), []
    while not (position := positions[-1]).terminal:
        moves.append(chooser.choice(position.legal_actions[position.movers[0]]))
        positions.append(game.advance(position, moves[-1], SEED))
    turns = [*range(7), *range(7 + number, len(moves), 9), len(moves)]
    for turn, seat in product(turns, (0, 1)):
        history = history_of(positions[: turn + 1], moves[:turn], seat)
        (world,) = sample(game, history, seat, 1)
        imagined = [world["fleets"][at % 2][at // 2] if at < 6 else moves[at] for at in range(turn)]
        replayed = play(game, imagined)
        assert history_of(replayed, imagined, seat) == history
        assert json.loads(replayed[-1].state) == world


def test_samples_reach_every_fleet_that_fits_and_no_other(game):
    hits, misses, wreck = {"a1", "a2", "b2"}, {"c2", "a5", "b5", "d4", "e3", "d1", "c6", "f2"}, "e6-f6"
    moves = with_shots(" ".join(sorted(hits | misses | squares_of(wreck))), "a6 b6 c6 d6 e6 a5 b5 c5 d5 e5 a4 b4 c4")
    ships = {ship: squares_of(ship) for ship in game.meta.actions if "-" in ship}
    afloat = [ship for ship, squares in ships.items() if squares - hits and not squares & (misses | ships[wreck])]
    fitting = {
        (long, short, wreck)
        for long, short in product(afloat, repeat=2)
        if (len(ships[long]), len(ships[short])) == (4, 3)
        and not ships[long] & ships[short]
        and hits <= ships[long] | ships[short]
    }
    worlds = sample(game, history_of(play(game, moves), moves, 0), 0, 100)
    assert len(fitting) > 2
    assert {tuple(world["fleets"][1]) for world in worlds} == fitting


def test_before_any_shot_the_longest_ship_may_be_anywhere(game):
    positions = play(game, PLACEMENTS[:1])
    worlds = sample(game, history_of(positions, PLACEMENTS[:1], 1), 1, 400)
    assert {world["fleets"][0][0] for world in worlds} == set(positions[0].legal_actions[0])


def test_a_history_that_no_fleet_explains_is_an_error(game):
    history = history_of(play(game, PLACEMENTS), PLACEMENTS, 0)
    history[-1]["observation"]["theirs"]["shots"] = ["x....x", *["......"] * 4, "x....x"]
    with pytest.raises(GameError, match="no fleet agrees"):
        sample(game, history, 0, 1)
