"""Version 2 of the views, for the games in which version 1 told a seat too much or too little."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pyspiel

from arena_server.engine.games.foreign.libraries import openspiel_text
from arena_server.engine.games.foreign.libraries.openspiel_events import Event, field, go_fish_counts, latest
from arena_server.engine.games.foreign.libraries.openspiel_text import View, label_of
from arena_server.engine.games.foreign.libraries.protocol import VIEW_VERSION
from arena_server.engine.games.foreign.names import GameName

_DOU_DIZHU_RANKS = [*"3456789TJQKA2", "(BWJ)", "(CJ)"]
_DOU_DIZHU_FIRST_PLAY = 4  # The actions below it are the pass and the three bids.
_SKAT_MOVES = 35


@dataclass(frozen=True)
class _SeatState:
    """`text` is version 1's."""

    game: GameName
    state: Any
    seat: int
    events: Sequence[Event]
    text: str

    def setting(self, key: str) -> Any:
        return self.game.values.get(key, self.game.offer.parameters[key].default)

    def moves(self) -> list[tuple[int, int]]:
        """Every seat's, the secret ones too."""
        return [(step.player, step.action) for step in self.state.full_history() if step.player >= 0]

    def label(self, action: int) -> str:
        return label_of(self.state, self.seat, action)


def view(name: GameName, state: Any, seat: int, events: Sequence[Event]) -> View:
    first, game = openspiel_text.view(name, state, seat), name.innermost
    if revise := _REVISED.get(game.offer.game):
        return {**first, **revise(_SeatState(game, state, seat, events, first["text"])), VIEW_VERSION: 2}
    return first


def _text(*lines: str) -> View:
    return {"text": "\n".join(filter(None, lines))}


def _listed(items: Iterable[Any], between: str = " ") -> str:
    return between.join(map(str, items)) or "none"


def _with_latest(seen: _SeatState) -> View:
    return _text(seen.text, *latest(seen.events, seen.seat))


def _battleship(seen: _SeatState) -> View:
    known, sizes = seen.state.information_state_string(seen.seat), re.findall(r"\d", seen.setting("ship_sizes"))
    if unplaced := sizes[len(re.findall(r"/[hv]_", known)) :]:
        return _text(seen.text, f"Lengths of the ships to place, in order: {_listed(unplaced)}")
    shots = re.findall(r"/shot_(\d+)_(\d+):(\w)", known)
    sinking = (f"({row}, {column})" for row, column, result in shots if result == "S")
    left = seen.setting("num_shots") - len(shots)
    return _text(seen.text, f"Your shots that sank a ship: {_listed(sinking)}", f"Your shots left: {left}")


def _blind_chess(seen: _SeatState) -> View:
    return _text(*seen.text.split("\n")[:9], *latest(seen.events, seen.seat, at_least=4))


def _colored_trails(seen: _SeatState) -> View:
    *squares, flag = (f"({int(at) // 4},{int(at) % 4})" for at in field(seen.text, "Pos:").split())
    lines = [seen.text, f"Squares as (row,column), by seat: {_listed(squares)}. Flag: {flag}"]
    if seen.seat == 2:  # The library shows the responder's chips only to the proposers.
        lines.append(f"My chips: {field(seen.state.observation_string(0), 'Responder chips:')}")
    else:
        lines += [f"My offer: {seen.label(action)}" for mover, action in seen.moves() if mover == seen.seat]
    return _text(*lines)


def _crazy_eights(seen: _SeatState) -> View:
    """The library's counts of the other players' cards start with the seat's own."""
    rows = re.findall(r"^Suit (\w): (.*)", seen.text, re.MULTILINE)
    counts = re.findall(r"\d+", field(seen.text, "other players have:"))
    hand = (suit + rank for suit, ranks in rows for rank in ranks.replace(" ", ""))
    return _text(
        f"Your hand: {_listed(hand)}",
        f"Top card: {field(seen.text, 'Previous card:')}",
        f"Suit to follow: {field(seen.text, 'Previous suit:')}",
        f"Cards in hand, by seat: {_listed(counts[-seen.seat :] + counts[: -seen.seat])}",
        f"Play passes to the next {'lower' if 'is clockwise' in seen.text else 'higher'} seat.",
        *latest(seen.events, seen.seat),
    )


def _cribbage(seen: _SeatState) -> View:
    return _text(seen.text, *latest(seen.events, seen.seat, at_least=12 * seen.state.num_players()))


