"""What an analysis can be asked for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    blunder: float | None = None  # The least regret of one. Without it, the game's returns set the scale.
    only_search: bool = False
    simulations: int = 32  # For each choice of a decision that is searched.
    sample: int = 100  # How many of each player's decisions are searched.
