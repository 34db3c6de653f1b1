"""The house bots of the shipped games whose moves take inputs."""

import json
import random
import re
from statistics import fmean, stdev

import pytest

from arena_server.agents.policies.javascript import HouseBot
from arena_server.engine.choices import action_of, with_input
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.inputs import random_choices
from arena_server.engine.play import play
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.state import move_of
from tests.engine.games.support import after, position_of, shipped_game


def decided(game, players, info_state, chooser):
    decision = HouseBot(game, players).decide(info_state, chooser)
    assert decision.fallback is False, decision.rationale
    return decision.choice


def house_choice(game, position, seat, number=0):
    """These bots read only their latest view, so it can stand as their opening."""
    return decided(game, len(position.rewards), InfoState.opening(game.meta, position, seat), random.Random(number))


def played(game, number, players, house, rival=None):
    """Each seat's return and the last position. Seats that are not in `house` play as `rival`, or else at random."""
    seed, chooser, known = chosen_seed(number), random.Random(number), dict.fromkeys(house)

    def choose(position):
        choices = random_choices(game, position, chooser)
        for seat in position.movers:
            if seat in known:
                choices[seat] = decided(game, players, known[seat], chooser)
            elif rival:
                choices[seat] = rival(position, seat)
        return move_of(game.meta, choices)

    returns = [0] * players
    for turn in play(game, seed, game.start(seed, players), choose):
        known.update({seat: following(game.meta, known[seat], turn, seat) for seat in known})
        returns = [total + reward for total, reward in zip(returns, turn.position.rewards, strict=True)]
    assert turn.position.terminal
    return returns, turn.position


def lone_returns(game, players, matches, rival=None):
    return [played(game, n, players, [n % players], rival)[0][n % players] for n in range(matches)]


def assert_clearly_positive(values):
    assert fmean(values) > 2 * stdev(values) / len(values) ** 0.5


def changed(game, players, **fields):
    return position_of(game, json.loads(game.start(chosen_seed(0), players).state) | fields, players)


def always_call(position, seat):
    return "call" if "call" in position.legal_actions[seat] else "check"


def always_all_in(position, seat):
    if "raise" not in position.legal_actions[seat]:
        return always_call(position, seat)
    return with_input("raise", position.inputs_of(seat)["raise"]["maximum"])


def never_pay(position, seat):
    return "fold" if "fold" in position.legal_actions[seat] else "check"


RIVALS = {"random": None, "timid": never_pay, "caller": always_call, "all in": always_all_in}


@pytest.mark.parametrize(
    ("players", "rival", "matches"),
    [
        (2, "timid", 8),
        (2, "caller", 60),
        (2, "all in", 300),
        (2, "random", 800),
        *((players, "random", 600) for players in range(3, 7)),
    ],
)
@pytest.mark.sweep("2-timid-8")
def test_the_poker_bot_wins_chips(worker, players, rival, matches):
    assert_clearly_positive(lone_returns(shipped_game(worker, "holdem"), players, matches, RIVALS[rival]))


@pytest.mark.parametrize(("cards", "answer"), [(["AS", "AH"], "call"), (["9S", "4H"], "fold"), (["JS", "8S"], "fold")])
def test_the_poker_bot_meets_an_all_in_only_with_a_good_hand(worker, cards, answer):
    game = shipped_game(worker, "holdem")
    position = after(game, changed(game, 2, holes=[["3C", "2D"], cards]), with_input("raise", 20000))
    assert {house_choice(game, position, 1, number) for number in range(10)} == {answer}


@pytest.mark.parametrize(("cards", "usual"), [(["AS", "KS"], "raise"), (["4H", "3H"], "check")])
def test_on_the_river_the_poker_bot_mostly_bets_a_flush_and_checks_nothing(worker, cards, usual):
    game = shipped_game(worker, "holdem")
    position = changed(game, 2, holes=[["3C", "2D"], cards], to_come=["QS", "9S", "7S", "JD", "6C"])
    position = after(game, position, "call", *["check"] * 5)
    assert [action_of(house_choice(game, position, 1, number)) for number in range(20)].count(usual) > 12


@pytest.mark.parametrize(("name", "players"), [("holdem", 6), ("word_scouts", 8), ("werewolf", 10)])
def test_a_table_of_house_bots_finishes_with_winners_and_losers(worker, name, players):
    returns, _ = played(shipped_game(worker, name), 0, players, range(players))
    assert min(returns) < 0 < max(returns)


def test_the_haggler_scores_more_than_a_random_seat_in_its_place(worker):
    game = shipped_game(worker, "haggle")
    house = lone_returns(game, 2, 40)
    assert_clearly_positive([score - played(game, n, 2, [])[0][n % 2] for n, score in enumerate(house)])


def test_two_hagglers_both_get_more_than_half_of_the_stall_on_average(worker):
    game = shipped_game(worker, "haggle")
    for scores in zip(*(played(game, number, 2, [0, 1])[0] for number in range(20)), strict=True):
        assert_clearly_positive([score - 12 for score in scores])


def test_the_haggler_takes_its_fallback_rather_than_nothing(worker):
    game = shipped_game(worker, "haggle")

    def ask_for_all(position, seat):
        view = position.observations[seat]
        return with_input("propose", {**view["stock"], "message": ""}) if view["offers_left"] else "walk"

    for seat in (0, 1):
        assert played(game, 0, 2, [seat], ask_for_all)[1].observations[seat]["outcome"] == "no_deal"


