"""What seats are shown in games with hidden information. V5 cannot read these games, so they are measured here."""

import itertools
import os
import random
import re
from collections import defaultdict

import pyspiel
import pytest

from arena_server.engine.games.foreign import names
from arena_server.engine.games.foreign.libraries import calls
from tests.engine.games.foreign.public_rules import PUBLIC, pending_in_turn
from tests.engine.games.foreign.support import OPENSPIEL, load, native, positions, undealt
from tests.engine.games.foreign.twins import examine, shown

KINDS = {f"openspiel:{kind.short_name}": kind for kind in pyspiel.registered_games()}
HIDDEN = [name for name in OPENSPIEL if KINDS[name].information.name == "IMPERFECT_INFORMATION"]
SIMULTANEOUS = [name for name in OPENSPIEL if KINDS[name].dynamics.name == "SIMULTANEOUS"]
# By default Bridge takes a second to solve each deal and plays no cards, and Goofspiel hides nothing.
SETTINGS = {"bridge": "(use_double_dummy_result=False)", "goofspiel": "(imp_info=True)"}
VARIANTS = [
    "battleship(board_height=3,board_width=3,num_shots=9,ship_sizes=[1;2],ship_values=[1;1])",
    "crazy_eights(players=7,reshuffle=True,use_special_cards=True)",
    "cribbage(players=3)",
    "dark_hex(gameversion=adh)",
    "go_fish(players=4,ranks=6)",
    "goofspiel(imp_info=True,num_cards=5,players=3)",
    "hanabi(players=4)",
    "liars_dice(numdice=3)",
    "misere(game=go_fish())",
    "phantom_go(board_size=3)",
    "phantom_ttt(gameversion=abrupt)",
    "repeated_leduc_poker(num_hands=4,players=3)",
    "social_deduction(imposters=2)",
    "zerosum(game=tiny_hanabi())",
]
# Their chance is drawn only when it is shown, so no step is hidden.
NOTHING_HIDDEN = ("deep_sea", "solitaire")
SCALE = max(1, int(float(os.environ.get("ARENA_PROPERTY_SCALE") or 1)))


def examined(game, seed=0, moves=30, **options):
    name = f"openspiel:{game}{SETTINGS.get(game, '')}"
    return examine(name, PUBLIC[names.parse(name).innermost.offer.game], seed, moves, **options)


def unfinished_match(name, chooser, length=120):
    """The play before each step. The end is left out, since a finished game may show anything."""
    play = undealt(name + SETTINGS.get(name.partition(":")[2], ""))
    for _ in range(length):
        if play.state.is_terminal():
            return
        yield play
        play, movers = play.copy(), range(play.state.num_players())
        if play.state.is_simultaneous_node():
            play.apply([chooser.choice(play.state.legal_actions(seat)) for seat in movers])
        else:
            play.apply([chooser.choice(play.state.legal_actions())])


def test_every_game_with_hidden_information_says_what_is_public():
    assert sorted(PUBLIC) == sorted(["goofspiel", *(name.partition(":")[2] for name in HIDDEN)])


@pytest.mark.parametrize("game", [*PUBLIC, *VARIANTS])
def test_each_hidden_draw_and_move_stays_hidden(game):
    """A short game is played several times."""
    compared = 0
    for seed in range(8 * SCALE):
        found = examined(game, seed, moves=30 if SCALE == 1 else 120)
        assert found.leaks == []
        compared += len(found.compared)
        if compared + len(found.deducible) >= 5 * SCALE**2:
            break
    assert bool(compared) == (game not in NOTHING_HIDDEN)


@pytest.mark.parametrize("name", SIMULTANEOUS)
def test_a_turn_based_wrapper_does_not_show_a_pending_move(name):
    game = name.partition(":")[2]
    wrapped = f"openspiel:turn_based_simultaneous_game(game={game}{SETTINGS.get(game, '()')})"
    found = examine(wrapped, pending_in_turn(PUBLIC.get(game)), 0, moves=12)
    assert found.leaks == []
    assert bool(found.compared) == (native(wrapped).num_players() > 1)


def test_gin_rummy_hides_each_draw_through_the_knock_and_the_layoff():
    """Random play never knocks, and the library's JSON observation shows the defender's hand then."""
    settings, phases = native("openspiel:gin_rummy").get_parameters(), set()

    def choose(state):
        phases.add(re.search(r"Phase: (\w+)", str(state))[1])
        return bots[state.current_player()].step(state)

    for seed in range(2):
        bots = [pyspiel.make_simple_gin_rummy_bot(settings, seat) for seat in (0, 1)]
        assert examined("gin_rummy", seed, moves=200, choose=choose).leaks == []
    assert {"Knock", "Layoff"} <= phases


@pytest.mark.parametrize(("game", "leak"), [("go_fish", "asked -3 for"), ("rbc", "The last try was illegal")])
def test_the_leaks_of_the_first_release_are_found(game, leak):
    (found,) = examined(game, show=lambda play, seat: play.first_view(seat)).leaks
    assert leak in str(found)


@pytest.mark.parametrize("game", ["euchre", "go_fish", "goofspiel", "phantom_ttt", "repeated_leduc_poker"])
def test_a_leak_of_any_one_hidden_step_is_found(game):
    """In turn, each step's action is added to the view of a seat that it is hidden from."""
    hidden = dict(examined(game, moves=8).compared)
    assert len(hidden) >= 2
    for number, victim in hidden.items():

        def leaky(play, seat, number=number, victim=victim):
            return seat == victim and play.state.history()[number : number + 1]

        assert examined(game, moves=8, show=leaky).leaks, number


