import json

import pyspiel
import pytest

from arena_server.engine.seeds import chosen_seed
from tests.engine.games.support import after, any_action, played_out, position_of, sampled_states, shipped_game

DECK = sorted(rank + suit for rank in "23456789TJQKA" for suit in "CDHS")


@pytest.fixture(scope="module")
def game(worker):
    return shipped_game(worker, "oh_hell")


def table(game, hands, **changes):
    """Three seats have bid, hearts are trumps and seat 0 leads."""
    state = json.loads(game.start(chosen_seed(0), 3).state)
    return position_of(game, state | {"hands": hands, "trump_card": "5H", "bids": [1, 0, 2]} | changes, 3)


@pytest.mark.parametrize(("bids", "barred"), [((2, 3), {2}), ((0, 0), {7}), ((7, 0), {0}), ((4, 4), set())])
def test_the_last_bid_may_not_make_seven(game, bids, barred):
    position = after(game, game.start(chosen_seed(0), 3), *(f"bid {bid}" for bid in bids))
    assert position.legal_actions[2] == [f"bid {bid}" for bid in range(8) if bid not in barred]


def test_a_seat_follows_suit_if_it_can(game):
    position = after(game, table(game, [["9C", "2D", "3D"], ["2C", "KC", "AH"], ["4D", "AS", "2H"]]), "play 9C")
    assert position.legal_actions[1] == ["play 2C", "play KC"]
    assert after(game, position, "play KC").legal_actions[2] == ["play 4D", "play AS", "play 2H"]


@pytest.mark.parametrize(
    ("cards", "winner"),
    [("9C TC 2C", 1), ("2C AS AD", 0), ("AC KC 2H", 2), ("AC JH 9H", 1), ("KH AS AH", 2)],
    ids=["highest of the suit", "other suits lose", "low trump", "higher trump", "trumps led"],
)
def test_who_takes_a_trick_and_leads_next(game, cards, winner):
    hands = [[card, spare] for card, spare in zip(cards.split(), ["3D", "4D", "5D"], strict=True)]
    position = after(game, table(game, hands), *(f"play {card}" for card in cards.split()))
    assert position.movers == [winner]
    assert position.observations[0]["taken"] == [int(seat == winner) for seat in range(3)]


def test_only_an_exact_bid_earns_the_bonus(game):
    tricks = [{"leader": 0, "cards": [], "winner": winner} for winner in (0, 0, 0, 0, 0, 2)]
    position = after(game, table(game, [["2C"], ["3C"], ["4C"]], tricks=tricks), "play 2C", "play 3C", "play 4C")
    assert (position.rewards, position.terminal) == ([5, 10, 12], True)


@pytest.mark.parametrize("players", [3, 4])
def test_it_is_openspiels_game_move_for_move(game, players):
    def their_name(action):
        return action.split()[1][::-1]

    reference = pyspiel.load_game("oh_hell", {"players": players, "num_tricks_fixed": 7})
    for number in range(40):
        positions, actions = played_out(game, number, [any_action] * players)
        state, theirs = json.loads(positions[0].state), reference.new_initial_state()
        theirs.apply_action(7)
        theirs.apply_action(players - 1)  # The dealer, who bids last.
        for card in [*(card for cards in zip(*state["hands"], strict=True) for card in cards), state["trump_card"]]:
            theirs.apply_action(theirs.string_to_action(card[::-1]))
        for position, action in zip(positions, actions, strict=False):
            ours = position.legal_actions[theirs.current_player()]
            assert sorted(map(their_name, ours)) == sorted(map(theirs.action_to_string, theirs.legal_actions()))
            theirs.apply_action(theirs.string_to_action(their_name(action)))
        assert theirs.is_terminal()
        assert theirs.returns() == positions[-1].rewards


@pytest.mark.parametrize("players", [3, 4])
def test_a_sampled_deal_allows_every_move_that_was_made(game, players):
    """Hands with the played cards put back must replay the match, which a card of a void suit would prevent."""
    for number in range(4):
        positions, actions = played_out(game, number, [any_action] * players)
        opening = json.loads(positions[0].state)
        for length in range(1, len(positions), 6):
            states = sampled_states(game, positions[:length], actions, number % players, 3)
            assert len({json.dumps(state["stock"]) for state in states}) == 3
            for state in states:
                hands, made = state["hands"], actions[: length - 1]
                for position, action in zip(positions, made, strict=False):
                    if action.startswith("play"):
                        hands[position.movers[0]].append(action.split()[1])
                assert [len(hand) for hand in hands] == [7] * players
                dealt = [card for hand in hands for card in hand]
                assert sorted([*dealt, *state["stock"], state["trump_card"]]) == DECK
                after(game, position_of(game, opening | {"hands": hands}, players), *made)
