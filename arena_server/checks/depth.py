"""How much each depth samples."""

from dataclasses import dataclass
from typing import Literal

from arena_server.agents.solving.budget import NODES

DepthName = Literal["quick", "full"]


@dataclass(frozen=True)
class Depth:
    # Budgets count work, so that one source always gives one report. A unit is about one small call.
    work: int
    # Only for a game too slow to finish that work, which then does not pass. The card duel needs a tenth of it.
    cpu_seconds: float
    # A small game is taken as exhausted after this many playouts in a row that meet no new state.
    patience: int
    # For a game with reveals: the work of the search for leaks, and the largest tree that is proved instead.
    pair_work: int
    proof_steps: int


DEPTHS: dict[DepthName, Depth] = {
    "quick": Depth(work=32_000, cpu_seconds=90, patience=300, pair_work=24_000, proof_steps=20_000),
    "full": Depth(work=260_000, cpu_seconds=540, patience=3000, pair_work=300_000, proof_steps=NODES),
}
