"""A view holds what its seat needs in order to play. Each is read here beside the library's whole state."""

import itertools
import random
import re

import chess
import pytest

from arena_server.engine.games.foreign import chess_text
from arena_server.engine.games.foreign.libraries.openspiel_events import field
from tests.engine.games.foreign.public_rules import lines_of_check
from tests.engine.games.foreign.support import after, load, native, positions, undealt


def decisions(game, seed=0, steps=300):
    """The play at each decision of a random match, and at its end."""
    play, chooser = undealt(f"openspiel:{game}"), random.Random(seed)
    play.deal(str(seed))
    for step in range(steps):
        yield play
        if play.state.is_terminal():
            return
        play = play.copy()
        play.step([chooser.choice(legal) if legal else None for legal in play.legal()], f"{seed}.{step}")


def read(play, seat, name):
    text = play.view(seat)["text"]
    assert name in text
    return field(text, name)


def numbers(text):
    return [int(number) for number in re.findall(r"-?\d+", text)]


def moves(play):
    return [(step.player, step.action) for step in play.state.full_history() if step.player >= 0]


def text_after(game, line, seat):
    return after(load(f"openspiel:{game}"), line).observations[seat]["text"]


@pytest.mark.parametrize("game", ["go_fish", "go_fish(players=4,ranks=6)"])
def test_go_fish_shows_the_hand_the_counts_and_the_books(game):
    for play in decisions(game):
        *hands, pool = [re.findall(r"([a-z])(\d)", line) for line in str(play.state).split("\n")[2:]]
        cards = ["".join(rank * int(count) for rank, count in held) for held in [*hands, pool]]
        for seat in range(len(hands)):
            assert read(play, seat, "Your hand:") == (" ".join(cards[seat]) or "none")
            assert numbers(read(play, seat, "Cards in hand, by seat:") + " " + read(play, seat, "pool:")) == [
                *map(len, cards)
            ]
            booked = sorted(set("abcdefghijklm"[: 13 if game == "go_fish" else 6]) - set("".join(cards)))
            assert read(play, seat, "Ranks in books:") == (" ".join(booked) or "none")
    assert play.state.is_terminal()


def test_go_fish_tells_each_ask_and_only_the_drawer_its_card():
    play = undealt("openspiel:go_fish")
    play.redo("0,0,0,1,1,2,2,0,3,3,4,4,5,5")  # a a a b b c c against a d d e e f f
    play.redo("13,14,1,15,7")  # Seat 0 asks for a, asks for b and draws one, and asks for c and draws h.
    told = [
        "Seat 0: asked seat 1 for a and got 1",
        "Seat 0: made a book of a",
        "Seat 0: asked seat 1 for b and got none",
        "Seat 0: drew the b that it asked for",
        "Seat 0: asked seat 1 for c and got none",
    ]
    assert play.view(0)["text"].split("\n")[-6:] == [*told, "Seat 0: drew h"]
    assert play.view(1)["text"].split("\n")[-6:] == [*told, "Seat 0: drew a card"]


def test_dou_dizhu_shows_the_bids_the_hand_sizes_and_the_combination_to_beat():
    play = undealt("openspiel:dou_dizhu")
    play.redo(",".join(map(str, [0, *range(51, 102)])))

    def take(*labels):
        for label in labels:
            seat = play.state.current_player()
            legal = play.legal()[seat]
            play.apply([legal[play.labels(seat, legal).index(label)]])
        return [read(play, 2, name) for name in ("Cards in hand, by seat:", "To beat:")]

    assert take("Bid 1", "Bid 2", "Pass", "Pass") == ["17 20 17", "nothing, so any combination may be led"]
    assert read(play, 2, "Bids:") == "seat 0 Bid 1, seat 1 Bid 2, seat 2 Pass, seat 0 Pass"
    assert read(play, 2, "Landlord:") == "seat 1"
    assert take("(BWJ)(CJ)") == take("Pass") == ["17 18 17", "(BWJ)(CJ) from seat 1"]
    assert take("Pass")[1].startswith("nothing")
    assert take("3", "4") == ["17 17 16", "4 from seat 2"]


def test_the_responder_in_colored_trails_sees_its_own_chips():
    for play in decisions("colored_trails"):
        assert read(play, 2, "My chips:") == field(str(play.state), "P2 chips:")


