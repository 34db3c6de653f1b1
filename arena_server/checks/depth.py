"""How much each depth samples."""

from dataclasses import dataclass
from typing import Literal

DepthName = Literal["quick", "full"]


@dataclass(frozen=True)
class Depth:
    # Budgets count work, not seconds, so that one source always gives one report. A unit is about one small call.
    work: int
    seconds: float
    # A small game is taken as exhausted after this many playouts in a row that meet no new state.
    patience: int


DEPTHS: dict[DepthName, Depth] = {
    "quick": Depth(work=32_000, seconds=15, patience=300),
    "full": Depth(work=260_000, seconds=45, patience=3000),
}
