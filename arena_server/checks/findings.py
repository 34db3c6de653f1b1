"""What the checks find, and its form in the report."""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from arena_server.checks.formatting import size_of
from arena_server.checks.playouts import Point

Status = Literal["pass", "warn", "fail", "skip"]

TITLES = {
    "V0": "Loads and speaks JSON",
    "V1": "Replays exactly",
    "V2": "Takes all chance from random",
    "V3": "Legal actions are sound",
    "V4": "Ends, with proper rewards",
    "V5": "Keeps its secrets",
    "V6": "The board can be played",
    "V7": "The board follows the observation",
    "V8": "Each seat sees what it should",
}
_GRAVITY: list[Status] = ["fail", "skip", "warn", "pass"]
_ACTIONS_BYTES = 2500


@dataclass(frozen=True)
class Finding:
    """With a `function`, `text` is the rest of a sentence that starts with its name."""

    check: str
    status: Status
    text: str
    repair: str | None = None
    function: str | None = None
    line: int | None = None
    point: Point | None = None
    views: dict[str, Any] | None = None
    # Where no error gave a line, the function's first line that holds this text is named. Of several, the first found.
    clue: str | tuple[str, ...] | None = None


def check_entry(check: str, findings: list[Finding], source: str) -> dict[str, Any]:
    """The most severe finding is the check's result. Further warnings are added to a warning."""
    own = [finding for finding in findings if finding.check == check]
    first, *others = sorted(own, key=lambda finding: _GRAVITY.index(finding.status))
    line = first.line or _locate(source, first)
    sentences = [_subject(first, line) + first.text.rstrip(".") + "."]
    point, actions = first.point, None
    if point:
        actions = point.playout.moves[: point.turn]
        if point.playout.natural and size_of(actions) > _ACTIONS_BYTES:
            actions = []
            sentences.append(f"A trace of the seed with no actions gets there at turn {point.turn}.")
    for other in others:
        if other.status == first.status == "warn":
            sentences.append(f"Also, {_subject(other, other.line)}{other.text}.")
    return {
        "id": check,
        "title": TITLES[check],
        "status": first.status,
        "message": " ".join([*sentences, first.repair] if first.repair else sentences),
        "function": first.function,
        "line": line,
        "repair": first.repair,
        "seed": point.playout.seed if point else None,
        "actions": actions,
        "players": point.playout.players if point else None,
        "draws": point.playout.draws() if point else None,
        "views": first.views,
    }


def _subject(finding: Finding, line: int | None) -> str:
    return f"{finding.function}{f' (line {line})' if line else ''} " if finding.function else ""


def _locate(source: str, finding: Finding) -> int | None:
    if not finding.function:
        return None
    definition = re.compile(rf"\b(?:function\s+|(?:const|let|var)\s+){re.escape(finding.function)}\b")
    lines = source.split("\n")
    starts = [number for number, line in enumerate(lines) if definition.search(line)]
    if not starts:
        return None
    start = min(starts, key=lambda number: len(lines[number]) - len(lines[number].lstrip()))
    body = [
        lines[start],
        *takewhile(lambda line: not re.match(r"function |const |let |var ", line), lines[start + 1 :]),
    ]
    for clue in (finding.clue,) if isinstance(finding.clue, str) else finding.clue or ():
        for offset, line in enumerate(body):
            if clue and re.search(rf"(?<!\w){re.escape(clue)}(?!\w)", line):
                return start + offset + 1
    return start + 1
