"""The house bots of the card duel, battleship, Oh Hell and fireworks."""

import random
from statistics import fmean, stdev

import pytest

from arena_server.agents.policies.javascript import HouseBot, JavaScriptPolicy
from arena_server.agents.registry import chooser_for
from arena_server.engine.information_state import InfoState
from arena_server.engine.seeds import chosen_seed
from tests.engine.games.support import shipped_game


def play(game, number, players, house):
    """Each seat's return, with the bot in the seats of `house` and random play in the rest."""
    seed, chooser, bot = chosen_seed(number), random.Random(number), HouseBot(game, players)
    position = game.start(seed, players)
    known = [InfoState.opening(game.meta, position, seat) for seat in range(players)]
    while not position.terminal:
        (seat,) = position.movers
        if seat in house:
            decision = bot.decide(known[seat], chooser_for(seed, known[seat]))
            assert not decision.fallback, decision.rationale
            action = decision.action
        else:
            action = chooser.choice(position.legal_actions[seat])
        position = game.advance(position, action, seed)
        known = [info_state.after(game.meta, action, position) for info_state in known]
    return [info_state.view.reward for info_state in known]


def lower_bound(values):
    return fmean(values) - 2 * stdev(values) / len(values) ** 0.5


def answer(game, observation, legal, players=2):
    turn = {"players": players, "observation": observation, "legal_actions": legal, "seed": 0}
    return JavaScriptPolicy(game.sandbox, game.program, "bot_action")(turn)


@pytest.mark.parametrize(
    ("name", "players", "matches", "lead"),
    [("battleship", 2, 8, 3), ("card_duel", 2, 10, 1), ("oh_hell", 3, 45, 1), ("oh_hell", 4, 40, 1)],
)
def test_it_clearly_beats_random_seats(worker, name, players, matches, lead):
    game, leads = shipped_game(worker, name), []
    for number in range(matches):
        seat = number % players
        returns = play(game, number, players, {seat})
        leads.append(returns.pop(seat) - fmean(returns))
    assert lower_bound(leads) > lead


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_team_of_them_scores_well_at_fireworks(worker, players):
    game = shipped_game(worker, "fireworks")
    assert lower_bound([play(game, number, players, range(players))[0] for number in range(3)]) > 15


@pytest.mark.parametrize(
    ("name", "players"),
    [("fireworks", 2), ("fireworks", 3), ("fireworks", 4), ("card_duel", 2), ("battleship", 2), ("oh_hell", 4)],
)
@pytest.mark.sweep("fireworks-3")
def test_it_has_a_move_beside_any_mix_of_bots_and_random_seats(worker, name, players):
    game = shipped_game(worker, name)
    for number in range(12):
        house = random.Random(number).sample(range(players), 1 + number % players)
        assert len(play(game, number, players, house)) == players


def test_it_follows_a_line_of_hits_at_battleship(worker):
    shots = ["......", ".oxx..", *["......"] * 4]
    observation = {"phase": "firing", "theirs": {"ships": [None] * 3, "shots": shots}}
    untried = [column + row for row in "123456" for column in "abcdef" if column + row not in ("b2", "c2", "d2")]
    assert answer(shipped_game(worker, "battleship"), observation, untried) == "e2"


@pytest.mark.parametrize(("bid", "card"), [(0, "9C"), (1, "QC")])
def test_it_ducks_a_trick_at_oh_hell_unless_it_needs_one(worker, bid, card):
    hand = ["2C", "9C", "QC", "AC"]
    table = {"trump_card": "5H", "bids": [2, 2, bid], "taken": [2, 1, 0], "trick": {"leader": 0, "cards": ["TC", "3C"]}}
    legal = [f"play {held}" for held in hand]
    assert answer(shipped_game(worker, "oh_hell"), {"seat": 2, "hand": hand, **table}, legal, 3) == f"play {card}"


def fireworks_move(worker, partner, red_slots=(), **table):
    """Seat 0's move with red at 1, where `red_slots` are those of its cards that a hint has just called red."""

    def held(card, colours="RYGBW"):
        return {"card": card, "colours": colours, "ranks": "12345"}

    own = [held(None, "R" if slot in red_slots else "YGBW") if red_slots else held(None) for slot in range(5)]
    observation = {
        "seat": 0,
        "hands": [own, [held(card) for card in partner.split()]],
        "stacks": dict.fromkeys("YGBW", 0) | {"R": 1},
        "discards": [],
        "hints": 3,
        "fuses": 3,
        "recent": [{"seat": 1, "action": "hint 0 red", "slots": red_slots}] if red_slots else [],
    }
    names = {"R": "red", "Y": "yellow", "G": "green", "B": "blue", "W": "white"}
    hints = sorted({f"hint 1 {topic}" for colour, rank in partner.split() for topic in (names[colour], rank)})
    legal = [f"{verb} {slot}" for verb in ("play", "discard") for slot in range(5)] + hints
    return answer(shipped_game(worker, "fireworks"), observation | table, legal)


def test_it_plays_the_newest_card_that_a_hint_named_but_not_on_the_last_fuse(worker):
    assert fireworks_move(worker, "Y3 Y4 G3 G4 B3", (0, 3)) == "play 3"
    assert fireworks_move(worker, "Y3 Y4 G3 G4 B3", (0, 3), fuses=1) == "discard 1"


def test_its_hint_never_points_its_partner_at_the_wrong_card(worker):
    assert fireworks_move(worker, "Y3 R2 G3 R4 B3") == "hint 1 2"
    assert fireworks_move(worker, "Y3 R2 G3 B2 B3") == "hint 1 red"


def test_it_warns_its_partner_off_discarding_a_last_copy(worker):
    assert fireworks_move(worker, "Y4 Y3 G3 G4 B3") == "discard 0"
    assert fireworks_move(worker, "Y4 Y3 G3 G4 B3", discards=["Y4"]) == "hint 1 4"
