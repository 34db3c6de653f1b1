import json
import re
from collections import Counter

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
from tests.support.games import shipped_source

KEY = {
    "sun": ["apple", "cherry", "knife", "mouse", "ant", "skate", "rainbow"],
    "moon": ["tooth", "drum", "spy", "shelf", "ski", "glove"],
    "empty": ["oak", "tent", "coin", "lamp", "whale", "piano"],
    "pit": ["ghost"],
}
CARDS = [{"word": word, "found": False, "owner": owner} for owner, words in KEY.items() for word in words]


@pytest.fixture(scope="module")
def game(worker):
    return shipped_game(worker, "word_scouts")


def board(game, players=4, cards=CARDS):
    return position_of(game, json.loads(game.start(chosen_seed(0), players).state) | {"cards": cards}, players)


def clue(word="things", count=1):
    return with_input("clue", {"word": word, "count": count})


def guesses(*words):
    return [f"guess {word}" for word in words]


def test_each_word_has_one_or_two_themes_and_fits_a_card():
    lines = re.findall(r"^([a-z]+): ([a-z ]+)$", shipped_source("word_scouts"), re.MULTILINE)
    counts = Counter(word for _, words in lines for word in words.split())
    assert len(counts) > 300
    assert set(counts.values()) == {1, 2}
    assert max(map(len, counts)) <= 8
    assert not counts.keys() & {theme for theme, _ in lines}


def test_a_deal_has_twenty_words_and_only_guides_see_the_key(game):
    for number in range(10):
        views = game.start(chosen_seed(number), 6).observations
        assert len({card["word"] for card in views[0]["cards"]}) == 20
        assert Counter(card["owner"] for card in views[0]["cards"]) == {owner: len(KEY[owner]) for owner in KEY}
        assert views[1]["cards"] == views[0]["cards"]
        assert {card["owner"] for view in views[2:] for card in view["cards"]} == {None}


def test_the_examples_are_themes_that_are_accepted_and_do_not_depend_on_the_key(game):
    rekeyed = [card | {"owner": other["owner"]} for card, other in zip(CARDS, reversed(CARDS), strict=True)]
    schema = board(game).inputs_of(0)["clue"]
    assert board(game, cards=rekeyed).inputs_of(0)["clue"] == schema
    assert schema["properties"]["word"]["examples"] == ["fruit", "kitchen", "pet"]
    for word in schema["properties"]["word"]["examples"]:
        assert after(game, board(game), clue(word)).movers[0] == 2


@pytest.mark.parametrize(
    ("word", "near"),
    [
        *[(word, "apple") for word in ("apple", "APPLES", "pineapple", "aple", "äpplé", "\uff41pple")],
        ("cherries", "cherry"),
        ("knives", "knife"),
        ("shelves", "shelf"),
        ("mice", "mouse"),
        ("teeth", "tooth"),
        ("skating", "skate"),
        ("drummer", "drum"),
        ("spies", "spy"),
        ("skiing", "ski"),
        ("ants", "ant"),
        ("rain", "rainbow"),
    ],
)
def test_a_word_on_the_board_or_near_one_is_no_clue(game, word, near):
    with pytest.raises(ArenaError, match=f'too close to "{near}"'):
        after(game, board(game), clue(word))


@pytest.mark.parametrize("word", ["two words", "top-left", "row2", "\u0430pple", "ap\u200bple", "<b>", "fruit\n"])
def test_a_clue_is_one_word_of_latin_letters(game, word):
    with pytest.raises(ArenaError, match="one word in Latin letters"):
        after(game, board(game), clue(word))


@pytest.mark.parametrize("word", ["plant", "Café", "constructor", "orchard", "spice"])
def test_any_other_word_is_kept_as_it_was_typed(game, word):
    view = after(game, board(game), clue(word, 2)).observations[3]
    assert view["clues"] == [{"seat": 0, "text": word, "count": 2, "guesses": []}]
    assert f"<bdi>{word}</bdi>" in game.render(view).html


def test_scouts_must_guess_once_and_may_guess_one_more_than_the_count(game):
    positions = positions_along(game, board(game), [clue(count=1), *guesses("apple", "cherry")])
    assert [position.movers[0] for position in positions] == [0, 2, 2, 1]
    assert ["stop" in position.legal_actions[2] for position in positions[1:3]] == [False, True]
    assert "guess apple" not in positions[2].legal_actions[2]
    assert after(game, positions[2], "stop").legal_actions[1] == ["clue"]


@pytest.mark.parametrize(("word", "left"), [("oak", {"sun": 7, "moon": 6}), ("drum", {"sun": 7, "moon": 5})])
def test_a_wrong_word_ends_the_turn(game, word, left):
    view = after(game, board(game), clue(count=3), f"guess {word}").observations[2]
    assert (view["turn"], view["left"]) == (1, left)


@pytest.mark.parametrize(("players", "sun", "moon"), [(5, [2, 4, 2, 4], [3, 3]), (8, [2, 4, 6, 2], [3, 5])])
def test_a_teams_scouts_take_turns_across_clues(game, players, sun, moon):
    moves = [clue(), *guesses("apple", "ant"), clue(), *guesses("drum", "spy"), clue(), *guesses("mouse")]
    movers = [position.movers[0] for position in positions_along(game, board(game, players), moves)]
    assert movers == [0, *sun[:2], 1, *moon, 0, *sun[2:]]


@pytest.mark.parametrize(
    ("moves", "sun"),
    [
        ([clue(count=7), *guesses(*KEY["sun"])], 1),
        ([clue(), "guess ghost"], -1),
        ([clue(count=5), *guesses(*KEY["sun"][:6]), clue(), *guesses(KEY["sun"][6])], 1),
    ],
    ids=["all its words", "the pit", "the other team finds the last"],
)
def test_how_a_game_ends(game, moves, sun):
    position = after(game, board(game, 5), *moves)
    assert (position.terminal, position.rewards) == (True, [sun, -sun, sun, -sun, sun])


def test_search_goes_on_from_a_clue_that_is_no_example(game):
    moves = [clue("Orchard", 2), "guess apple"]
    positions = positions_along(game, board(game), moves)
    keys = [[card["owner"] for card in state["cards"]] for state in sampled_states(game, positions, moves, 2, 10)]
    assert all(Counter(key) == {owner: len(KEY[owner]) for owner in KEY} for key in keys)
    assert len({key.index("pit") for key in keys}) > 3
    assert searched_choice(game, positions, moves, 2) in positions[-1].legal_actions[2]
