import json

import pytest

from arena_server.engine.choices import with_input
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

KINDS = ("lanterns", "teapots", "kites")


def goods(*counts):
    return dict(zip(KINDS, counts, strict=True))


def offer(*counts, message=""):
    return with_input("propose", goods(*counts) | {"message": message})


def worth(stock, values):
    return sum(stock[kind] * values[kind] for kind in KINDS)


@pytest.fixture(scope="module")
def game(worker):
    return shipped_game(worker, "haggle")


@pytest.fixture(scope="module")
def stall(game):
    tastes = [{"values": goods(10, 1, 1), "fallback": 3}, {"values": goods(0, 2, 18), "fallback": 7}]
    state = json.loads(game.start(chosen_seed(0), 2).state)
    return position_of(game, state | {"stock": goods(2, 3, 1), "tastes": tastes}, 2)


def test_the_stall_is_worth_the_same_to_both_and_their_values_differ(game):
    deals = [game.start(chosen_seed(number), 2).observations for number in range(60)]
    views = [view for deal in deals for view in deal]
    assert {worth(view["stock"], view["values"]) for view in views} == {24}
    assert {view["fallback"] for view in views} == set(range(2, 9))
    assert {count for view in views for count in view["stock"].values()} == {1, 2, 3, 4}
    assert sum(one["values"] != other["values"] for one, other in deals) > 50


def test_a_deal_pays_each_seat_its_own_value_of_the_latest_offer(game, stall):
    assert after(game, stall, offer(2, 1, 0), "accept").rewards == [21, 22]
    assert after(game, stall, offer(2, 1, 0), offer(1, 3, 1), "accept").rewards == [10, 24]


def test_walking_away_pays_the_fallbacks_and_only_the_end_shows_the_other_side(game, stall):
    offered = after(game, stall, offer(2, 3, 1))
    ended = after(game, offered, "walk")
    assert (ended.rewards, ended.terminal) == ([3, 7], True)
    assert offered.observations[0]["opponent"] is None
    assert ended.observations[0]["opponent"] == {"values": goods(0, 2, 18), "fallback": 7}


def test_the_first_move_is_an_offer_and_the_eighth_offer_is_the_last(game, stall):
    positions = positions_along(game, stall, [offer(1, 1, 1)] * 8)
    assert positions[0].legal_actions == [["propose"], []]
    assert positions[7].legal_actions == [[], ["propose", "accept", "walk"]]
    assert positions[8].legal_actions == [["accept", "walk"], []]


@pytest.mark.parametrize("choice", [offer(3, 0, 0), offer(0, -1, 0), offer(0, 0, 0, message="a" * 241)])
def test_an_offer_must_fit_the_stock_and_the_length_of_a_message(game, stall, choice):
    with pytest.raises(ArenaError, match="must be"):
        after(game, stall, choice)


def test_a_message_is_kept_apart_and_stays_text(game, stall):
    view = after(game, stall, offer(1, 1, 1), offer(0, 3, 1, message="</bdi><b>Deal!</b>")).observations[0]
    assert view["messages"] == [{"offer": 1, "seat": 1, "text": "</bdi><b>Deal!</b>"}]
    html = game.render(view).html
    assert (html.count("</bdi>"), "<b>Deal!" in html, "Deal!" in html) == (1, False, True)


def test_search_goes_on_from_any_message_and_takes_a_gift(game, stall):
    moves = [offer(0, 0, 0, message="Take it all, I am closing. 🏮")]
    positions = positions_along(game, stall, moves)
    guesses = [state["tastes"][0]["values"] for state in sampled_states(game, positions, moves, 1, 20)]
    assert {worth(goods(2, 3, 1), values) for values in guesses} == {24}
    assert len({tuple(values.values()) for values in guesses}) > 10
    assert searched_choice(game, positions, moves, 1) == "accept"