@pytest.mark.parametrize("team", [0, 1])
@pytest.mark.parametrize("players", range(4, 9))
@pytest.mark.sweep("5-1")
def test_a_team_of_word_scouts_beats_a_random_team(worker, players, team):
    game = shipped_game(worker, "word_scouts")
    assert_clearly_positive([played(game, n, players, range(team, players, 2))[0][team] for n in range(20)])


def scouts_board(game):
    words = """whale apple piano hammer oak coin king tent rose train
        nurse sofa doll comet thief wizard rain chalk golf shirt"""
    cards = json.loads(game.start(chosen_seed(0), 4).state)["cards"]
    cards.sort(key=lambda card: ["sun", "moon", "empty", "pit"].index(card["owner"]))
    return changed(game, 4, cards=[card | {"word": word} for card, word in zip(cards, words.split(), strict=True)])


def clue(word, count=1):
    return with_input("clue", {"word": word, "count": count})


@pytest.mark.parametrize(
    ("word", "meant"),
    [("Océan", "whale"), ("sharks", "whale"), ("banana", "apple"), ("singing", "piano"), ("musical", "piano")],
)
def test_a_scout_follows_a_clue_in_a_persons_words(worker, word, meant):
    game = shipped_game(worker, "word_scouts")
    position = after(game, scouts_board(game), clue(word))
    assert {house_choice(game, position, 2, number) for number in range(4)} == {f"guess {meant}"}


def test_after_an_unknown_clue_a_scout_goes_back_to_an_earlier_one_and_then_stops(worker):
    game = shipped_game(worker, "word_scouts")
    earlier = [clue("fruit"), "guess golf", clue("weather"), "guess rain"]
    position = after(game, scouts_board(game), *earlier, clue("zyzzyva", 3))
    assert house_choice(game, position, 2) == "guess apple"
    assert house_choice(game, after(game, position, "guess apple"), 2) == "stop"


def seats_of(game, number, players, wolves):
    roles = json.loads(game.start(chosen_seed(number), players).state)["roles"]
    return [seat for seat, role in enumerate(roles) if (role == "wolf") == wolves]


def gains_over_random(game, players, wolves, matches):
    """What one side gains in each deal when house bots take its seats from random ones."""
    for number in range(matches):
        side = seats_of(game, number, players, wolves)
        yield played(game, number, players, side)[0][side[0]] - played(game, number, players, [])[0][side[0]]


# Random wolves already win most matches against a random village, so their side needs many more to show a gain.
@pytest.mark.parametrize(
    ("players", "side", "matches"), [*((players, "village", 12) for players in range(5, 13)), (7, "wolves", 250)]
)
@pytest.mark.sweep("7-village-12")
def test_a_side_of_house_bots_does_better_at_werewolf_than_a_random_one(worker, players, side, matches):
    game = shipped_game(worker, "werewolf")
    assert_clearly_positive(list(gains_over_random(game, players, side == "wolves", matches)))


ROLES = ["villager", "wolf", "villager", "seer", "wolf", "villager", "villager"]


@pytest.mark.parametrize(
    ("speech", "target"),
    [("I'm the seer, and on night 1 I saw that 4 is a wolf!", 4), ("I am not a wolf, but I don't trust seat 5", 5)],
)
def test_a_villager_hears_what_a_person_says(worker, speech, target):
    game = shipped_game(worker, "werewolf")
    position = changed(game, 7, roles=ROLES, phase="vote", speeches=[{"day": 1, "seat": 3, "text": speech}])
    assert {house_choice(game, position, 0, number) for number in range(5)} == {f"vote {target}"}


def test_wolves_vote_with_the_crowd_but_not_against_each_other(worker):
    game = shipped_game(worker, "werewolf")
    speeches = [{"day": 1, "seat": seat, "text": f"Vote {target}."} for seat, target in ((0, 4), (2, 4), (3, 5))]
    position = changed(game, 7, roles=ROLES, phase="vote", speeches=speeches)
    assert [house_choice(game, position, seat) for seat in (1, 4, 6)] == ["vote 5", "vote 5", "vote 4"]


@pytest.mark.parametrize(("whispers", "victim"), [([], 3), ([{"day": 2, "seat": 4, "text": "Take 6."}], 6)])
def test_a_wolf_attacks_the_seer_unless_its_partner_names_another_seat(worker, whispers, victim):
    game = shipped_game(worker, "werewolf")
    speeches = [{"day": 1, "seat": 3, "text": "I am the seer."}]
    position = changed(game, 7, roles=ROLES, day=2, phase="hunt", speeches=speeches, whispers=whispers)
    assert action_of(house_choice(game, position, 1)) == f"attack {victim}"


@pytest.mark.parametrize("matches", [8, 60])
@pytest.mark.sweep("8")
def test_no_common_sentence_belongs_to_one_side(worker, matches):
    game, speakers = shipped_game(worker, "werewolf"), {}
    for number in range(matches):
        state = json.loads(played(game, number, 7, range(7))[1].state)
        for speech in state["speeches"]:
            for sentence in re.findall(r"\w[^.]*", re.sub(r"\d+", "N", speech["text"])):
                speakers.setdefault(sentence, {})[number, speech["seat"]] = state["roles"][speech["seat"]] == "wolf"
    # A sentence that few seats have said may fall to one side by chance.
    common = {sentence: set(said.values()) for sentence, said in speakers.items() if len(said) >= 10}
    assert len(common) >= 6
    assert common == {sentence: {True, False} for sentence in common}
