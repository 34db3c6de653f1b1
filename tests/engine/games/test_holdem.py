import json
import random

import pytest

from arena_server.engine.choices import with_input
from arena_server.engine.inputs import random_move
from arena_server.engine.seeds import chosen_seed
from arena_server.errors import ArenaError
from tests.engine.games.support import (
    after,
    position_of,
    positions_along,
    sampled_states,
    searched_choice,
    shipped_game,
)

DRY_BOARD = "2C 7D 9H JS 3D"
BEST_FIRST = ["AS AH", "KS KH", "QS QH", "TS TH", "8S 8H", "6S 6H"]


@pytest.fixture(scope="module")
def game(worker):
    return shipped_game(worker, "holdem")


def to(amount):
    return with_input("raise", amount)


def table(game, stacks, holes=BEST_FIRST, board=DRY_BOARD):
    """A first hand. Seat 0 acts first, and with three seats or more the last two have posted the blinds."""
    state = json.loads(game.start(chosen_seed(0), len(stacks)).state)
    for one, stack in zip(state["seats"], stacks, strict=True):
        posted = min(stack, one["bet"])
        one.update(stack=stack - posted, bet=posted, staked=posted)
    cards = {"holes": [hole.split() for hole in holes[: len(stacks)]], "to_come": board.split()}
    return position_of(game, state | cards, len(stacks))


def to_move(position):
    (seat,) = position.movers
    schema = position.inputs_of(seat).get("raise")
    return seat, position.legal_actions[seat], schema and (schema["minimum"], schema["maximum"])


def checked_down(game, position):
    while not position.observations[0]["results"]:
        position = after(game, position, "check" if "check" in to_move(position)[1] else "call")
    return position


@pytest.mark.parametrize("players", [2, 3, 4, 5, 6])
def test_the_first_decision_allows_any_raise_up_to_the_stack(game, players):
    opening = game.start(chosen_seed(0), players)
    assert to_move(opening) == (0, ["fold", "call", "raise"], (200, 20000))
    assert opening.inputs_of(0)["raise"]["examples"] == ([200, 300, 20000] if players == 2 else [200, 225, 350, 20000])
    assert after(game, opening, to(20000)).observations[1]["level"] == 20000
    for amount in (199, 20001, 250.5):
        with pytest.raises(ArenaError, match="a whole number from 200 to 20000"):
            after(game, opening, to(amount))


def test_heads_up_the_dealer_acts_first_before_the_flop_and_last_after_it(game):
    positions = positions_along(game, table(game, [20000, 20000]), ["call", *["check"] * 7])
    first, second = positions[0].observations[0], positions[-1].observations[0]
    assert (first["dealer"], [one["bet"] for one in first["seats"]]) == (0, [50, 100])
    assert [to_move(position)[0] for position in positions[:-1]] == [0, 1, 1, 0, 1, 0, 1, 0]
    assert (second["dealer"], second["turn"], [one["bet"] for one in second["seats"]]) == (1, 1, [100, 50])


def test_the_last_two_at_a_larger_table_play_heads_up(game):
    position = after(game, table(game, [5000, 1000, 5000]), to(1000), "call", "fold")
    position = checked_down(game, position)
    view = position.observations[0]
    assert [(one["status"], one["bet"]) for one in view["seats"]] == [("in", 100), ("out", 0), ("in", 50)]
    assert (view["dealer"], view["turn"]) == (2, 2)
    assert to_move(after(game, position, "call", "check"))[0] == 0


def test_the_big_blind_may_raise_a_pot_that_was_only_called(game):
    assert to_move(after(game, table(game, [900] * 3), "call", "call")) == (2, ["check", "raise"], (200, 900))


@pytest.mark.parametrize(
    ("holes", "net"),
    [
        (BEST_FIRST, [900, 1800 - 900, 1000 - 1400, -1400]),
        (BEST_FIRST[3::-1], [-300, -900, -1400, 2600]),
        (["KS KH", "AS AH", "8S 8H", "QS QH"], [-300, 3000 - 900, -1400, 1000 - 1400]),
    ],
    ids=["shortest wins", "deepest wins", "middle wins"],
)
def test_side_pots_with_several_all_ins(game, holes, net):
    """The pots are 1,200, 1,800 and 1,000, and 3,600 of the last raise is never called."""
    position = table(game, [300, 900, 1400, 5000], holes)
    assert after(game, position, to(300), to(900), to(1400), "call").observations[0]["results"][0]["net"] == net
    deep_first = table(game, [5000, 300, 900, 1400], [holes[3], *holes[:3]])
    results = after(game, deep_first, to(5000), "call", "call", "call").observations[0]["results"]
    assert results[0]["net"] == [net[3], *net[:3]]


def test_a_seat_that_folds_leaves_its_chips_in_each_pot(game):
    position = after(game, table(game, [300, 5000, 5000]), to(300), to(700), "call", to(100), "fold")
    assert position.rewards == [600, 100, -700]
    assert position.observations[2]["results"][0]["shown"] == [["AS", "AH"], ["KS", "KH"], []]


def test_the_odd_chip_of_a_split_pot_goes_to_the_first_winner_after_the_dealer(game):
    position = after(game, table(game, [900] * 3, ["AS KH", "4S 5H", "AH KS"]), to(201))
    assert checked_down(game, position).rewards == [100, -201, 101]


