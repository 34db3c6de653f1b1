"""What seats are shown in games with hidden information. V5 cannot read these games, so they are measured here.

A twin is a second match in which one draw or one move was different. A seat is blind to the change for as long as
its observation, its legal actions and its reward are the same in both.
"""

import random
import re
from collections import defaultdict

import pyspiel
import pytest

from arena_server.games.foreign import names
from arena_server.games.foreign.engines import calls, openspiel_words
from tests.games.foreign.support import OPENSPIEL, after, load, native, positions

# Some deal is seen by one seat, or by none, and stays unseen by another.
PRIVATE_DEALS = """blackjack bridge coin_game coop_to_1p crazy_eights cribbage dou_dizhu euchre first_sealed_auction
gin_rummy go_fish hanabi hearts kuhn_poker leduc_poker lewis_signaling liars_dice liars_dice_ir oh_hell
repeated_leduc_poker skat social_deduction spades tiny_bridge_2p tiny_bridge_4p tiny_hanabi trade_comm
universal_poker"""
# Some move is unseen by a seat that did not make it.
PRIVATE_MOVES = """battleship colored_trails coordinated_mp cribbage dark_chess dark_hex dark_hex_ir euchre
first_sealed_auction hearts kriegspiel latent_ttt phantom_go phantom_ttt phantom_ttt_ir rbc sheriff skat trade_comm"""
# Nothing in their rules shows a secret before the end.
NEVER_REVEALED = """coin_game coordinated_mp first_sealed_auction kuhn_poker lewis_signaling liars_dice liars_dice_ir
sheriff tiny_bridge_2p tiny_bridge_4p tiny_hanabi trade_comm"""
# One seat and no secret in its text, a deal that changes everything at once, or joint moves. See the tests below.
OTHERS = "bargaining coop_box_pushing deep_sea solitaire"

INFORMATION = {f"openspiel:{kind.short_name}": kind.information.name for kind in pyspiel.registered_games()}
HIDDEN = [name for name in OPENSPIEL if INFORMATION[name] == "IMPERFECT_INFORMATION"]
TWINNED = sorted({*PRIVATE_DEALS.split(), *PRIVATE_MOVES.split()})


def quick(name):
    """By default Bridge solves every deal, which takes a second, and plays no cards."""
    return native(f"{name}(use_double_dummy_result=False)" if name == "openspiel:bridge" else name)


def shown(name, state, seat):
    parsed = names.parse(name)
    legal = state.legal_actions(seat) if state.current_player() == seat else []
    view, ids = openspiel_words.view(parsed, state, seat), openspiel_words.labels(parsed, state, seat, legal)
    return view, ids, state.returns()[seat]


def unfinished_match(game, chooser, length=120):
    """Each state with the action taken there. The last action is never applied: a finished game may show anything."""
    state, path = game.new_initial_state(), []
    while len(path) < length and not state.is_terminal():
        path.append((state, chooser.choice(state.legal_actions())))
        state = state.child(path[-1][1])
    return path


def blind_seats(name, path, place, other):
    """At each decision after the change, the seats that see no difference, until the twin can no longer follow."""
    start, original = path[place]
    twin = start.child(other)
    for state, action in path[place + 1 :]:
        if twin.current_player() != state.current_player():
            return
        if not state.is_chance_node():
            seats = range(state.num_players())
            yield {seat for seat in seats if shown(name, state, seat) == shown(name, twin, seat)}
        if action not in twin.legal_actions():
            if not (state.is_chance_node() and action == other and original in twin.legal_actions()):
                return
            action = original  # The two cards change places.
        twin.apply_action(action)


def test_every_game_with_hidden_information_is_measured():
    assert sorted(name.partition(":")[2] for name in HIDDEN) == sorted([*TWINNED, *OTHERS.split()])


@pytest.mark.parametrize("short", TWINNED)
def test_a_twin_with_another_secret_looks_the_same(short):
    name, chooser, kept = f"openspiel:{short}", random.Random(short), set()
    game = quick(name)
    for _ in range(8):
        path = unfinished_match(game, chooser)
        for place in chooser.choices(range(len(path)), k=12) + list(range(min(3, len(path)))):
            state, action = path[place]
            if others := [other for other in state.legal_actions() if other != action]:
                looks = blind_seats(name, path[: place + 60], place, chooser.choice(others))
                blind = next(looks, set()) - {state.current_player()}
                kept |= {"deal" if state.is_chance_node() else "move"} if blind else set()
                if short in NEVER_REVEALED.split():
                    assert all(blind <= later for later in looks)
    assert "deal" in kept or short not in PRIVATE_DEALS.split()
    assert "move" in kept or short not in PRIVATE_MOVES.split()


@pytest.mark.parametrize(
    "short",
    "bargaining euchre hearts kuhn_poker leduc_poker oh_hell universal_poker".split(),  # noqa: SIM905
)
def test_a_view_is_the_same_in_worlds_that_the_library_says_its_seat_cannot_tell_apart(short):
    name, chooser, other_worlds = f"openspiel:{short}", random.Random(short), 0
    sampler, game = pyspiel.UniformProbabilitySampler(1, 0.0, 1.0), native(name)
    for _ in range(6):
        for state, _action in unfinished_match(game, chooser):
            if not state.is_chance_node():
                seat = state.current_player()
                world = state.resample_from_infostate(seat, sampler)
                if world.information_state_string(seat) == state.information_state_string(seat):
                    other_worlds += world.history() != state.history()
                    assert shown(name, world, seat) == shown(name, state, seat)
    assert other_worlds > 0


