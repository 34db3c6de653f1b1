import random
from dataclasses import replace
from statistics import fmean, stdev
from unittest.mock import Mock, patch

import orjson
import pytest

from arena_server.agents.search.beliefs import Worlds
from arena_server.agents.search.bot import SearchBot
from arena_server.agents.search.findings import Task
from arena_server.data.catalog.resolver import find_game, shipped_files
from arena_server.engine.choices import with_input
from arena_server.engine.games.engine_choice import SHARED_V8, fastest_engine
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import following
from arena_server.engine.play import play_at_random
from arena_server.engine.sandbox.worker import Worker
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


@pytest.mark.sweep("card_duel-20-6")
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
    belief = Worlds(game, 2).around(info_state)
    states, truth = [orjson.loads(world.state) for world in belief.worlds.values()], orjson.loads(position.state)
    assert {(state["cards"][0], state["shared"]) for state in states} == {(truth["cards"][0], truth["shared"])}
    assert len({state["cards"][1] for state in states}) == 4


def test_its_worlds_include_moves_that_passed_unseen(load):
    game = load(GUESSING_GAME)
    belief = Worlds(game, 2).around(info_state_after(game, 0, ["heads"], seat=1)[0])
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


def first_choice(game, players):
    info_state = None
    for turn in play_at_random(game, chosen_seed(0), players, random.Random(0)):
        info_state = following(game.meta, info_state, turn, 1)
        if len(info_state.view.legal_actions) > 1 or info_state.view.inputs:
            return info_state
    raise AssertionError("Seat 1 never had a choice.")


def found_in(game, simulations=30):
    players = game.meta.usual_seat_count
    return SearchBot(game, players, 0).find(first_choice(game, players), random.Random(0), Task(simulations))


@pytest.mark.parametrize("name", shipped_files())
@pytest.mark.sweep("card_duel", "othello", "goofspiel", "holdem", "leduc_poker")
def test_a_seed_finds_the_same_on_both_engines_and_with_every_call_made_apart(worker, name):
    game = find_game(name).load(worker)
    assert fastest_engine(game) == "v8"
    with patch.object(SHARED_V8, "run", wraps=SHARED_V8.run) as on_v8:
        found = found_in(game, 12)
        assert found == found_in(replace(game, trusted=False), 12)
    assert on_v8.call_count == 1
    # Counting its calls makes the game fail the trial of sharing an instance, and changes nothing in a match.
    counting = ";let calls = 0; { const own = observe; observe = (...given) => (calls++ ? calls : own(...given)); }"
    assert found_in(JavaScriptGame.load(worker, game.program.source + counting), 12) == found
    assert found.simulations == 12 or name in ("werewolf", "word_scouts")


def test_a_move_is_one_request_that_holds_only_what_the_seat_saw(load):
    game = load("card_duel")
    info_state, counted = first_choice(game, 2), Mock(wraps=game.sandbox)
    watched = replace(game, sandbox=counted)
    assert watched.samples_states
    counted.reset_mock()
    SearchBot(watched, 2, 10).decide(info_state, random.Random(0))
    ((_, (call,)),) = (request.args for request in counted.run.call_args_list)
    request = orjson.loads(call.arguments)[1]
    assert list(map(orjson.loads, request["history"])) == info_state.history()
    assert (call.chance, "decks" in call.arguments) == (None, False)


@pytest.mark.parametrize(
    "init",
    ["state.deck = [3, 1, 2, 0].sort((one, other) => one > other);", "state.growth = Math.exp(0.1);"],
    ids=["a sort with no consistent order", "a function that engines round differently"],
)
def test_a_game_that_may_play_differently_on_v8_stays_on_quickjs(worker, init):
    source = game_source(init=f"const state = {{ n: 0, players: 2 }}; {init} return state;", observe="return state;")
    assert fastest_engine(JavaScriptGame.load(worker, source, trusted=True)) == "quickjs"


def test_playouts_give_a_matchs_rewards_to_a_game_that_needs_its_calls_kept_apart(load):
    step = "calls++; state.n++; return { state, rewards: [0, calls], terminal: state.n === 100 };"
    assert {one.mean for one in found_in(load(game_source(top="let calls = 0;", step=step))).estimates} == {99}
    cut_short = game_source({"max_steps": 60}, top="let calls = 0;", step=step)
    assert {one.mean for one in found_in(load(cut_short)).estimates} == {59}


def test_a_search_may_outlast_one_calls_time_limit_and_a_step_may_not(worker):
    with patch.dict("arena_server.engine.sandbox.worker._LIMITS", cpuSeconds=0.4), Worker() as hurried:
        bot = SearchBot(JavaScriptGame.load(hurried, shipped_source("othello")), 2, 10**6, seconds=0.6)
        info_state, _ = info_state_after(bot._game, 0, [], seat=0)
        assert bot.decide(info_state, random.Random(0)).rationale.startswith("Out of time after")
        runaway = "if (state.n++ === 2) for (;;); return { state, rewards: [0, 0], terminal: false };"
        game = JavaScriptGame.load(hurried, game_source(step=runaway))
        decision = SearchBot(game, 2, 10).decide(info_state_after(game, 0, [], seat=0)[0], random.Random(0))
    assert (decision.fallback, "of CPU time" in decision.rationale) == (True, True)


def test_estimates_share_the_simulations_and_include_the_input_that_was_played(load):
    game, played = load(FAIR), with_input("raise", 1375)
    info_state, _ = info_state_after(game, 0, [], seat=0, players=3)
    visits = {one.choice: one.visits for one in SearchBot(game, 3, 60).estimates(info_state, random.Random(0), played)}
    assert (played in visits, sum(visits.values())) == (True, 60)
    assert max(visits.values()) - min(visits.values()) <= 1


def test_openspiels_own_search_plays_its_open_games_and_no_others(worker):
    names = ("connect_four", "backgammon", "kuhn_poker", "dark_hex", "goofspiel")
    games = [find_game(f"openspiel:{name}").load(worker) for name in names]
    assert [game.has_own_search for game in games] == [True, True, False, False, False]
    position, moves = games[0].start(chosen_seed(0), 2), []
    for column in (0, 1, 0, 1, 0):
        moves.append(next(filter(None, position.legal_actions))[column])
        position = games[0].advance(position, moves[-1], chosen_seed(0))
    decision = SearchBot(games[0], 2, 200).decide(info_state_after(games[0], 0, moves, seat=1)[0], random.Random(0))
    assert (decision.action, decision.rationale) == (position.legal_actions[1][0], None)


def test_search_follows_an_amount_that_no_draw_would_hit(worker):
    game = JavaScriptGame.load(worker, FAIR)
    moves = [with_input("raise", 1375), with_input("shout", "Words of a person's own")]
    info_state, _ = info_state_after(game, 0, moves, seat=2, players=3)
    assert SearchBot(game, 3, 20).decide(info_state, random.Random(0)).fallback is False


def test_search_finds_the_input_that_wins(worker):
    game = JavaScriptGame.load(worker, FAIR)
    info_state, _ = info_state_after(game, 0, ["pass"] * 3, seat=0, players=3)
    assert SearchBot(game, 3, 400).decide(info_state, random.Random(0)).choice == with_input("raise", 20_000)
