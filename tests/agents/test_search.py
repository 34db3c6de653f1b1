import random
from statistics import fmean, stdev

import orjson
import pytest

from arena_server.agents.search.beliefs import Worlds
from arena_server.agents.search.bot import SearchBot
from arena_server.engine.choices import with_input
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.seeds import chosen_seed
from tests.support.bots import against_random, info_state_after
from tests.support.games import FAIR, GUESSING_GAME, HAYSTACK_GAME, KUHN, game_source, shipped_source


@pytest.fixture
def load(worker):
    return lambda name: JavaScriptGame.load(worker, name if "function" in name else shipped_source(name))


def test_it_wins_nine_in_ten_at_connect_four(load):
    game = load("connect_four")
    returns, _ = against_random(game, SearchBot(game, 2, 50), 20)
    assert returns.count(1) >= 18


@pytest.mark.parametrize(("name", "simulations", "matches"), [("leduc_poker", 40, 100), ("card_duel", 20, 6)])
@pytest.mark.slow
def test_it_clearly_beats_random_where_cards_are_hidden(load, name, simulations, matches):
    game = load(name)
    returns, decisions = against_random(game, SearchBot(game, 2, simulations), matches)
    assert fmean(returns) > 2 * stdev(returns) / matches**0.5
    assert not any(decision.fallback for decision in decisions)


@pytest.mark.parametrize(("name", "players"), [("goofspiel", 2), ("battleship", 2), ("oh_hell", 3), ("fireworks", 3)])
def test_it_never_loses_track_of_a_shipped_game(load, name, players):
    game = load(name)
    _, decisions = against_random(game, SearchBot(game, players, 4), 1, players)
    assert {decision.fallback for decision in decisions} == {False}


def test_it_takes_a_win_and_blocks_one(load):
    game = load("connect_four")
    for moves, seat in (("010101", 0), ("01010", 1)):
        info_state, _ = info_state_after(game, 0, moves, seat)
        assert SearchBot(game, 2, 200).decide(info_state, random.Random(0)).action == "0"


def test_it_acts_alike_in_worlds_that_its_seat_cannot_tell_apart(load):
    game = load("kuhn_poker")
    worlds = {}
    for seed in range(40):
        info_state, position = info_state_after(game, seed, ["bet"], seat=1)
        if info_state.view.observation["card"] == "Q":
            worlds[position.state] = info_state
    assert len(worlds) == 2  # A bot that peeked would call the jack's bet and fold to the king's.
    first, second = (
        [SearchBot(game, 2, 20).decide(info_state, random.Random(number)).action for number in range(8)]
        for info_state in worlds.values()
    )
    assert first == second


def test_it_cannot_guess_a_hidden_coin_better_than_chance(load):
    game = load(GUESSING_GAME)
    bot = SearchBot(game, 2, 20)
    info_states = [info_state_after(game, 0, [side], seat=1)[0] for side in ("heads", "tails")]
    right = [
        bot.decide(info_state, random.Random(number)).action == side
        for number in range(10)
        for side, info_state in zip(("heads", "tails"), info_states, strict=True)
    ]
    assert sum(right) == 10


def test_its_worlds_are_all_that_agree_with_what_it_saw(load):
    game = load("leduc_poker")
    info_state, position = info_state_after(game, 1, ["raise", "call"], seat=0)
    belief = Worlds(game, 2).around(info_state, random.Random(0))
    states, truth = [orjson.loads(world.state) for world in belief.worlds.values()], orjson.loads(position.state)
    assert {(state["cards"][0], state["shared"]) for state in states} == {(truth["cards"][0], truth["shared"])}
    assert len({state["cards"][1] for state in states}) == 4


def test_its_worlds_include_moves_that_passed_unseen(load):
    game = load(GUESSING_GAME)
    belief = Worlds(game, 2).around(info_state_after(game, 0, ["heads"], seat=1)[0], random.Random(0))
    states = [orjson.loads(world.state) for world in belief.worlds.values()]
    assert {state["flips"] for state in states} == {0, 1, 2}
    assert {state["coin"] for state in states} == {"heads", "tails"}


def test_a_move_does_not_depend_on_what_the_bot_was_asked_before(load):
    game = load(KUHN)
    used = SearchBot(game, 2, 10)
    against_random(game, used, 6)
    for seed in range(4):
        info_state, _ = info_state_after(game, seed, ["pass", "bet"], seat=0)
        assert used.decide(info_state, random.Random(1)) == SearchBot(game, 2, 10).decide(info_state, random.Random(1))


def test_a_game_that_hides_too_much_is_refused_or_its_move_is_marked(load):
    game = load(HAYSTACK_GAME)
    bot = SearchBot(game, 2, 10)
    assert "sample_state" in bot.why_unable()
    decision = bot.decide(info_state_after(game, 0, [], seat=0)[0], random.Random(0))
    assert decision.fallback is True
    assert decision.rationale.startswith("Fallback")


def test_sample_state_makes_it_playable_only_if_it_agrees_with_the_view(load):
    sampler = """function sample_state(history, player) {
      const { n, mine } = history.at(-1).observation;
      return { n, players: 2, secrets: [0, 1].map((seat) => (seat === player ? mine : random.int(9))) };
    }"""
    assert SearchBot(load(HAYSTACK_GAME + sampler), 2, 10).why_unable() is None
    wrong = HAYSTACK_GAME + sampler.replace("? mine", "? 0")
    assert "would see differently" in SearchBot(load(wrong), 2, 10).why_unable()


def test_a_game_that_breaks_in_a_guessed_world_costs_a_marked_move(load):
    game = load(
        game_source(step="if (state.n++) throw new Error('boom'); return {state, rewards: [0, 0], terminal: false}")
    )
    decision = SearchBot(game, 2, 10).decide(info_state_after(game, 0, [], seat=0)[0], random.Random(0))
    assert decision.fallback is True
    assert "boom" in decision.rationale


def test_a_search_that_is_cut_short_says_so(load):
    game = load("tic_tac_toe")
    decision = SearchBot(game, 2, 50, seconds=-1).decide(info_state_after(game, 0, [], seat=0)[0], random.Random(0))
    assert (decision.rationale, decision.fallback) == ("Out of time after 1 of 50 simulations.", False)


def test_playouts_give_a_matchs_rewards_to_a_game_that_needs_its_calls_kept_apart(load):
    step = "calls++; state.n++; return { state, rewards: [calls, 0], terminal: state.n === 100 };"
    game = load(game_source(top="let calls = 0;", step=step))
    opening = game.start(chosen_seed(0), 2)
    assert game.playout(opening, chosen_seed(1), 1000) == [100, 0]
    assert game.playout(opening, chosen_seed(1), 60) == [60, 0]


def test_search_follows_an_amount_that_no_draw_would_hit(worker):
    game = JavaScriptGame.load(worker, FAIR)
    moves = [with_input("raise", 1375), with_input("shout", "Words of a person's own")]
    info_state, _ = info_state_after(game, 0, moves, seat=2, players=3)
    assert SearchBot(game, 3, 20).decide(info_state, random.Random(0)).fallback is False


def test_search_finds_the_input_that_wins(worker):
    game = JavaScriptGame.load(worker, FAIR)
    info_state, _ = info_state_after(game, 0, ["pass"] * 3, seat=0, players=3)
    assert SearchBot(game, 3, 400).decide(info_state, random.Random(0)).choice == with_input("raise", 20_000)
