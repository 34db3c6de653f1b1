import json
import random
from collections import Counter

import pyspiel
import pytest

from arena_server.engine.seeds import chosen_seed
from tests.engine.games.support import after, played_out, position_of, sampled_states, shipped_game

DECK = Counter(colour + rank for colour in "RYGBW" for rank in "1112233445")
NO_CLUE = {"colours": "RYGBW", "ranks": "12345"}


@pytest.fixture(scope="module")
def game(worker):
    return shipped_game(worker, "fireworks")


def table(game, stacks=None, **changes):
    state = json.loads(game.start(chosen_seed(0), 2).state)
    state["stacks"] |= stacks or {}
    state["hands"] = [["R1", "G5", "B3", "R1", "W2"], ["Y1", "G1", "Y4", "B2", "W5"]]
    return position_of(game, state | changes, 2)


def never_plays(_observation, actions, chooser):
    return chooser.choice([action for action in actions if not action.startswith("play")])


def test_a_hint_tells_what_each_card_is_and_is_not(game):
    position = table(game)
    assert "hint 1 red" not in position.legal_actions[0]
    seen = after(game, position, "hint 1 yellow", "hint 0 3", "hint 1 1").observations[1]
    assert [tuple(held.values()) for held in seen["hands"][1]] == [
        (None, "Y", "1"),
        (None, "RGBW", "1"),
        (None, "Y", "2345"),
        (None, "RGBW", "2345"),
        (None, "RGBW", "2345"),
    ]
    assert (seen["hints"], seen["recent"][-1]) == (5, {"seat": 0, "action": "hint 1 1", "slots": [0, 1]})


def test_clues_move_down_with_their_cards(game):
    seen = after(game, table(game, deck=["B5", "B4"]), "hint 1 4", "discard 0").observations[0]
    assert seen["hands"][1][1] == {"card": "Y4", "colours": "RYGBW", "ranks": "4"}
    assert seen["hands"][1][4] == {"card": "B5", **NO_CLUE}
    assert (seen["hints"], seen["discards"]) == (8, ["Y1"])


@pytest.mark.parametrize(("hints", "verbs"), [(8, {"play", "hint"}), (0, {"play", "discard"})])
def test_the_hints_left_limit_the_moves(game, hints, verbs):
    assert {action.split()[0] for action in table(game, hints=hints).legal_actions[0]} == verbs


@pytest.mark.parametrize(("before", "later"), [(3, 4), (8, 8)])
def test_a_five_scores_and_wins_back_a_spent_hint(game, before, later):
    position = after(game, table(game, {"G": 4}, hints=before), "play 1")
    assert (position.rewards, position.observations[0]["hints"]) == ([1, 1], later)


def test_the_third_fuse_takes_back_the_score(game):
    position = after(game, table(game, {"R": 1, "W": 3}, fuses=2), "play 0")
    assert (position.rewards, position.terminal) == ([0, 0], False)
    position = after(game, position, "play 2")
    assert (position.rewards, position.terminal) == ([-4, -4], True)


def test_a_perfect_score_ends_the_game(game):
    position = after(game, table(game, {"R": 5, "Y": 5, "G": 4, "B": 5, "W": 5}), "play 1")
    assert (position.rewards, position.terminal) == ([1, 1], True)


def test_every_seat_has_one_turn_after_the_last_card(game):
    position = after(game, table(game, deck=["B5"]), "play 0", "play 0")
    assert (position.observations[0]["turns_left"], position.terminal) == (1, False)
    assert after(game, position, "hint 1 5").terminal


def openspiel_name(action, mover, players):
    verb, number, *topic = action.split()
    if not topic:
        return f"({verb.title()} {number})"
    told = f"rank {topic[0]}" if topic[0].isdigit() else f"color {topic[0][0].upper()}"
    return f"(Reveal player +{(int(number) - mover) % players} {told})"


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.sweep("3")
def test_it_is_openspiels_hanabi_move_for_move(game, players):
    reference, chooser, scores = pyspiel.load_game("hanabi", {"players": players}), random.Random(players), []
    for number in range(12):
        position, theirs, score = game.start(chosen_seed(number), players), reference.new_initial_state(), 0
        state = json.loads(position.state)
        cards = (card for pile in [*state["hands"], state["deck"]] for card in pile)
        while not position.terminal:
            while theirs.is_chance_node():
                theirs.apply_action(theirs.string_to_action(f"(Deal {next(cards)})"))
            (mover,), state = position.movers, json.loads(position.state)
            names = {action: openspiel_name(action, mover, players) for action in position.legal_actions[mover]}
            assert mover == theirs.current_player()
            assert sorted(names.values()) == sorted(map(theirs.action_to_string, theirs.legal_actions()))
            # Random play burns out in a few turns, so most moves look at the hand and avoid a mistake.
            mistakes = [
                f"play {slot}"
                for slot, (colour, rank) in enumerate(state["hands"][mover])
                if state["stacks"][colour] != int(rank) - 1 and chooser.random() < 0.9
            ]
            action = chooser.choice([action for action in names if action not in mistakes])
            theirs.apply_action(theirs.string_to_action(names[action]))
            position = after(game, position, action)
            score += position.rewards[0]
        assert theirs.is_terminal()
        assert theirs.returns() == [score] * players
        scores.append(score)
    assert min(scores) == 0 < max(scores)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_sampled_states_keep_the_deck_whole_and_obey_the_hints(game, players):
    positions, actions = played_out(game, players, [never_plays] * players)
    for length in [*range(1, len(positions), 7), len(positions) - 1]:
        seat = length % players
        for state in sampled_states(game, positions[:length], actions, seat, 3):
            assert sum(map(Counter, [*state["hands"], state["deck"], state["discards"]]), Counter()) == DECK
            for (colour, rank), clue in zip(state["hands"][seat], state["clues"][seat], strict=True):
                assert colour in clue["colours"]
                assert rank in clue["ranks"]


def test_a_sampled_card_is_as_likely_as_its_unseen_copies(game):
    position = after(game, table(game, {"G": 1}, turn=1), "hint 0 green")
    state = json.loads(position.state)
    state["deck"] = state["deck"][:-1]  # The green 1 on the stack came out of it.
    states = sampled_states(game, [position_of(game, state, 2)], [], 0, 400)
    # One green 1 is on the stack and one in the other hand, which leaves 1, 2, 2, 3, 3, 4, 4 and 5.
    counts = Counter(state["hands"][0][1] for state in states)
    assert counts == pytest.approx({"G1": 50, "G2": 100, "G3": 100, "G4": 100, "G5": 50}, abs=25)