@pytest.mark.parametrize("game", ["crazy_eights", "crazy_eights(players=7,use_special_cards=True)"])
def test_crazy_eights_counts_each_seats_cards_under_its_own_number(game):
    for play in decisions(game, steps=80):
        seats = range(play.state.num_players())
        hands = [read(play, seat, "Your hand:").replace("none", "").split() for seat in seats]
        assert all(numbers(read(play, seat, "by seat:")) == [*map(len, hands)] for seat in seats)
        for seat, legal in enumerate(play.legal()):
            assert {label[5:] for label in play.labels(seat, legal) if label.startswith("Play")} <= set(hands[seat])


def test_crazy_eights_charges_what_its_rules_say():
    *_, play = decisions("crazy_eights", steps=1000)

    def charge(suit, rank):
        return (
            50 if rank == "8" else 10 if rank in "JQKA" else 4 * int(rank.replace("T", "10")) - 6 + "CDHS".index(suit)
        )

    hands = [read(play, seat, "Your hand:").replace("none", "").split() for seat in range(5)]
    assert [-sum(charge(*card) for card in hand) for hand in hands] == play.state.returns()


@pytest.mark.parametrize(("game", "sign"), [("tiny_hanabi", 1), ("misere(game=tiny_hanabi())", -1)])
def test_tiny_hanabi_shows_its_rewards(game, sign):
    play = next(decisions(game))
    assert numbers(read(play, 0, "p0:d0 p1:d0 p0a1:")) == [4 * sign, 8 * sign, 4 * sign]
    for seed in range(12):
        *_, play = decisions(game, seed)
        first, second, action, reply = play.state.history()
        assert numbers(read(play, 1, f"p0:d{first} p1:d{second} p0a{action}:"))[reply] == play.state.returns()[1]


def test_repeated_leduc_names_its_cards_during_a_hand_and_after_it():
    play = undealt("openspiel:repeated_leduc_poker")
    play.redo("1,4,2,1,3")
    assert play.view(1) == {
        "hand": ["K"],
        "public": ["Q"],
        "text": "Hand 1 of 2\nPot: 6\nChips by seat: 97 97\nRound 1: Raise, Call",
        "view_version": 2,
    }
    play.redo("1,1,3,3,2,0,2,0")
    assert (play.view(1)["hand"], play.view(1)["public"]) == (["J"], [])
    assert play.view(1)["text"].startswith("Hand 2 of 2 is over.\nCards, by seat: Q J\nChips by seat: 101 99")


@pytest.mark.parametrize("game", ["hearts", "hearts(jd_bonus=True)", "hearts(pass_cards=False)"])
def test_hearts_counts_the_points_taken_so_far(game):
    for seed in range(4):
        *_, before, end = decisions(game, seed)
        last = [end.state.action_to_string(0, card) for _, card in moves(end)[-4:]]
        at_stake = sum(card[1] == "H" for card in last) + 13 * ("QS" in last) - 10 * ("JD" in last and "jd" in game)
        so_far = numbers(read(before, 0, "Points taken, by seat:"))
        gains = [26 - reward - points for reward, points in zip(end.state.returns(), so_far, strict=True)]
        assert sorted(gains) == sorted([0, 0, 0, at_stake])


def test_euchre_names_the_trumps_whoever_chose_them():
    for passes in range(8):
        play = next(decisions("euchre"))
        play.redo(",".join(["24"] * passes))
        maker = play.state.current_player()
        suit = play.legal()[maker][-1]
        play.apply([suit])
        assert read(play, 0, "Trumps:") == f"{play.labels(maker, [suit])[0]}, chosen by seat {maker}"


def test_cribbage_shows_the_crib_once_it_is_counted():
    counted = next(play for play in decisions("cribbage") if read(play, 0, "Round:") == "1")
    laid = [
        card
        for seat in (0, 1)
        for card in re.search(r"laid away (\w[CDHS]) (\w[CDHS])", counted.view(seat)["text"]).groups()
    ]
    assert sorted(read(counted, 0, "The crib was").split(",")[0].split()) == sorted(laid)


def test_hanabi_tells_which_card_was_played_and_which_a_hint_touched():
    play = undealt("openspiel:hanabi(hand_size=3,players=3)")
    play.redo("0,1,2,5,6,7,10,16,11")  # R1 R2 R3, Y1 Y2 Y3 and G1 W2 G2.
    for seat, label in enumerate(["(Reveal player +2 rank 2)", "(Play 1)"]):
        legal = play.legal()[seat]
        play.apply([legal[play.labels(seat, legal).index(label)]])
    assert play.view(2)["text"].endswith("Seat 0: Reveal rank 2 to seat 2, at 1, 2\nSeat 1: Play card 1, which was Y2")


