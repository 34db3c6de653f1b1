"""An episode's decisions, each with what its seat knew, and what a judge says of one."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from arena_server.data.episodes.archive import Episode, Row
from arena_server.data.episodes.verify import verified_turns
from arena_server.engine import state
from arena_server.engine.choices import Choice
from arena_server.engine.information_state import InfoState, following

WhyUnjudged = Literal["fallback", "unreached", "not_sampled", "no_world", "game_error", "out_of_time", "no_method"]


class Situation(NamedTuple):
    info_state: InfoState
    state: str  # Secret. It serves only to find OpenSpiel's own name for the information state.


class Verdict(NamedTuple):
    best: Choice
    regret: float = 0.0
    interval: tuple[float, float] | None = None  # Of an estimate.
    value: float | None = None  # The seat's expected return from the whole match, after the choice that it made.


def decisions_of(game: state.Game, episode: Episode) -> Iterator[tuple[Row, Situation]]:
    """Each step row. Raises MismatchError if the episode does not replay as written."""
    seats = range(len(episode["seats"]))
    known: dict[int, InfoState] = {}
    before = ""
    for rows, move, position in verified_turns(game, episode):
        yield from ((row, Situation(known[row["seat"]], before)) for row in rows)
        known = {seat: following(game.meta, known.get(seat), state.Turn(move, position), seat) for seat in seats}
        before = position.state


def is_forced(info_state: InfoState) -> bool:
    return len(info_state.view.legal_actions) == 1 and not info_state.view.inputs
