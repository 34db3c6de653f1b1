"""The report's `utility`, and V4's warnings of a declared one that play contradicts and of unusable `meta`."""

from collections.abc import Iterator, Sequence

from arena_server.checks.findings import Finding
from arena_server.checks.formatting import quote
from arena_server.checks.playouts import Playout, Point
from arena_server.engine import utility
from arena_server.engine.meta import LATER_KEYS, Meta, Utility

_REPAIR = 'Correct the rewards, or set meta.utility to "zero_sum", "cooperative" or "general", whichever holds.'


def _finished(playouts: Sequence[Playout]) -> Iterator[tuple[Playout, list[list[float]]]]:
    for playout in playouts:
        if playout.players > 1 and playout.positions and playout.positions[-1].terminal:
            yield playout, [position.rewards for position in playout.positions]


def utility_of(meta: Meta, playouts: Sequence[Playout]) -> Utility | None:
    return meta.utility or utility.measure(steps for _, steps in _finished(playouts))


def check_utility(meta: Meta, playouts: Sequence[Playout]) -> Iterator[Finding]:
    for key, written in meta.ignored.items():
        outcome = "measured instead" if key == "utility" else "ignored"
        text = f"meta.{key} is {quote(written)}, which is not known, so it was {outcome}"
        yield Finding("V4", "warn", text, _REPAIR if key == "utility" else f"Set meta.{key} to {LATER_KEYS[key]}.")
    if meta.utility is None:
        return
    for playout, steps in _finished(playouts):
        if not utility.fits(meta.utility, returns := utility.returns_of(steps)):
            text = f"ended a match with the returns {quote(returns)}, though meta.utility is {quote(meta.utility)}"
            yield Finding("V4", "warn", text, _REPAIR, "step", point=Point(playout, len(playout.moves)))
            return