def test_gin_rummy_tells_which_upcard_was_taken():
    play = next(decisions("gin_rummy"))
    upcard = read(play, 1, "Upcard:")
    play.apply([52])
    assert play.view(1)["text"].endswith(f"Seat 0: Draw upcard {upcard}")


def test_skat_lists_every_card_played():
    *_, play, _end = decisions("skat")
    played = [(str(seat), play.labels(seat, [card])[0]) for seat, card in moves(play) if card < 32][2:]
    assert len(played) > 6
    assert re.findall(r"Seat (\d): (\w\w)$", play.view(0)["text"], re.MULTILINE) == played


def test_goofspiel_separates_its_numbers_and_names_a_tie():
    text = text_after("goofspiel(imp_info=True,num_cards=12,points_order=ascending)", [["Bid: 5", "Bid: 5"]], 0)
    assert "Remaining point cards: 3 4 5 6 7 8 9 10 11 12\n" in text
    assert "Earlier point cards: 1\nSeats that won them: tie\nYour bids for them: 5\n" in text


def test_battleship_names_the_next_ship_and_the_shots_that_sank_one():
    game = "battleship(ship_sizes=[1;2],ship_values=[1;1])"
    line = [f"place ship horizontally ({row}, 0)" for row in (0, 0, 1, 1)] + ["shoot at (1, 0)", "shoot at (0, 0)"]
    assert text_after(game, line[:2], 0).endswith("in order: 2")
    assert text_after(game, line, 0).endswith("sank a ship: none\nYour shots left: 49")
    assert text_after(game, line, 1).endswith("sank a ship: (0, 0)\nYour shots left: 49")


def test_blind_chess_tells_the_mover_alone_that_its_try_was_illegal():
    line = ["Sense a1", "e2d3", "Sense a1", "e7e5"]
    assert "Seat 1: tried e2d3, which was illegal" in text_after("rbc", line, 1)
    assert "illegal" not in text_after("rbc", line[:2], 0)


def test_phantom_go_keeps_a_capture_in_view_after_the_reply():
    text = text_after("phantom_go(board_size=3)", ["B b1", "W a1", "B a2", "W c3"], 0)
    assert text.endswith("Seat 0: placed a stone at a2 and captured 1\nSeat 1: placed a stone")


def test_kriegspiel_keeps_a_check_in_view_through_many_illegal_tries():
    position = after(game := load("openspiel:kriegspiel"), ["e2e4", "f7f6", "d1h5"])
    for move in [move for move in position.legal_actions[0] if move != "g7g6"][:14]:
        position = game.advance(position, move, "seed")
    assert position.movers == [0]
    assert "? black's move. Short-diagonal check.\n" in position.observations[0]["text"]


def test_kriegspiels_checks_are_those_of_python_chess():
    chooser, named = random.Random(0), set()
    for _ in range(6):
        board = chess.Board()
        while board.ply() < 200 and (legal := list(board.legal_moves)):
            board.push(chooser.choice(legal))
            assert chess_text.checks(board.fen()) == lines_of_check(board)
            named.update(lines_of_check(board))
    assert len(named) == 5


def test_the_pot_of_universal_poker_is_what_was_put_in():
    assert "Pot: 400\nChips put in, by seat: 300 100\n" in text_after("universal_poker", ["Bet"], 1)


def test_the_rules_of_tiny_hanabi_for_one_give_its_rewards():
    opening = native("openspiel:tiny_hanabi").new_initial_state()
    for first, second, action, reply in itertools.product(range(2), range(2), range(3), range(3)):
        pays = reply == 2 * (first != second) and (first, second, action) != (1, 0, 2)
        stated = (4, 8, 4)[reply] if action == 1 else 10 * pays
        assert opening.child(first).child(second).child(action).child(reply).returns()[0] == stated


def test_no_limit_holdem_says_that_the_small_blind_opens_the_flop():
    game = load("pettingzoo:texas_holdem_no_limit_v6")
    opening, flop = next(positions(game)), after(game, ["check_call"] * 2)
    small_blind = numbers(field(opening.observations[0]["text"], "by seat:")).index(1)
    assert (len(flop.observations[0]["public"]), flop.movers) == (3, [small_blind])
    assert "small blind acts first after the flop" in game.meta.rules
