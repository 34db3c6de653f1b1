"""An OpenSpiel state in words, for one seat. Nothing here reads `str(state)` or the label of a chance outcome.

A view starts from the string that the library makes for that seat. Where that is cryptic, it is reworded.
This is version 1 of the views. Stored matches hold every byte of it, so corrections go in `openspiel_views`.
"""

import itertools
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import pyspiel

from arena_server.engine.games.foreign import chess_text
from arena_server.engine.games.foreign.names import GameName

View = dict[str, Any]

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
# Who moves, and Battleship's long way of saying where.
_PADDING = re.compile(r"^(Player: \d+ Action: |player=\d+ move=|\[P\d+\]|Pl\d+: |p\d+:)|with top-left corner in")
_WHITE = 1
_MOVES_PER_SQUARE = {"antichess": 76, "chess": 73, "crazyhouse": 73, "dark_chess": 73}
_RANKS = "56789TJQK"
ANNOUNCEMENTS_SHOWN = 12


def label_of(state: Any, seat: int, action: int) -> str:
    return " ".join(_PADDING.sub("", state.action_to_string(seat, action)).split())


def labels(name: GameName, state: Any, seat: int, actions: Sequence[int]) -> list[str]:
    found = [label_of(state, seat, action) for action in actions]
    game = name.innermost
    if per_square := _MOVES_PER_SQUARE.get(game.offer.game):
        # In Chess960 a king may castle without moving, or to a square that it could also step to.
        return [
            label.rstrip("+#")
            if game.values.get("chess960") and label.startswith("O-O")
            else chess_text.squares_of(label, action // per_square, white=seat == _WHITE)
            for label, action in zip(found, actions, strict=True)
        ]
    return found


def view(name: GameName, state: Any, seat: int) -> View:
    offer = name.innermost.offer
    read = state.information_state_string if offer.view == "information" else state.observation_string
    text = _COLOUR_CODES.sub("", read(seat))
    if offer.game.startswith(("matrix_", "blotto", "matching_pennies_3p")):
        return _one_choice(name, text, state)
    reword = _REWORDED.get(offer.game)
    return reword(text, state, seat) if reword else {"text": text.strip("\n")}


def _board(text: str, seat: int, **more: Any) -> View:
    return {"colour": "white" if seat == _WHITE else "black", "text": text, **more}


def _chess(fen: str, state: Any, seat: int) -> View:
    placement, _, pockets = fen.split(" ")[0].rstrip("]").partition("[")
    return _board(chess_text.diagram(placement) + (f"\nPockets: {pockets}" if pockets else ""), seat, fen=fen)


def _dark_chess(fen: str, state: Any, seat: int) -> View:
    """The rest of the FEN is dropped: its half-move clock tells whether an unseen move was a pawn's."""
    return _board(chess_text.diagram(fen.split(" ")[0]), seat)


def _kriegspiel(text: str, state: Any, seat: int) -> View:
    """The observation has only the latest announcement, which the other's reply would wipe out unread."""
    heard = state.information_state_string(seat).splitlines()[2:][-ANNOUNCEMENTS_SHOWN:]
    return _board("\n".join([chess_text.diagram(text.split(" ")[0], "?"), *heard]), seat)


def _blind_chess(text: str, state: Any, seat: int) -> View:
    placement, _castling, _phase, captured, _mover, illegal = text.rsplit(" ", 5)
    notes = ["The last move captured a piece."] * (captured == "c") + ["The last try was illegal."] * (illegal == "i")
    return _board("\n".join([chess_text.diagram(placement.replace(" ", "."), "?"), *notes]), seat)


def poker_rank(card: int, state: Any) -> str:
    """There is one rank more than there are seats, and the highest is the king."""
    return _RANKS[-state.num_players() - 1 + card]


def _kuhn(text: str, state: Any, seat: int) -> View:
    card, moves = int(text.rstrip("pb")), text.lstrip("0123456789")
    lines = [
        f"Seat {turn % state.num_players()}: {'Bet' if move == 'b' else 'Pass'}" for turn, move in enumerate(moves)
    ]
    return {"hand": [poker_rank(card, state)], "text": "\n".join(lines) or "No moves yet."}


def leduc(text: str, state: Any, seat: int) -> View:
    fields = dict(re.findall(r"\[(\w+): ([^]]*)\]", text))
    suits = 1 if state.get_game().max_chance_outcomes() == state.num_players() + 1 else 2
    lines = [f"Pot: {fields['Pot']}", f"Chips by seat: {fields['Money']}"]
    for number in (1, 2):
        if moves := fields[f"Round{number}"].split():
            lines.append(f"Round {number}: " + ", ".join(("Fold", "Call", "Raise")[int(move)] for move in moves))
    hand, public = (
        [poker_rank(int(card) // suits, state) for card in fields.get(key, "").split()] for key in ("Private", "Public")
    )
    return {"hand": hand, "public": public, "text": "\n".join(lines)}


def _liars_dice(text: str, state: Any, seat: int) -> View:
    dice, *bids = text.removeprefix(f"P{seat} ").split()
    return {"text": f"Your dice: {' '.join(dice)}\nBids: {', '.join(bids) or 'none yet'}"}


def _bracketed(text: str, state: Any, seat: int) -> View:
    return {"text": text.strip("[]").replace("][", "\n")}


def _deep_sea(text: str, state: Any, seat: int) -> View:
    width = state.get_game().max_game_length()
    return {"text": "\n".join(text[start : start + width] for start in range(0, len(text), width))}


def _skat(text: str, state: Any, seat: int) -> View:
    """The cards come as Unicode's playing cards, which few can read, and the actions as a suit and a rank."""

    def spelt(card: re.Match[str]) -> str:
        suit, rank = divmod(ord(card[0]) - 0x1F0A0, 16)
        return "SHDC"[suit] + " A23456789TJ QK"[rank]

    return {"text": re.sub("[\U0001f0a1-\U0001f0de]", spelt, text).replace("|", "\n")}


def _shogi(sfen: str, state: Any, seat: int) -> View:
    placement, _mover, pockets, _number = sfen.split(" ")
    ranks = [re.findall(r"\+?.", re.sub(r"\d", lambda run: "." * int(run[0]), rank)) for rank in placement.split("/")]
    lines = [f"{letter} {' '.join(rank)}" for letter, rank in zip("abcdefghi", ranks, strict=True)]
    return {"sfen": sfen, "text": "\n".join([*lines, f"In hand: {pockets}"])}


def _one_choice(name: GameName, text: str, state: Any) -> View:
    if name.offer.game == "repeated_game":
        text = f"Rounds played: {state.move_number()}\nLast round: {text.strip() or 'none'}"
    elif state.is_terminal():
        opening = state.get_game().new_initial_state()
        chosen = enumerate(state.history())
        text = "\n".join(f"Seat {seat} chose {opening.action_to_string(seat, action)}." for seat, action in chosen)
    else:
        text = "Each seat chooses once, unseen."
    is_matrix = name.innermost.offer.game.startswith("matrix_")
    return {"text": text, **({"payoffs": _payoffs(str(state.get_game()))} if is_matrix else {})}


@lru_cache(maxsize=16)
def _payoffs(game: str) -> dict[str, dict[str, list[float]]]:
    """Both rewards, by seat 0's choice and then seat 1's. They are played out, since a wrapper may change them."""
    opening = pyspiel.load_game(game).new_initial_state()
    choices = opening.legal_actions(0)
    table: dict[str, dict[str, list[float]]] = {}
    for first, second in itertools.product(choices, repeat=2):
        if opening.is_simultaneous_node():
            outcome = opening.clone()
            outcome.apply_actions([first, second])
        else:
            outcome = opening.child(first).child(second)
        row = table.setdefault(opening.action_to_string(0, first), {})
        row[opening.action_to_string(1, second)] = [reward + 0.0 for reward in outcome.returns()]
    return table


_REWORDED: dict[str, Callable[[str, Any, int], View]] = {
    "antichess": _chess,
    "chess": _chess,
    "crazyhouse": _chess,
    "dark_chess": _dark_chess,
    "deep_sea": _deep_sea,
    "kriegspiel": _kriegspiel,
    "kuhn_poker": _kuhn,
    "leduc_poker": leduc,
    "liars_dice": _liars_dice,
    "liars_dice_ir": _liars_dice,
    "rbc": _blind_chess,
    "shogi": _shogi,
    "skat": _skat,
    "universal_poker": _bracketed,
}