def test_two_odd_chips_go_to_two_seats(game):
    position = after(game, table(game, [900] * 4, ["AS KH", "AD KC", "4S 5H", "AH KS"]), to(200))
    assert checked_down(game, position).rewards == [67, 66, -200, 67]


def test_each_side_pot_is_split_by_itself(game):
    position = table(game, [201, 302, 900, 900], ["4S 5H", "4H 5S", "AS KH", "AH KS"])
    position = after(game, position, to(201), to(302), "call", "call")
    assert checked_down(game, position).rewards == [-201, -302, 252, 251]


def test_a_short_all_in_does_not_reopen_the_betting(game):
    position = after(game, table(game, [5000, 499, 5000]), to(300), to(499))
    assert to_move(position) == (2, ["fold", "call", "raise"], (699, 5000))
    assert to_move(after(game, position, "call")) == (0, ["fold", "call"], None)
    assert to_move(after(game, position, to(699))) == (0, ["fold", "call", "raise"], (899, 5000))


def test_an_all_in_of_a_full_raise_reopens_it(game):
    position = after(game, table(game, [5000, 500, 5000]), to(300), to(500), "call")
    assert to_move(position) == (0, ["fold", "call", "raise"], (700, 5000))


def test_short_all_ins_reopen_it_only_for_a_seat_that_faces_a_full_raise_in_all(game):
    position = after(game, table(game, [5000, 420, 5000, 510, 5000]), to(300), to(420), "call", to(510), "call")
    assert to_move(position) == (0, ["fold", "call", "raise"], (710, 5000))
    assert to_move(after(game, position, "call")) == (2, ["fold", "call"], None)


def test_an_all_in_of_less_than_the_big_blind_does_not_reopen_it_for_a_seat_that_checked(game):
    position = after(game, table(game, [5000, 5000, 160]), "call", "call", "check", "check", to(60))
    assert to_move(position) == (0, ["fold", "call", "raise"], (160, 4900))
    assert to_move(after(game, position, "call")) == (1, ["fold", "call"], None)


def test_a_short_big_blind_does_not_lower_the_price_of_a_call(game):
    position = table(game, [5000, 5000, 30], BEST_FIRST[2::-1])
    assert position.observations[0]["to_call"] == 100
    assert checked_down(game, position).rewards == [-100, 40, 60]
    assert after(game, position, "fold").rewards == [0, -30, 30]


@pytest.mark.parametrize(
    ("better", "worse", "board"),
    [
        ("5H 6H", "AS AD", "AH AC 2H 3H 4H"),
        ("6S 9D", "AS KD", "2H 3C 4D 5S JH"),
        ("AS 2D", "KS KD", "3C 4D 5S KH 9H"),
        ("KS 3D", "QS QD", "KH KC 4D 4S 3H"),
        ("AS 3D", "4S 4D", "KH KC 9D 9S 2H"),
        ("9H 2C", "8H 7H", "AH KH QH 3H 4C"),
        ("4S 4D", "QS KD", "AH 2C 3D 9S JH"),
    ],
    ids=["straight flush", "above a wheel", "wheel", "full house", "third pair", "fifth of a flush", "no wrapping"],
)
def test_the_better_hand_wins(game, better, worse, board):
    assert after(game, table(game, [500, 500], [worse, better], board), to(500), "call").rewards == [-500, 500]


@pytest.mark.parametrize(("players", "hands"), [(2, 4), (3, 6), (4, 4), (5, 5), (6, 6)])
def test_every_seat_posts_each_blind_equally_often_and_a_fold_shows_no_cards(game, players, hands):
    positions = positions_along(game, game.start(chosen_seed(0), players), ["fold"] * hands * (players - 1))
    view = positions[-1].observations[0]
    assert positions[-1].terminal
    assert [result["shown"] for result in view["results"]] == [[[]] * players] * hands
    assert [one["stack"] for one in view["seats"]] == [20000] * players


def test_play_from_equal_stacks_reaches_side_pots_and_loses_no_chip(game):
    chooser, side_pots = random.Random(0), 0
    for number in range(6):
        position, returns, met = game.start(chosen_seed(number), 6), [0] * 6, False
        while not position.terminal:
            seats = [one for one in position.observations[0]["seats"] if one["status"] == "in"]
            met |= any(not one["stack"] and sum(two["staked"] > one["staked"] for two in seats) > 1 for one in seats)
            position = game.advance(position, random_move(game, position, chooser), chosen_seed(number))
            returns = [total + reward for total, reward in zip(returns, position.rewards, strict=True)]
        assert [one["stack"] - 20000 for one in position.observations[0]["seats"]] == returns
        assert sum(returns) == 0
        side_pots += met
    assert side_pots > 0


def test_search_goes_on_from_amounts_that_are_no_example(game):
    moves = [to(1375), "call", "call", "check", to(777)]
    positions = positions_along(game, game.start(chosen_seed(0), 3), moves)
    states = sampled_states(game, positions, moves, 0, 10)
    for state in states:
        cards = [card for some in (*state["holes"], state["board"], state["to_come"]) for card in some]
        assert len(set(cards)) == len(cards) == 11
    assert len({tuple(state["holes"][1]) for state in states}) > 5
    assert after(game, positions[-1], searched_choice(game, positions, moves, 0)).turn == 6
