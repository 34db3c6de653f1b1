"""Every game, through the workers, beside the same game played directly in the library."""

import random

import chess
import orjson
import pyspiel
import pytest

from arena_server import limits
from arena_server.engine.games.foreign import names
from arena_server.engine.state import move_of
from tests.engine.games.foreign.support import OPENSPIEL, WRAPPED, after, load, native, positions

VARIANTS = [
    "openspiel:bridge(use_double_dummy_result=False)",
    "openspiel:chess(chess960=True)",
    "openspiel:goofspiel(imp_info=True,num_cards=5,players=3)",
    "openspiel:leduc_poker(players=8,suit_isomorphism=True)",
    "openspiel:universal_poker(bettingAbstraction=fullgame)",
]


def follow_chance(state, position, moves):
    for outcome in [int(number) for number in position.state.rpartition(" ")[2].split(",") if number][moves:]:
        assert outcome in dict(state.chance_outcomes())
        state.apply_action(outcome)
    assert not state.is_chance_node()


@pytest.mark.sweep(every=4)
@pytest.mark.parametrize("name", OPENSPIEL + WRAPPED + VARIANTS)
def test_a_whole_game_agrees_with_the_library(name):
    game, theirs, chooser = load(name), native(name), random.Random(name)
    seats = range(theirs.num_players())
    assert (game.id, game.meta.players) == (name, len(seats))
    assert name not in OPENSPIEL or names.parse(name).offer.players == len(seats)
    assert game.meta.is_open == (theirs.get_type().information == pyspiel.GameType.Information.PERFECT_INFORMATION)
    assert "V5 does not cover" in game.meta.agent_notes
    assert "V5" not in game.meta.rules

    state, position, totals = theirs.new_initial_state(), game.start("seed", len(seats)), [0.0] * len(seats)
    follow_chance(state, position, 0)
    while not position.terminal:
        assert position.turn < game.meta.max_steps
        joint = state.is_simultaneous_node()
        legal = [state.legal_actions(seat) if joint or seat == state.current_player() else [] for seat in seats]
        assert [len(set(mask)) for mask in position.legal_actions] == [len(actions) for actions in legal]
        ids = [action for mask in position.legal_actions for action in mask]
        assert all(0 < len(action) <= limits.ACTION_CHARS and "#" not in action for action in ids)
        assert all(len(orjson.dumps(seen)) < 8 * limits.KIB for seen in position.observations)

        picks = [chooser.randrange(len(actions)) if actions else None for actions in legal]
        choices = [None if pick is None else position.legal_actions[seat][pick] for seat, pick in enumerate(picks)]
        actions = [legal[seat][pick] for seat, pick in enumerate(picks) if pick is not None]
        position = game.advance(position, move_of(game.meta, choices), "seed")
        state.apply_actions(actions) if joint else state.apply_action(*actions)
        assert position.by_chance == state.is_chance_node()
        follow_chance(state, position, len(actions))

        totals = [total + reward for total, reward in zip(totals, position.rewards, strict=True)]
        assert totals == pytest.approx(state.returns(), abs=1e-9)
        assert position.rewards == state.rewards()
    assert state.is_terminal()
    assert all(game.render(seen).html for seen in position.observations)


@pytest.mark.parametrize("name", ["openspiel:chess", "pettingzoo:chess_v6"])
def test_chess_moves_are_those_of_python_chess(name):
    game = load(name)
    # Both sides castle, White captures en passant, and both can promote by a capture.
    line = "e2e4 g7g6 e4e5 d7d5 e5d6 f8g7 d6c7 g8f6 g1f3 e8g8 f1c4 a7a5 e1g1 a5a4 h2h3 a4a3 h3h4 a3b2 c7b8n b2a1q"
    board, position = chess.Board(), game.start("seed", 2)
    for move in line.split():
        assert sorted(position.legal_actions[position.movers[0]]) == sorted(one.uci() for one in board.legal_moves)
        assert position.observations[position.movers[0]]["colour"] == chess.COLOR_NAMES[board.turn]
        board.push_uci(move)
        position = game.advance(position, move, "seed")
        assert position.observations[0]["fen"].split()[0] == board.board_fen()


@pytest.mark.parametrize("name", ["openspiel:antichess", "openspiel:crazyhouse", "openspiel:dark_chess"])
def test_a_chess_variants_move_leaves_its_first_square_for_its_second(name):
    def piece(position, seat, square):
        return (
            position.observations[seat]["text"].split("\n")[8 - int(square[1])].split()[1 + "abcdefgh".index(square[0])]
        )

    game, chooser, position = load(name), random.Random(1), None
    for position in positions(game, turns=120):
        for seat in position.movers:
            move, is_own = chooser.choice(position.legal_actions[seat]), str.isupper if seat else str.islower
            following = game.advance(position, move, "seed")
            assert is_own(piece(following, seat, move[2:4]))
            assert "@" in move or (
                is_own(piece(position, seat, move[:2])) and not is_own(piece(following, seat, move[:2]))
            )
    assert position.turn > 20


def test_cryptic_views_are_reworded():
    def seen(name, moves, seat=0):
        position = after(load(name), moves)
        return position.observations[seat], [int(card) for card in position.state.split()[0].split(",")]

    view, deal = seen("openspiel:kuhn_poker", ["Pass", "Bet"])
    assert view == {
        "seat": 0,
        "hand": ["JQK"[deal[0]]],
        "text": "Seat 0: Pass\nSeat 1: Bet",
        "controls": ["Pass", "Bet"],
    }
    for name, suits in (("openspiel:leduc_poker", 2), ("openspiel:leduc_poker(suit_isomorphism=True)", 1)):
        view, deal = seen(name, ["Raise", "Call"], seat=1)
        assert (view["hand"], len(view["public"])) == (["JQK"[deal[1] // suits]], 1)
        assert view["text"].endswith("Round 1: Raise, Call")
    skat = next(position for position in positions(load("openspiel:skat")) if len(position.legal_actions[0]) >= 10)
    assert set(skat.legal_actions[0]) == set(skat.observations[0]["text"].split("Hand:")[1].split("\n")[0].split())
    dilemma = load("openspiel:misere(game=matrix_pd)")
    payoffs = after(dilemma, []).observations[0]["payoffs"]
    assert payoffs["Defect"]["Cooperate"] == after(dilemma, [["Defect", "Cooperate"]]).rewards == [-10, 0]