def _dou_dizhu(seen: _SeatState) -> View:
    moves = seen.moves()
    bids = list(itertools.takewhile(lambda move: move[1] < _DOU_DIZHU_FIRST_PLAY, moves))
    hands = [field(seen.state.observation_string(seat), "My hand") for seat in range(3)]
    sizes = [len(re.findall(r"\(\w+\)|\w", hand)) for hand in hands]
    face_up, first = map(int, re.findall(r"\d+", field(seen.text, "face up card rank:"))[:2])
    lines = [
        f"Your hand: {hands[seen.seat]}",
        f"Cards in hand, by seat: {_listed(sizes)}",
        f"Dealt face up to seat {first}, which bids first: {_DOU_DIZHU_RANKS[face_up]}",
        f"Bids: {_listed((f'seat {seat} {seen.label(action)}' for seat, action in bids), ', ')}",
    ]
    plays = moves[len(bids) :]
    if plays or 20 in sizes:
        standing = [f"{seen.label(action)} from seat {seat}" for seat, action in plays[-2:] if action]
        lines += [
            f"Landlord: seat {max(bids, key=lambda bid: bid[1])[0]}",
            f"Played so far: {field(seen.text, 'Played cards') or 'none'}",
            f"To beat: {standing[-1] if standing else 'nothing, so any combination may be led'}",
            *latest(seen.events[len(bids) :], seen.seat),
        ]
    return _text(*lines)


def _euchre(seen: _SeatState) -> View:
    """The library writes "Pick up!" in place of the suit that opens the second round of bids."""
    if seen.state.is_terminal():
        return {}
    moves = [(seat, seen.label(action)) for seat, action in seen.moves()]
    passes = len(list(itertools.takewhile(lambda move: move[1] == "Pass", moves)))
    if passes == len(moves):
        return {}
    maker, trumps = moves[passes]
    discards = moves[passes + 1 : passes + 2] if passes < 4 else []  # Only a dealer that took the upcard discards.
    return _text(
        seen.text.replace("Pick up!", trumps).partition("\n\nPoints:")[0],
        f"Trumps: {trumps}, chosen by seat {maker}",
        *(f"You discarded {card}" for dealer, card in discards if dealer == seen.seat),
    )


def _go_fish(seen: _SeatState) -> View:
    """The library's own list of events names each card that the others draw, so none of it is kept."""
    cards, books = go_fish_counts(seen.text)
    hand = "".join(held[0] * int(held[1]) for held in field(seen.text, "Your cards:").split())
    booked = sorted(event.public[-1] for event in seen.events if event.public.startswith("made a book"))
    return _text(
        f"Your hand: {_listed(hand)}",
        f"Cards in hand, by seat: {_listed(cards)}",
        f"Books, by seat: {_listed(books)}",
        f"Ranks in books: {_listed(booked)}",
        f"Cards in the pool: {4 * (seen.setting('ranks') - sum(books)) - sum(cards)}",
        *latest(seen.events, seen.seat),
    )


def _goofspiel(seen: _SeatState) -> View:
    """The library runs the numbers of the remaining cards together, and writes a tie as a win for seat -3."""
    known = seen.state.information_state_string(seen.seat)
    turned = [int(card) for card in field(known, "Point card sequence:").split()]
    remaining = (card for card in range(1, seen.setting("num_cards") + 1) if card not in turned)
    winners = field(known, "Win sequence:").replace("-3", "tie").split()
    own_bids = [int(bid) + 1 for bid in field(known, f"P{seen.seat} action sequence:").split()]
    return _text(
        f"Current point card: {field(seen.text, 'Current point card:')}",
        f"Remaining point cards: {_listed(remaining)}",
        *(f"Seat {seat}'s hand: {_listed(hand.split())}" for seat, hand in re.findall(r"P(\d) hand:(.*)", seen.text)),
        f"Earlier point cards: {_listed(turned[: len(winners)])}",
        f"Seats that won them: {_listed(winners)}",
        f"Your bids for them: {_listed(own_bids)}" if own_bids else "",
        f"Points, by seat: {field(known, 'Points:')}",
    )


