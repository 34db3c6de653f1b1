"""Invariants that every shipped game keeps, and counts that OpenSpiel 2.0.2 gives for the same games."""

import random
import re
from collections import Counter
from fractions import Fraction
from functools import cache

import pytest

from arena_server import assets
from arena_server.data.catalog.resolver import earlier_files, shipped_files
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.inputs import random_move
from arena_server.engine.markup import sanitise
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.source.loading import read_source

SHIPPED = sorted(path.stem for path in assets.ENVIRONMENTS.glob("*.js"))
SEED = chosen_seed(0)


def load(worker, name):
    return JavaScriptGame.load(worker, (assets.ENVIRONMENTS / f"{name}.js").read_text())


def play(game, moves, seed=SEED):
    position = game.start(seed, 2)
    for move in moves:
        position = game.advance(position, move, seed)
    return position


@pytest.mark.parametrize("name", SHIPPED)
def test_random_play_ends_and_every_legal_action_has_a_control(worker, name):
    game, chooser = load(worker, name), random.Random(1)
    for number in range(10):
        seed = chosen_seed(number)
        position = game.start(seed, game.meta.usual_seat_count)
        while not position.terminal:
            for seat in position.movers:
                html = sanitise(game.render(position.observations[seat])).html
                assert all(f'data-action="{action}"' in html for action in position.legal_actions[seat])
            position = game.advance(position, random_move(game, position, chooser), seed)
            assert position.turn <= game.meta.max_steps


@pytest.mark.parametrize("name", SHIPPED)
def test_the_rules_that_people_read_are_short_and_have_a_list_but_no_fields_or_syntax(worker, name):
    meta = load(worker, name).meta
    assert re.findall(r'observation|\bnull\b|<\w+>|\b\w+_\w+|"', meta.rules) == []
    assert len(meta.rules.split()) <= 250
    assert meta.rules.count("\n- ") >= 3
    assert meta.agent_notes


@pytest.mark.slow
def test_tic_tac_toe_has_the_known_tree(worker):
    game, positions = load(worker, "tic_tac_toe"), {}

    @cache
    def endings(state):
        position = positions[state]
        if position.terminal:
            return Counter({position.rewards[0]: 1})
        children = [game.advance(position, move, SEED) for move in position.legal_actions[position.movers[0]]]
        positions.update({child.state: child for child in children})
        return sum((endings(child.state) for child in children), Counter())

    root = game.start(SEED, 2)
    positions[root.state] = root
    assert endings(root.state) == {1.0: 131184, 0.0: 46080, -1.0: 77904}


def test_kuhn_poker_has_the_known_tree(worker):
    game = load(worker, "kuhn_poker")
    deals = {position.state: position for position in (game.start(chosen_seed(n), 2) for n in range(60))}
    endings, value = Counter(), Fraction()
    frontier = [(position, Fraction(1, 6)) for position in deals.values()]
    while frontier:
        position, chance = frontier.pop()
        if position.terminal:
            endings[position.rewards[0]] += 1
            value += chance * int(position.rewards[0])
        else:
            frontier += [(game.advance(position, move, SEED), chance / 2) for move in ("pass", "bet")]
    assert endings == {1: 9, -1: 9, 2: 6, -2: 6}
    assert value == Fraction(1, 8)


@pytest.mark.parametrize(
    ("columns", "rewards"),
    [
        ("0101010", [1, -1]),
        ("6001122", [0, 0]),
        ("0011223", [1, -1]),
        ("60616253", [-1, 1]),
        ("01122323363", [1, -1]),
        ("65544343303", [1, -1]),
    ],
    ids=["down", "no line", "across", "second seat", "rising", "falling"],
)
def test_connect_four_lines(worker, columns, rewards):
    position = play(load(worker, "connect_four"), columns)
    assert (position.rewards, position.terminal) == (rewards, any(rewards))


def test_connect_four_closes_full_columns_and_draws_on_a_full_grid(worker):
    game = load(worker, "connect_four")
    assert "0" not in play(game, "000000").legal_actions[0]
    position = play(game, "010101101010" + "232323323232" + "454545545454" + "666666")
    assert (position.rewards, position.terminal) == ([0, 0], True)


@pytest.mark.parametrize(("winner", "loser"), [("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")])
def test_rock_paper_scissors(worker, winner, loser):
    game = load(worker, "rock_paper_scissors")
    assert play(game, [[winner, loser]]).rewards == [1, -1]
    assert play(game, [[loser, winner]]).rewards == [-1, 1]
    assert play(game, [[winner, winner]]).rewards == [0, 0]


def test_a_shipped_file_has_one_hash_whether_it_is_named_by_id_or_by_path():
    for path in (*shipped_files().values(), *earlier_files()):
        assert read_source(path) == path.read_text("utf-8"), path.name
