"""What one check found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Line:
    check: str
    status: Literal["ok", "warn", "fail"]
    found: str
    advice: str | None = None
