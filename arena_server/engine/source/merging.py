"""Line-by-line differences between sources, and merging two edits of one. It can be slow, so it runs as a job."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

_CONTEXT_LINES = 3
# Above this many lines, common ones such as `}` do not start a match, which would take quadratic time.
_EXACT_LINES = 2000

Row = tuple[int | None, int | None, str]  # A line's number before, its number after, and its text.
Diff = list[list[Row]]  # Sections of nearby changes.


class _Change(NamedTuple):
    """Replaces the base's lines from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]
    is_mine: bool


def diff(old: str, new: str) -> Diff:
    return _diff(old.split("\n"), new.split("\n"))


def merge(base: str, mine: str, theirs: str) -> list[dict[str, Any]]:
    """The edits that bring their changes into my text, in order. Each puts `lines` from my `start` up to `end`.

    Where both changed the same lines, `overlap` has what each did, and someone must choose.
    """
    original, my_lines, their_lines = (text.split("\n") for text in (base, mine, theirs))
    changes = [*_changes(original, my_lines, is_mine=True), *_changes(original, their_lines, is_mine=False)]
    edits = []
    my_shift = their_shift = 0
    for group in _grouped(changes):
        start, end = group[0].start, max(change.end for change in group)
        my_start, their_start = start + my_shift, start + their_shift
        my_shift += sum(len(one.lines) - (one.end - one.start) for one in group if one.is_mine)
        their_shift += sum(len(one.lines) - (one.end - one.start) for one in group if not one.is_mine)
        was, my_part = original[start:end], my_lines[my_start : end + my_shift]
        their_part = their_lines[their_start : end + their_shift]
        if their_part in (was, my_part):
            continue
        overlap = None
        if my_part != was:
            overlap = {
                "mine": _diff(was, my_part, start, my_start),
                "theirs": _diff(was, their_part, start, their_start),
            }
        edits.append({"start": my_start, "end": end + my_shift, "lines": their_part, "overlap": overlap})
    return edits


def _matcher(old: list[str], new: list[str]) -> "SequenceMatcher[str]":
    return SequenceMatcher(None, old, new, autojunk=len(new) > _EXACT_LINES)


def _diff(old: list[str], new: list[str], old_before: int = 0, new_before: int = 0) -> Diff:
    sections: Diff = []
    for group in _matcher(old, new).get_grouped_opcodes(_CONTEXT_LINES):
        rows: list[Row] = []
        sections.append(rows)
        for kind, old_start, old_end, new_start, new_end in group:
            olds, news = range(old_start, old_end), range(new_start, new_end)
            if kind == "equal":
                rows += [(old_before + i + 1, new_before + j + 1, old[i]) for i, j in zip(olds, news, strict=True)]
            else:
                rows += [(old_before + i + 1, None, old[i]) for i in olds]
                rows += [(None, new_before + j + 1, new[j]) for j in news]
    return sections


def _changes(old: list[str], new: list[str], *, is_mine: bool) -> Iterator[_Change]:
    for kind, start, end, new_start, new_end in _matcher(old, new).get_opcodes():
        if kind != "equal":
            yield _Change(start, end, new[new_start:new_end], is_mine)


def _grouped(changes: list[_Change]) -> list[list[_Change]]:
    groups: list[list[_Change]] = []
    for change in sorted(changes):
        if groups and any(_collide(earlier, change) for earlier in reversed(groups[-1])):
            groups[-1].append(change)
        else:
            groups.append([change])
    return groups


def _collide(first: _Change, second: _Change) -> bool:
    if first.end != second.start:
        return first.end > second.start
    # Changes to neighbouring lines merge, unless their order is unknown or a line that both added would appear twice.
    return first.start == second.end or any(line.strip() for line in {*first.lines} & {*second.lines})
