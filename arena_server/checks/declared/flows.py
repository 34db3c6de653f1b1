"""What the perturb and twin tests have measured at one seat count."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from arena_server.checks.declared.visibility import Visibility
from arena_server.checks.field_values import FieldValues
from arena_server.checks.paths import Path, dotted
from arena_server.checks.playouts import Point
from arena_server.engine.view import View

REFUSALS_ENOUGH = 20


@dataclass(frozen=True)
class Leak:
    """Two views of one seat that differ, though only its secrets `values` do."""

    # "read": the view is computed from the secret. "told": a visible field always gives it away.
    kind: Literal["read", "told"]
    seat: int
    path: Path
    values: tuple[Any, Any]
    views: tuple[View, View]
    point: Point
    # For "told": the visible fields that changed with it, whether they only traded values with it, and the tries.
    carriers: tuple[Path, ...] = ()
    by_elimination: bool = False
    tries: int = 0
    # Only the values that enter the field in mid-game are told.
    arriving: bool = False


@dataclass(frozen=True)
class SecretCopy:
    """The step to `point` copied a secret that is still in play into the public `carriers`."""

    seat: int
    path: Path
    carriers: tuple[Path, ...]
    point: Point
    # What that step put into the field, as against all that it held.
    arriving: bool


@dataclass
class Cell:
    tries: int = 0
    seen: bool = False
    # What play sometimes gives it away through, in words.
    reveals: dict[str, None] = field(default_factory=dict)
    leak: Leak | None = None
    never_seen: bool = False


@dataclass
class Flows:
    fields: FieldValues
    visibility: Visibility
    cells: defaultdict[tuple[Path, int], Cell] = field(default_factory=lambda: defaultdict(Cell))
    # By row, the perturbations on which the game threw or looped.
    refusals: Counter[Path] = field(default_factory=Counter)
    perturbations: int = 0
    twins: int = 0
    # The tests ran far enough for "no leak found" to mean something.
    decided: bool = True
    copies: list[SecretCopy] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.row_of = self.fields.grouping(self.visibility.singles_out)
        self.seeing = cache(self._seeing)
        self.rows: dict[Path, list[Path]] = {}
        for path in self.fields.paths:
            self.rows.setdefault(self.row_of(path), []).append(path)

    def cell(self, path: Path, seat: int) -> Cell:
        return self.cells[self.row_of(path), seat]

    def _seeing(self, path: Path) -> frozenset[int]:
        """The seats that may see the field or some part of it."""
        if self.fields.is_always_leaf(path):
            return self.visibility.access(path).seats
        return self.visibility.seeing_any_of(path)

    def hidden_from(self, path: Path) -> frozenset[int]:
        return self.visibility.everyone - self.seeing(path)

    @property
    def secrets(self) -> list[Path]:
        """The fields that vary in play and that some seat may not see."""
        return [path for path in self.fields.paths if self.fields.varies(path) and self.hidden_from(path)]

    @property
    def unperturbed(self) -> list[Path]:
        """The secret rows that the game never let the perturb test change."""
        return [
            row
            for row, paths in self.rows.items()
            if self.refusals[row] >= REFUSALS_ENOUGH
            and any(not self.cells[row, seat].tries for seat in self.hidden_from(paths[0]))
        ]

    @property
    def leaks(self) -> list[Leak]:
        """The plainest first."""
        found = [cell.leak for cell in self.cells.values() if cell.leak]
        return sorted(found, key=lambda leak: (leak.kind != "read", leak.by_elimination, leak.point.turn, leak.seat))

    def add_leak(self, leak: Leak) -> None:
        cell = self.cell(leak.path, leak.seat)
        cell.seen |= leak.kind == "read"
        if cell.leak is None or (leak.kind, leak.point.turn) < (cell.leak.kind, cell.leak.point.turn):
            cell.leak = leak

    def add_twin_leak(self, leak: Leak) -> None:
        """A twin often changes several secrets, so it names the leaking one less surely than a perturbation does."""
        if not any(
            cell.leak and cell.leak.kind == "read" for (_, seat), cell in self.cells.items() if seat == leak.seat
        ):
            self.add_leak(leak)

    def add_reveal(self, path: Path, seat: int, carriers: Iterable[str]) -> None:
        self.cell(path, seat).reveals.update(dict.fromkeys(carriers))

    def name(self, path: Path) -> str:
        return f"`{dotted(self.row_of(path))}`"
