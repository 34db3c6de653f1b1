import json
from collections import Counter

import pytest

from arena_server.engine.games.rules import Rules
from arena_server.engine.seeds import chosen_seed
from tests.engine.games.support import after, any_action, played_out, position_of, sampled_states, shipped_game

YOUNG = {"wickfox": 6, "glowmoth": 5, "puddlehop": 7, "reedpike": 7, "capling": 6, "thornhog": 7}
HEALTH = YOUNG | {"pyrelynx": 11, "stormheron": 11, "oakshell": 13}
DECK = Counter([*HEALTH, "firefly", "forage", "lure", "tonic", "warcry"] * 2)
HEADS, TAILS = 0, 1


@pytest.fixture(scope="module")
def game(worker):
    return shipped_game(worker, "card_duel")


def creature(card, energy=0, hp=None, marks=()):
    return {"card": card, "hp": hp or HEALTH[card], "energy": energy, "marks": list(marks)}


def duel(game, own, foes, hand=(), lanterns=(0, 0), **changes):
    """Seat 0 is to move, unless `changes` says otherwise."""
    sides = [
        {"lanterns": won, "field": [*field, None, None, None][:4], "discard": [], "last_turn": []}
        for field, won in zip((own, foes), lanterns, strict=True)
    ]
    state = {"hands": [list(hand), []], "decks": [["tonic", "capling", "lure"]] * 2, "sides": sides, "round": 3}
    return position_of(game, state | {"turn": 0, "used": [], "this_turn": [], "winner": None} | changes, 2)


def side(position, seat):
    return position.observations[seat]["you"]


def offered(position, verb):
    return [action for action in position.legal_actions[position.movers[0]] if action.startswith(verb)]


def greedy(_observation, actions, chooser):
    """Plays every card but Lure, charges the foremost creature with room, and uses the last attack on offer."""
    wanted = [action for action in actions if action.startswith(("play", "charge")) and "lure" not in action]
    attacks = [action for action in actions if action.startswith("attack")]
    return wanted[0] if wanted else attacks[-1] if attacks else "end" if "end" in actions else chooser.choice(actions)


def test_each_seat_opens_with_two_young_creatures_and_must_lead_with_one(game):
    for number in range(40):
        position = game.start(chosen_seed(number), 2)
        hands = [seen["hand"] for seen in position.observations]
        assert [len(hand) for hand in hands] == [6, 5]
        assert all(sum(card in YOUNG for card in hand) >= 2 for hand in hands)
        assert set(position.legal_actions[0]) == {f"play {card}" for card in hands[0] if card in YOUNG}


def test_only_the_second_seat_can_attack_in_the_first_round(game):
    position = duel(game, [None], [None], round=1, hands=[["wickfox"], ["puddlehop"]])
    position = after(game, position, "play wickfox", "charge 0")
    assert position.legal_actions[0] == ["end"]
    position = after(game, position, "end", "play puddlehop", "charge 0")
    assert offered(position, "attack") == ["attack splash"]


@pytest.mark.parametrize(
    ("card", "attack", "flips", "against_same_element", "energy_left"),
    [
        ("wickfox", "nip", [], 2, 4),
        ("wickfox", "sparks", [HEADS, TAILS], 3, 4),
        ("glowmoth", "kindle", [], 1, 4),
        ("glowmoth", "scorch", [], 4, 3),
        ("pyrelynx", "maul", [], 4, 4),
        ("pyrelynx", "wildfire", [], 7, 2),
        ("puddlehop", "splash", [], 2, 4),
        ("puddlehop", "skim 0", [], 2, 4),
        ("reedpike", "lunge", [HEADS], 4, 4),
        ("reedpike", "lunge", [TAILS], 0, 4),
        ("reedpike", "undertow", [], 3, 4),
        ("stormheron", "spear 0", [], 3, 4),
        ("stormheron", "tempest", [HEADS] * 3, 8, 4),
        ("stormheron", "tempest", [TAILS] * 3, 2, 4),
        ("capling", "sap", [], 2, 4),
        ("thornhog", "curl", [], 1, 4),
        ("thornhog", "tumble", [HEADS], 4, 4),
        ("oakshell", "bask", [], 3, 4),
        ("oakshell", "quake", [], 5, 4),
    ],
)
def test_what_each_attack_does_and_spends(game, card, attack, flips, against_same_element, energy_left):
    position = duel(game, [creature(card, 4)], [creature(card, hp=20)])
    assert f"attack {attack}" in position.legal_actions[0]
    (result,) = game.sandbox.run(
        game.program, [Rules(game.meta, 2).step_call(position.state, f"attack {attack}", chosen_seed(0), 0, flips)]
    )
    own, foe = (one["field"][0] for one in json.loads(result.checked().state)["sides"])
    assert (20 - foe["hp"], own["energy"]) == (against_same_element, energy_left)