@pytest.mark.parametrize(
    ("game", "leak"),
    [
        ("hearts", lambda state: len(state.history()) > 75 and state.history()[53]),  # A passed card, much later.
        ("skat", lambda state: state.history()[9] // 8),  # Only the suit of a card in the skat.
        ("cribbage", lambda state: re.search("Crib:.*", str(state))[0]),
        ("crazy_eights", lambda state: 52 in state.history()[-2:-1] and state.history()[-1]),  # For one turn.
        ("dark_chess", lambda state: str(state).split()[4]),  # The half-move clock.
        ("sheriff", lambda state: state.history()[:1] == [2]),  # Whether the cargo is empty.
    ],
)
def test_a_planted_leak_is_found(game, leak):
    def leaky(play, seat):
        return shown(play, seat), leak(play.state)

    assert any(examined(game, seed, show=leaky).leaks for seed in range(8))


@pytest.mark.parametrize(
    "short",
    "bargaining euchre hearts kuhn_poker leduc_poker oh_hell universal_poker".split(),  # noqa: SIM905
)
def test_a_view_is_the_same_in_worlds_that_the_library_says_its_seat_cannot_tell_apart(short):
    name, chooser, other_worlds = f"openspiel:{short}", random.Random(short), 0
    sampler = pyspiel.UniformProbabilitySampler(1, 0.0, 1.0)
    for _ in range(6):
        for play in unfinished_match(name, chooser):
            if not (state := play.state).is_chance_node():
                seat, twin = state.current_player(), play.copy()
                world = twin.state = state.resample_from_infostate(seat, sampler)
                if world.information_state_string(seat) == state.information_state_string(seat):
                    other_worlds += world.history() != state.history()
                    assert shown(twin, seat) == shown(play, seat)
    assert other_worlds > 0


def test_a_view_is_a_function_of_the_seats_information_state():
    repeats = 0
    for name in HIDDEN:
        game, chooser, views = native(name), random.Random(name), defaultdict(list)
        for _ in range(20 if game.get_type().provides_information_state_string else 0):
            for play in unfinished_match(name, chooser, length=10 + (game.max_game_length() < 30) * 20):
                state = play.state
                for seat in range(0 if state.is_chance_node() else game.num_players()):
                    # Some information states forget the seat's own moves.
                    own = tuple(step.action for step in state.full_history() if step.player == seat)
                    known = views[seat, state.information_state_string(seat), own]
                    known.append((state.history(), play.view(seat)))
                    assert known[0][1] == known[-1][1], name
                    repeats += known[0][0] != known[-1][0]
    assert repeats > 1000


def test_a_proposer_in_colored_trails_sees_its_own_chips_and_the_responders_only():
    """The game has only a few boards, so no twin differs in one seat's chips alone."""
    for play in unfinished_match("openspiel:colored_trails", random.Random(0)):
        chips = re.findall(r"P\d chips: (\w+)", str(play.state))
        for seat in range(0 if play.state.is_chance_node() else 2):
            held = re.findall(r"\b[A-E]+\b", re.sub("My offer.*", "", play.view(seat)["text"]))
            assert held[4:] == [chips[seat], chips[2]]


def test_blind_chess_shows_the_other_side_only_in_the_window_just_sensed():
    for position in positions(load("openspiel:rbc"), turns=80):
        for seat, is_theirs in ((0, str.isupper), (1, str.islower)):
            squares = "".join(line[2:] for line in position.observations[seat]["text"].split("\n")[:8])
            has_sensed = "pass" in position.legal_actions[seat]
            assert position.terminal or sum(map(is_theirs, squares)) <= 9 * has_sensed


@pytest.mark.filterwarnings("ignore:.*precision lowered")
@pytest.mark.parametrize(
    "game",
    ["leduc_holdem_v4", "texas_holdem_v4", "texas_holdem_no_limit_v6", "texas_holdem_no_limit_v6(num_players=4)"],
)
def test_poker_shows_a_seat_neither_another_hand_nor_the_deck_nor_the_movers_mask(game):
    """Every move is public. At each position, each other hand is changed for cards from the deck."""
    name = f"pettingzoo:{game}"
    for seed in "abcd":
        for position in positions(load(name), seed):
            assert len(position.movers) == (not position.terminal)
            for seat, holder in itertools.permutations(range(len(position.observations)), 2):
                play = calls._find(name, position.state).play.copy()
                table = play.env.env.game
                other, deck = table.players[holder], table.dealer.deck
                other.hand = [deck.pop(), deck.pop()] if isinstance(other.hand, list) else deck.pop()
                deck.reverse()
                assert {
                    "seat": seat,
                    **play.view(seat),
                    "controls": position.legal_actions[seat],
                } == position.observations[seat]


def test_pettingzoos_hanabi_shows_what_openspiels_does():
    """So the twins of OpenSpiel's cover both."""
    name = "pettingzoo:hanabi_v5(players=3)"
    for position in positions(load(name)):
        theirs, play = calls._find(name, position.state).play, undealt("openspiel:hanabi(players=3)")
        for action in theirs.env.hanabi_env.game_state.history():
            play.apply([action])
        assert [seen["text"] for seen in position.observations] == [play.view(seat)["text"] for seat in range(3)]
