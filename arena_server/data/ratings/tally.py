"""Which matches count towards a ladder, and who played them."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from arena_server.agents.fallback_causes import causes_by_seat
from arena_server.data.ratings.scoring import Result, stored_result, why_no_result
from arena_server.data.store.matches import ResultRecord
from arena_server.data.store.results import Finished

_PSEUDONYM_CHARS = 8


@dataclass
class Board:
    results: Counter[Result] = field(default_factory=Counter)
    # By player: the matches that their outages left unrated, and those among them in which the reply was too slow.
    outages: Counter[str] = field(default_factory=Counter)
    slow_replies: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Player:
    """Only the label comes from the player. It decides nothing else, so it cannot impersonate another row."""

    player_id: str
    kind: str  # human, agent, model, policy or bot
    name: str
    label: str | None = None


@dataclass
class Tally:
    main: Board = field(default_factory=Board)
    shared_table: Board = field(default_factory=Board)  # Someone could have read another seat's secrets.
    unrated: Counter[str] = field(default_factory=Counter)
    _latest_seat: dict[str, ResultRecord] = field(default_factory=dict)

    def add(self, match: Finished, *, validated: bool, unreviewed: Collection[str] = ()) -> None:
        seats = match.seats
        # The operator can put another model behind the same seat name, and that is another player.
        players = [f"{seat.player_id} {seat.model or ''}" for seat in seats]
        result = stored_result(match, players)
        is_hidden = any(seat.player_id in unreviewed for seat in seats)
        reason = "unreviewed" if is_hidden else _why_unrated(seats, result, validated=validated)
        if reason:
            self.unrated[reason] += 1
        if reason not in (None, "fallback"):
            return
        for player, seat in zip(players, seats, strict=True):
            if seat.label or player not in self._latest_seat:
                self._latest_seat[player] = seat
        board = self.shared_table if any(seat.shared_table and seat.has_secrets for seat in seats) else self.main
        if reason:
            causes = causes_by_seat(match.fallbacks)
            board.outages.update({players[seat] for seat in causes})
            board.slow_replies.update({players[seat] for seat, cause in causes.items() if cause == "slow_reply"})
        else:
            board.results[tuple(sorted(result))] += 1

    def player(self, key: str) -> Player:
        seat = self._latest_seat[key]
        player_id = str(seat.player_id)
        if seat.model:
            return Player(player_id, "model", seat.model)
        if seat.interface == "policy":
            return Player(player_id, "policy", _plain(seat.label or player_id))
        if seat.player_type == "bot":
            return Player(player_id, "bot", player_id.removeprefix("bot:"))
        pseudonym = player_id[1 : 1 + _PSEUDONYM_CHARS]
        if seat.player_type == "human":
            return Player(player_id, "human", pseudonym)
        return Player(player_id, "agent", pseudonym, _plain(seat.label or "") or None)


def _why_unrated(seats: list[ResultRecord], result: Result, *, validated: bool) -> str | None:
    reason = why_no_result(result)
    if reason == "no_result":
        return reason
    if not validated:
        return "unvalidated"
    if seats[0].seed_chosen:
        return "seed_chosen"
    if any(seat.player_id is None for seat in seats):
        return "empty_seat"
    return reason


def _plain(label: str) -> str:
    """One line, without the control and direction marks that could rearrange the text around it."""
    visible = (letter for letter in " ".join(label.split()) if not unicodedata.category(letter).startswith("C"))
    return "".join(visible).strip()