@pytest.mark.parametrize(
    ("card", "attack", "foe", "damage"),
    [
        ("wickfox", "nip", "capling", 3),
        ("wickfox", "nip", "reedpike", 2),
        ("puddlehop", "splash", "wickfox", 3),
        ("puddlehop", "splash", "capling", 2),
        ("capling", "sap", "reedpike", 3),
        ("capling", "sap", "wickfox", 2),
    ],
)
def test_each_element_beats_one_other(game, card, attack, foe, damage):
    position = after(game, duel(game, [creature(card, 2)], [creature(foe)]), f"attack {attack}")
    assert side(position, 1)["field"][0]["hp"] == HEALTH[foe] - damage


def test_the_opponent_is_told_the_whole_turn_but_not_the_cards_drawn(game):
    position = duel(game, [creature("wickfox", 1)], [creature("thornhog", marks=["guarded"])], ["forage", "pyrelynx"])
    position = after(game, position, "play forage", "play pyrelynx 0", "charge 0", "attack maul")
    assert position.observations[0]["hand"] == ["capling", "tonic"]
    assert position.observations[1]["opponent"]["last_turn"] == [
        "Played Forage: drew 2 cards.",
        "Grew Wickfox into Pyrelynx.",
        "Charged Pyrelynx to 2 energy.",
        "Pyrelynx used Maul on Thornhog: 3 damage (+1 element, -2 guard).",
    ]
    assert side(position, 1)["field"][0] == creature("thornhog", hp=4)


def test_an_elder_grows_from_a_settled_young_of_its_element_and_keeps_its_damage(game):
    field = [creature("capling", 2, hp=2, marks=["poisoned"]), creature("wickfox"), creature("oakshell")]
    position = after(game, duel(game, field, [creature("wickfox")], ["oakshell", "thornhog"]), "play thornhog")
    assert offered(position, "play") == ["play oakshell 0"]
    grown = side(after(game, position, "play oakshell 0"), 0)
    assert (grown["field"][0], grown["discard"]) == (creature("oakshell", 2, hp=9), ["capling"])


def test_a_turn_has_one_charge_one_trick_and_one_retreat(game):
    position = duel(game, [creature("thornhog", 1), creature("glowmoth", 4)], [creature("wickfox")], ["firefly"] * 2)
    assert position.legal_actions[0] == ["play firefly 0", "charge 0", "attack curl", "end"]
    position = after(game, position, "play firefly 0", "charge 0", "retreat 1")
    assert side(position, 0)["field"][:2] == [creature("glowmoth", 4), creature("thornhog", 1)]
    assert position.legal_actions[0] == ["attack kindle", "attack scorch", "end"]


def test_poison_bites_each_turn_until_its_victim_retreats(game):
    position = duel(game, [creature("capling", 1)], [creature("wickfox", 1), creature("reedpike")])
    position = after(game, position, "attack spores", "end", "end")
    assert side(position, 1)["field"][0] == creature("wickfox", 1, hp=3, marks=["poisoned"])
    position = after(game, position, "retreat 1", "end", "end")
    assert side(position, 1)["field"][:2] == [creature("reedpike"), creature("wickfox", hp=3)]


