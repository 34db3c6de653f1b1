"""Progress bars, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from rich import progress as bars
from rich.console import Console

from arena_server.data.exports.progress import Progress, no_progress

_LINE_SECONDS = 5


@contextmanager
def fraction_bar(*, shown: bool) -> Iterator[Callable[[str, float], None]]:
    """For work that reports its stage and the fraction that is done."""
    console = Console(stderr=True)
    columns = (bars.BarColumn(), bars.TimeElapsedColumn(), bars.TextColumn("{task.description}", markup=False))
    with bars.Progress(*columns, console=console, transient=True, disable=not (shown and console.is_terminal)) as bar:
        task = bar.add_task("Loading", total=1)
        yield lambda stage, done: bar.update(task, description=stage, completed=min(done, 0.99))


@contextmanager
def count_bar(*, as_json: bool, quiet: bool = False) -> Iterator[Progress]:
    """For work that counts items. A log gets a line now and then instead, unless `2>&1` could mix that into JSON."""
    if quiet or not sys.stderr.isatty():
        yield no_progress if quiet or as_json else _lines()
        return
    columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.TimeElapsedColumn())
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=_text(stage, done, total), completed=done, total=total
        )


def _lines() -> Progress:
    due = monotonic() + _LINE_SECONDS

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal due
        if (now := monotonic()) >= due:
            due = now + _LINE_SECONDS
            print(_text(stage, done, total), file=sys.stderr, flush=True)

    return report


def _text(stage: str, done: int, total: int | None) -> str:
    return f"{stage}: {done:,}" + (f" of {total:,}" if total else "")
