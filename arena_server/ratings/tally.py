"""Which matches count towards a ladder, and who played them."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from arena_server.store.matches import ResultRecord
from arena_server.store.results import Finished

PLAYED_OUT = ("terminal", "max_steps")
_PSEUDONYM_CHARS = 8
# The strongest sign comes first. Zeros all round could be a draw, or a team that failed.
_MEANS_RIVALS = {"unequal": True, "equal": False, "forfeit": True, "zeros": False, "solo": False}


class Played(NamedTuple):
    player: str
    total_reward: float
    forfeited: bool


Results = Counter[tuple[Played, ...]]


@dataclass(frozen=True)
class Player:
    """Only the label is the player's own word. Nothing else is taken from it, so it cannot pass for another row."""

    player_id: str
    kind: str  # human, agent, model or bot
    name: str
    label: str | None = None


@dataclass
class Tally:
    main: Results = field(default_factory=Counter)
    shared_table: Results = field(default_factory=Counter)  # Someone could have read another seat's secrets.
    unrated: Counter[str] = field(default_factory=Counter)
    _latest_seat: dict[str, ResultRecord] = field(default_factory=dict)
    _signs: set[str] = field(default_factory=set)

    @property
    def is_contest(self) -> bool:
        """A game does not say whether its seats are rivals, so the strongest sign in its matches decides."""
        return next((rivals for sign, rivals in _MEANS_RIVALS.items() if sign in self._signs), True)

    def add(self, match: Finished) -> None:
        seats = match.seats
        if seats[0].validated and (sign := _sign(match)):
            self._signs.add(sign)
        if reason := _why_unrated(match):
            self.unrated[reason] += 1
            return
        played = []
        for seat in seats:
            # The operator can put another model behind the same seat name, and that is another player.
            player = f"{seat.player_id} {seat.model or ''}"
            played.append(Played(player, seat.total_reward, seat.forfeited))
            if seat.label or player not in self._latest_seat:
                self._latest_seat[player] = seat
        apart = any(seat.shared_table and seat.has_secrets for seat in seats)
        (self.shared_table if apart else self.main)[tuple(sorted(played))] += 1

    def player(self, key: str) -> Player:
        seat = self._latest_seat[key]
        player_id = str(seat.player_id)
        if seat.model:
            return Player(player_id, "model", seat.model)
        if seat.player_type == "bot":
            return Player(player_id, "bot", player_id.removeprefix("bot:"))
        pseudonym = player_id[1 : 1 + _PSEUDONYM_CHARS]
        if seat.player_type == "human":
            return Player(player_id, "human", pseudonym)
        return Player(player_id, "agent", pseudonym, _plain(seat.label or "") or None)


def _sign(match: Finished) -> str | None:
    if len(match.seats) == 1:
        return "solo"
    if match.end_reason not in PLAYED_OUT:
        return "forfeit" if any(seat.forfeited for seat in match.seats) else None
    returns = {seat.total_reward for seat in match.seats}
    return "unequal" if len(returns) > 1 else "zeros" if returns == {0} else "equal"


def _why_unrated(match: Finished) -> str | None:
    seats = match.seats
    if match.end_reason not in PLAYED_OUT and not any(seat.forfeited for seat in seats):
        return "no_result"
    if not seats[0].validated:
        return "unvalidated"
    if seats[0].seed_chosen:
        return "seed_chosen"
    if any(seat.player_id is None for seat in seats):
        return "empty_seat"
    return "fallback" if any(seat.fallbacks for seat in seats) else None


def _plain(label: str) -> str:
    """One line, without the control and direction marks that could rearrange the text around it."""
    visible = (letter for letter in " ".join(label.split()) if not unicodedata.category(letter).startswith("C"))
    return "".join(visible).strip()
