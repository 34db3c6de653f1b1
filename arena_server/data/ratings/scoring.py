"""What a match counts as for each seat. Ladders, tournaments and plots share these rules, and no row is changed."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from arena_dataset import COMPLETE_ENDINGS
from arena_server.agents.fallback_causes import Cause, causes_by_seat
from arena_server.data.ratings.bradley_terry import Seats
from arena_server.data.store.results import Finished
from arena_server.engine.meta import Utility
from arena_server.engine.utility import fits


class Played(NamedTuple):
    player: str
    total_reward: float
    forfeited: bool  # It resigned or ran out of time.
    failed: bool  # The server moved for it, through its own fault.
    had_outage: bool
    played_out: bool


Result = tuple[Played, ...]


def result_of(
    players: Sequence[str],
    returns: Sequence[float],
    end_reason: str,
    causes: Mapping[int, Cause],
    forfeits: Collection[int] = (),
) -> Result:
    played_out = end_reason in COMPLETE_ENDINGS
    failed = {seat for seat, cause in causes.items() if cause == "failure"}
    return tuple(
        Played(player, total, seat in forfeits, seat in failed, seat in causes and seat not in failed, played_out)
        for seat, (player, total) in enumerate(zip(players, returns, strict=True))
    )


def stored_result(match: Finished, players: Sequence[str]) -> Result:
    forfeits = [seat.seat for seat in match.seats if seat.forfeited]
    returns = [seat.total_reward for seat in match.seats]
    return result_of(players, returns, match.end_reason, causes_by_seat(match.fallbacks), forfeits)


def why_no_result(result: Result) -> str | None:
    """A seat's own failure is its loss, whatever else happened in the match."""
    if any(seat.failed for seat in result):
        return None
    if not any(seat.played_out or seat.forfeited for seat in result):
        return "no_result"
    return "fallback" if any(seat.had_outage for seat in result) else None


def is_contest(utility: Utility | None, results: Collection[Result]) -> bool:
    """Where the game's utility is not known, only a match that was played out can show that its seats are rivals."""
    if utility is None:
        finals = ([seat.total_reward for seat in result] for result in results if result[0].played_out)
        return not all(fits("cooperative", returns) for returns in finals)
    is_solo = {len(result) for result in results} == {1}
    return utility != "cooperative" and not is_solo


def scores(result: Result) -> Seats:
    """A seat that fails or forfeits loses to the others, whatever the returns. A forfeit comes after any failure."""
    if not any(seat.failed or seat.forfeited for seat in result):
        return tuple((seat.player, seat.total_reward) for seat in result)

    def score(seat: Played) -> float:
        if seat.failed or seat.forfeited:
            return -2.0 if seat.failed else -1.0
        return float(sum(other.total_reward < seat.total_reward for other in result)) if seat.played_out else 0.0

    return tuple((seat.player, score(seat)) for seat in result)


def lowest_return(results: Iterable[Result]) -> float:
    return min((seat.total_reward for result in results for seat in result), default=0.0)


def counted_returns(results: Iterable[Result], lowest: float, *, contest: bool) -> dict[str, float]:
    """Each player's mean over their seats in these matches. Whoever fails or forfeits gets `lowest`."""
    values: dict[str, list[float]] = {}
    for result in results:
        is_disturbed = any(seat.had_outage for seat in result)
        for seat in result:
            # Partners share one result. If only the leaver paid, the other would keep just the good deals.
            if seat.failed or seat.forfeited or not (contest or seat.played_out or is_disturbed):
                values.setdefault(seat.player, []).append(lowest)
            elif seat.played_out and not is_disturbed:
                values.setdefault(seat.player, []).append(seat.total_reward)
    # Divided first, since the sum of two returns can overflow.
    return {player: sum(value / len(own) for value in own) for player, own in values.items()}