def _hearts(seen: _SeatState) -> View:
    """The library's table of points stays at zero until the end."""
    text, has_table, _ = seen.text.partition("\n\nPoints:")
    if seen.state.is_terminal() or not has_table:
        return {}
    plays = [(seat, seen.label(card)) for seat, card in seen.moves()[12 * ("Passed Cards" in text) :]]
    values, points = {"QS": 13, "JD": -10 * seen.setting("jd_bonus")}, [0] * 4
    for start in range(0, len(plays) - 3, 4):
        trick = plays[start : start + 4]
        led = trick[0][1][1]
        _, winner = max(("23456789TJQKA".index(card[0]), seat) for seat, card in trick if card[1] == led)
        points[winner] += sum(values.get(card, card[1] == "H") for _, card in trick)
    return _text(text, f"Points taken, by seat: {_listed(points)}")


def _kriegspiel(seen: _SeatState) -> View:
    """A run of illegal tries must not push out what was announced since the seat last moved."""
    said = seen.state.information_state_string(seen.seat).splitlines()[2:]
    heard = [line + event.public for line, event in zip(said, seen.events, strict=True)]
    moved = [place for place, line in enumerate(heard) if not line.startswith("?") and "Illegal" not in line]
    start = min(moved[-1] if moved else 0, max(0, len(heard) - openspiel_text.ANNOUNCEMENTS_SHOWN))
    return _text(*seen.text.split("\n")[:9], *heard[start:])


def _phantom_go(seen: _SeatState) -> View:
    return _text(seen.text.partition("\nPrevious move")[0], *latest(seen.events, seen.seat, at_least=4))


def _repeated_leduc(seen: _SeatState) -> View:
    known = seen.state.information_state_string(seen.seat)
    heading = f"Hand {int(re.findall(r'[0-9]+', known)[0]) + 1} of {seen.setting('num_hands')}"
    if "[Private" in known:
        hand = openspiel_text.leduc(known, seen.state, seen.seat)
        return {**hand, **_text(heading, hand["text"])}
    # Between hands the library shows every card. One that was never dealt has a negative number.
    public, *private = (
        [openspiel_text.poker_rank(int(card) // 2, seen.state)] if int(card) >= 0 else []
        for card in field(known.partition("Cards (")[2], "):").split()
    )
    text = _text(
        f"{heading} is over.",
        f"Cards, by seat: {_listed(itertools.chain(*private))}",
        f"Chips by seat: {field(known.partition('Money (')[2], '):')}",
        *(f"Round {number}: {moves}" for number, moves in re.findall(r"Round (\d) sequence: (.+)", known)),
    )
    return {"hand": private[seen.seat], "public": public, **text}


def _skat(seen: _SeatState) -> View:
    return _text(seen.text, *latest(seen.events, seen.seat, at_least=_SKAT_MOVES))


def _tiny_hanabi(seen: _SeatState) -> View:
    return _text(seen.text, *_tiny_hanabi_rewards(str(seen.state.get_game())))


@lru_cache(maxsize=4)
def _tiny_hanabi_rewards(game: str) -> list[str]:
    """They are played out, since a wrapper may change them."""
    opening = pyspiel.load_game(game).new_initial_state()
    lines = ["The reward of both seats after p1a0, p1a1 and p1a2:"]
    for first, second, action in itertools.product(range(2), range(2), range(3)):
        state = opening.child(first).child(second).child(action)
        rewards = (f"{state.child(reply).returns()[0] + 0.0:g}" for reply in range(3))
        lines.append(f"p0:d{first} p1:d{second} p0a{action}: {_listed(rewards)}")
    return lines


def _universal_poker(seen: _SeatState) -> View:
    """The library's pot counts the highest bet once for each seat that is still in, whether or not it has called."""
    spent = field(seen.state.observation_string(seen.seat), "PlayerContribution:").rstrip("]").split()
    pot = f"Pot: {sum(map(int, spent))}\nChips put in, by seat: {_listed(spent)}"
    return _text(re.sub(r"Pot: \d+", pot, seen.text))


_REVISED: dict[str, Callable[[_SeatState], View]] = {
    "battleship": _battleship,
    "colored_trails": _colored_trails,
    "crazy_eights": _crazy_eights,
    "cribbage": _cribbage,
    "dou_dizhu": _dou_dizhu,
    "euchre": _euchre,
    "gin_rummy": _with_latest,
    "go_fish": _go_fish,
    "goofspiel": _goofspiel,
    "hanabi": _with_latest,
    "hearts": _hearts,
    "kriegspiel": _kriegspiel,
    "phantom_go": _phantom_go,
    "rbc": _blind_chess,
    "repeated_leduc_poker": _repeated_leduc,
    "skat": _skat,
    "tiny_hanabi": _tiny_hanabi,
    "universal_poker": _universal_poker,
}
