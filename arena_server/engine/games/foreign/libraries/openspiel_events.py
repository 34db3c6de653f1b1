"""What seats hear of each move, in the games whose observation string loses it before a seat's next turn."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from arena_server.engine.games.foreign import chess_text
from arena_server.engine.games.foreign.libraries.openspiel_text import label_of


class Event(NamedTuple):
    """All seats read `public`, except that `seat` reads `private` if there is one."""

    seat: int
    public: str
    private: str | None = None


class Change(NamedTuple):
    """One move or draw. A draw's seat is negative."""

    before: Any
    seat: int
    label: str
    after: Any


def events_of(game: str, before: Any, action: int, after: Any) -> tuple[Event, ...]:
    seat = before.current_player()
    if seat < 0 and game != "go_fish":
        return ()
    return tuple(ANNOUNCERS[game](Change(before, seat, label_of(before, seat, action), after)))


def latest(events: Sequence[Event], seat: int, at_least: int = 12) -> list[str]:
    """Goes back as far as the seat's own last move, since it may not have looked between its turns."""
    own = next((place for place in reversed(range(len(events))) if events[place].seat == seat), 0)
    shown = events[max(0, min(own, len(events) - at_least)) :]
    lines = [f"Seat {event.seat}: {(event.seat == seat and event.private) or event.public}" for event in shown]
    return ["Latest moves, oldest first:", *lines] if lines else []


def field(text: str, name: str) -> str:
    """The rest of the line after `name`."""
    return text.partition(name)[2].partition("\n")[0].strip()


def _open_move(change: Change) -> list[Event]:
    return [Event(change.seat, change.label)]


def _cribbage(change: Change) -> list[Event]:
    before, after = (state.observation_string(change.seat) for state in (change.before, change.after))
    cards = change.label.removeprefix("Choose ")
    if field(before, "Phase:") == "Card":
        return [Event(change.seat, "laid away to the crib", f"laid away {cards} to the crib")]
    said = f"{cards} (scores {field(after, 'Scores:')})"
    if field(before, "Round:") != field(after, "Round:"):
        # The crib is turned up to be counted, and only the whole state has it.
        crib = field(str(change.before), "Crib:")
        said += f". The hands were counted. The crib was {crib}, with the starter {field(before, 'Starter:')}"
    return [Event(change.seat, said)]


def _gin_rummy(change: Change) -> list[Event]:
    before = change.before.observation_string(change.seat)
    if change.label == "Draw upcard":
        return [Event(change.seat, f"Draw upcard {field(before, 'Upcard:')}")]
    is_discard = field(before, "Phase:") == "Discard" and change.label != "Knock"
    return [Event(change.seat, "Discard " * is_discard + change.label)]


def _go_fish(change: Change) -> list[Event]:
    before, after = (state.observation_string(0) for state in (change.before, change.after))
    (held, books), (holds, books_now) = map(go_fish_counts, (before, after))
    seat, rank, events = int(field(before, "Current Player")), change.label[-1], []
    phase = field(before, "Phase")
    if phase == "Ask":
        asked = int(change.label[0])
        events.append(Event(seat, f"asked seat {asked} for {rank} and got {held[asked] - holds[asked] or 'none'}"))
    elif phase == "Fish" and label_of(change.before, seat, change.before.history()[-1])[-1] == rank:
        events.append(Event(seat, f"drew the {rank} that it asked for"))
    elif phase != "Deal":
        events.append(Event(seat, "drew a card", f"drew {rank}"))
    return events + [
        Event(owner, f"made a book of {rank}") for owner, now in enumerate(books_now) if now > books[owner]
    ]


def go_fish_counts(text: str) -> tuple[list[int], list[int]]:
    """The cards in hand and the books, by seat."""
    rows = re.findall(r"^player \d+ cards (\d+) books (\d+)", text, re.MULTILINE)
    return [int(cards) for cards, _ in rows], [int(books) for _, books in rows]


def _hanabi(change: Change) -> list[Event]:
    seats = change.before.num_players()

    def hand(holder: int) -> list[str]:
        """As the next seat sees it, for which it comes last."""
        seen = change.before.observation_string((holder + 1) % seats)
        return re.findall(r"(\w\w) \|\|", seen.rpartition("-----")[2])

    verb, *words = change.label.strip("()").split()
    if verb != "Reveal":
        return [Event(change.seat, f"{verb} card {words[0]}, which was {hand(change.seat)[int(words[0])]}")]
    _, offset, kind, value = words
    told = (change.seat + int(offset)) % seats
    places = ", ".join(str(place) for place, card in enumerate(hand(told)) if value in card)
    return [Event(change.seat, f"Reveal {kind} {value} to seat {told}, at {places}")]


def _kriegspiel(change: Change) -> list[Event]:
    """Only the checks, which the library's umpire never announces. The whole state is the position's FEN."""
    position = str(change.after)
    checks = [] if position == str(change.before) else chess_text.checks(position)
    return [Event(change.seat, "".join(f" {line} check." for line in checks))]


def _phantom_go(change: Change) -> list[Event]:
    umpire, point = change.after.observation_string(change.seat), change.label.split()[1]
    if point == "PASS":
        return [Event(change.seat, "passed")]
    if "observational" in umpire:
        return [Event(change.seat, "made an illegal try", f"made an illegal try at {point}")]
    captured = re.search(r"(\d+) stones were captured", umpire)
    result = f" and captured {captured[1]}" if captured else ""
    return [Event(change.seat, f"placed a stone{result}", f"placed a stone at {point}{result}")]


def _blind_chess(change: Change) -> list[Event]:
    """The library tells of an illegal try only the seat that moves next, which is the one that must not know."""
    if change.label.startswith("Sense"):
        return [Event(change.seat, "sensed", change.label)]
    *_, captured, _mover, illegal = change.after.observation_string(1 - change.seat).split(" ")
    result = " and captured a piece" * (captured == "c")
    own = f"tried {change.label}, which was illegal" if illegal == "i" else f"played {change.label}{result}"
    return [Event(change.seat, f"took its turn{result}", own)]


def _skat(change: Change) -> list[Event]:
    if "Phase:discarding" in change.before.observation_string(change.seat):
        return [Event(change.seat, "put a card in the skat", f"put {change.label} in the skat")]
    return [Event(change.seat, change.label.removeprefix("unknown/"))]


ANNOUNCERS: dict[str, Callable[[Change], list[Event]]] = {
    "crazy_eights": _open_move,
    "cribbage": _cribbage,
    "dou_dizhu": _open_move,
    "gin_rummy": _gin_rummy,
    "go_fish": _go_fish,
    "hanabi": _hanabi,
    "kriegspiel": _kriegspiel,
    "phantom_go": _phantom_go,
    "rbc": _blind_chess,
    "skat": _skat,
}