def test_a_view_is_a_function_of_the_seats_information_state():
    repeats = 0
    for name in HIDDEN:
        game, chooser, views = quick(name), random.Random(name), defaultdict(list)
        for _ in range(20 if game.get_type().provides_information_state_string else 0):
            for state, _action in unfinished_match(game, chooser, length=10 + (game.max_game_length() < 30) * 20):
                for seat in range(0 if state.is_chance_node() else game.num_players()):
                    known = views[seat, state.information_state_string(seat)]
                    known.append((state.history(), shown(name, state, seat)[0]))
                    assert known[0][1] == known[-1][1], name
                    repeats += known[0][0] != known[-1][0]
    assert repeats > 1000


def test_gin_rummy_hides_the_defenders_hand_through_the_knock_and_the_layoff():
    """Random play never knocks, and the library's JSON observation shows that hand then."""
    game, chooser, phases = native("openspiel:gin_rummy"), random.Random(0), set()
    cards = [rank + suit for suit in "scdh" for rank in "A23456789TJQK"]
    for _ in range(4):
        state = game.new_initial_state()
        bots = [pyspiel.make_simple_gin_rummy_bot(game.get_parameters(), seat) for seat in (0, 1)]
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(chooser.choice(state.legal_actions()))
                continue
            for seat in (0, 1):
                text = shown("openspiel:gin_rummy", state, seat)[0]["text"]
                phases.add(re.search(r"Phase: (\w+)", text)[1])
                own, theirs = ({cards[card] for card in state.hands()[owner]} for owner in (seat, 1 - seat))
                assert all(card in text for card in own)
                public = re.sub(r"Prev upcard: \w+", "", text)  # Whoever took that card was seen to.
                assert not theirs & set(re.findall(r"[A2-9TJQK][scdh]", public))
            state.apply_action(bots[state.current_player()].step(state))
    assert {"Knock", "Layoff"} <= phases


def test_a_proposer_in_colored_trails_sees_its_own_chips_and_the_responders_only():
    seen = after(load("openspiel:colored_trails"), []).observations
    assert [re.findall(r"(\w+) chips", view["text"]) for view in seen[:2]] == [["My", "Responder"]] * 2


def test_dark_chess_does_not_tell_an_unseen_pawn_move_from_a_knights():
    game = load("openspiel:dark_chess")
    pawn, knight = after(game, ["a2a3"]), after(game, ["b1a3"])
    assert (pawn.observations[0], pawn.legal_actions) == (knight.observations[0], knight.legal_actions)


def test_blind_chess_shows_the_other_side_only_in_the_window_just_sensed():
    for position in positions(load("openspiel:rbc"), turns=80):
        for seat, is_theirs in ((0, str.isupper), (1, str.islower)):
            squares = "".join(line[2:] for line in position.observations[seat]["text"].split("\n")[:8])
            has_sensed = "pass" in position.legal_actions[seat]
            assert position.terminal or sum(map(is_theirs, squares)) <= 9 * has_sensed


@pytest.mark.parametrize("inner", ["matrix_rps()", "blotto()", "oshi_zumo()", "goofspiel()", "markov_soccer()"])
def test_a_turn_based_wrapper_does_not_show_the_pending_move(inner):
    game = load(f"openspiel:turn_based_simultaneous_game(game={inner})")
    assert not game.meta.is_open
    for position in positions(game, turns=6):
        twins = [game.advance(position, move, "seed") for move in position.legal_actions[0][:3]]
        assert all(twin.movers == [1] and twin.rewards == [0, 0] for twin in twins)
        assert all(twin.observations[1] == twins[0].observations[1] for twin in twins)
        assert all(twin.legal_actions == twins[0].legal_actions for twin in twins)


def test_secret_bids_stay_secret_in_a_joint_move():
    game = load("openspiel:goofspiel(imp_info=True,points_order=descending)")
    low, lower = after(game, [["Bid: 9", "Bid: 2"]]), after(game, [["Bid: 9", "Bid: 1"]])
    assert low.observations[0] == lower.observations[0]
    assert low.observations[1] != lower.observations[1]


@pytest.mark.parametrize("short", ["leduc_holdem_v4", "texas_holdem_v4", "texas_holdem_no_limit_v6"])
def test_poker_shows_a_seat_neither_the_other_hand_nor_the_movers_mask(short):
    name = f"pettingzoo:{short}"
    for seed in "abcd":
        for position in positions(load(name), seed):
            assert len(position.movers) == (not position.terminal)
            for seat in (0, 1):
                play = calls._find(name, position.state).play.copy()
                assert play.view(seat).items() <= position.observations[seat].items()
                table = play.env.env.game
                other, spare = table.players[1 - seat], table.dealer.deck
                other.hand = spare[:2] if isinstance(other.hand, list) else spare[0]
                assert play.view(seat).items() <= position.observations[seat].items()
                assert position.observations[seat]["controls"] == position.legal_actions[seat]


@pytest.mark.parametrize("name", ["openspiel:hanabi", "pettingzoo:hanabi_v5"])
def test_hanabi_hides_a_seats_own_cards(name):
    for position in positions(load(name)):
        for seen in position.observations:
            own, other = seen["text"].partition("Hands:\n")[2].split("-----")
            assert set(re.findall(r"(\w\w) \|\|", own)) == {"XX"}
            assert "XX ||" not in other
