"""Who sees what, as declared and as measured."""

from functools import partial
from typing import Any

from arena_server.checks.declared.flows import Flows
from arena_server.checks.formatting import clip, listing
from arena_server.checks.matrix import build_matrix
from arena_server.checks.paths import Path


def declared_matrix(flows: Flows) -> dict[str, Any]:
    return build_matrix(flows.fields, flows.rows, partial(_cell, flows))


def _cell(flows: Flows, row: Path, paths: list[Path], seat: int) -> dict[str, Any]:
    cell = flows.cells[row, seat]
    hidden = seat in flows.hidden_from(paths[0])
    flag, note = None, None
    if cell.leak:
        flag = "leak"
        note = "The view is computed from it." if cell.leak.kind == "read" else "The seat can always tell it."
    elif cell.never_seen:
        flag, note = "never_seen", "The seat owns it, and never sees it or some part of it."
    elif hidden and flows.visibility.is_deducible(paths[0]):
        flag, note = "deducible", "The author says that it can fairly be worked out."
    elif hidden and cell.reveals:
        flag, note = "reveal", clip(f"Sometimes given away by {listing(list(cell.reveals), 4)}.", 160)
    elif not any(map(flows.fields.varies, paths)):
        note = "It had only one value in play."
    return {
        "declared": "hidden" if hidden else "visible",
        "measured": "seen" if cell.seen or cell.leak else "unseen" if cell.tries else "untested",
        "flag": flag,
        "note": note,
    }
