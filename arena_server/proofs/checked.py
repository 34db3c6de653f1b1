"""What the checker of one kind of proof is given, and what it hands back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Opened:
    """A statement whose signature holds."""

    statement: dict[str, Any]
    path: Path  # The proof's file, beside which its subjects may be.
    game: str | None = None  # `--game`: a source to compare with the proof's.
    database_url: str = ""


@dataclass(frozen=True)
class Checked:
    summary: str  # A sentence for a person.
    verdict: str | None = None  # As recomputed. `--require` compares it.
    details: dict[str, Any] = field(default_factory=dict)  # Joins the output of `--json`.