def test_tricks(game):
    own = [creature("wickfox", 1, hp=1, marks=["poisoned"])]
    position = duel(game, own, [creature("pyrelynx"), creature("reedpike")], ["lure", "tonic", "warcry"])
    assert side(after(game, position, "play tonic 0"), 0)["field"][0] == creature("wickfox", 1, hp=5)
    assert side(after(game, position, "play lure 1"), 1)["field"][:2] == [creature("reedpike"), creature("pyrelynx")]
    position = after(game, position, "play warcry", "attack nip")
    assert (side(position, 1)["field"][0]["hp"], side(position, 0)["field"][0]["marks"]) == (7, ["poisoned"])


def test_side_effects_of_attacks(game):
    def fields_after(own, attack):
        position = after(game, duel(game, own, [creature("pyrelynx", 2)]), f"attack {attack}")
        return side(position, 0)["field"], side(position, 1)["field"]

    kindled, _ = fields_after([creature("glowmoth", 1), creature("capling", 4), creature("wickfox")], "kindle")
    assert [one["energy"] for one in kindled[:3]] == [1, 4, 1]
    assert fields_after([creature("reedpike", 3)], "undertow")[1][0]["energy"] == 1
    assert fields_after([creature("oakshell", 2, hp=5)], "bask")[0][0]["hp"] == 6
    assert fields_after([creature("thornhog", 1)], "curl")[0][0]["marks"] == ["guarded"]


def test_knockouts_win_lanterns_and_force_a_promotion(game):
    foes = [creature("pyrelynx", hp=5), creature("wickfox", hp=1), creature("capling")]
    position = after(game, duel(game, [creature("oakshell", 4)], foes), "attack quake")
    assert (side(position, 0)["lanterns"], side(position, 1)["discard"]) == (3, ["pyrelynx", "wickfox"])
    assert position.legal_actions == [[], ["promote 2"]]
    assert side(after(game, position, "promote 2"), 1)["field"] == [creature("capling", hp=5), None, None, None]


def test_the_fourth_lantern_or_an_empty_field_wins(game):
    own, foes = [creature("stormheron", 2)], [creature("oakshell"), creature("capling", hp=3)]
    for position in (
        after(game, duel(game, own, foes, lanterns=(3, 3)), "attack spear 1"),
        after(game, duel(game, own, foes[1:], lanterns=(0, 3)), "attack spear 0"),
    ):
        assert (position.rewards, position.terminal) == ([1, -1], True)


@pytest.mark.parametrize(("lanterns", "rewards"), [((2, 1), [1, -1]), ((0, 1), [-1, 1]), ((2, 2), [0, 0])])
def test_lanterns_decide_after_the_last_round(game, lanterns, rewards):
    position = duel(game, [creature("wickfox")], [creature("wickfox")], lanterns=lanterns, round=15)
    position = after(game, position, "end", "end")
    assert (position.rewards, position.terminal) == (rewards, True)


def test_a_greedy_script_beats_random_play_from_either_seat(game):
    for seat, policies in enumerate([(greedy, any_action), (any_action, greedy)]):
        assert sum(played_out(game, number, policies)[0][-1].rewards[seat] == 1 for number in range(20)) >= 17


@pytest.mark.parametrize("seat", [0, 1])
def test_sampled_states_keep_both_decks_whole_and_vary_the_hidden_hand(game, seat):
    positions, actions = played_out(game, seat, (greedy, any_action))
    for length in range(1, len(positions), 5):
        for state in sampled_states(game, positions[:length], actions, seat, 2):
            for hand, deck, shown in zip(state["hands"], state["decks"], state["sides"], strict=True):
                fielded = [one["card"] for one in shown["field"] if one]
                assert Counter(hand + deck + fielded + shown["discard"]) == DECK
    openings = [state["hands"][1 - seat] for state in sampled_states(game, positions[:1], actions, seat, 60)]
    assert min(sum(card in YOUNG for card in hand) for hand in openings) == 2
    assert {card for hand in openings for card in hand} == set(DECK)
