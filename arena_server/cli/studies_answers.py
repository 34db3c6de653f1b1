"""A survey's answers as CSV, for a spreadsheet."""

import csv
import io
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arena_server.errors import ArenaError, os_errors_as
from arena_server.server.studies.reports import ANSWER_COLUMNS


def write_answers(rows: Sequence[Mapping[str, Any]], file: Path | None, *, force: bool) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, ANSWER_COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({**row, "answer": _as_text(row["answer"])} for row in rows)
    content = text.getvalue().encode("utf-8-sig")  # Without the mark, Excel does not read it as UTF-8.
    if file is None or file == Path("-"):
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        return
    if file.suffix.lower() != ".csv":
        raise ArenaError("invalid_arguments", f"{file} is no name for these answers. Use NAME.csv, or --json alone.")
    if file.exists() and not force:
        raise ArenaError("invalid_arguments", f"{file} exists. Choose another name, or pass --force to replace it.")
    with os_errors_as("unavailable", f"Cannot write {file}"):
        file.write_bytes(content)
    print(f"Wrote {len(rows):,} answers to {file}.", file=sys.stderr)


def _as_text(answer: str | int | None) -> str | int | None:
    """A spreadsheet would run "=1+1", and make a date of "3-5", whether or not they are in quotes."""
    return f"'{answer}" if isinstance(answer, str) and not answer[0].isalpha() else answer
