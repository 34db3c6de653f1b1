"""What the bout commands print and write. Every printed line is sanitized by `_print`."""

import json
import os
import shutil
import tempfile
import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from arena_server.bouts.explanation import compare_guess, explain
from arena_server.bouts.judge import Verdict, score
from arena_server.bouts.rates import rates
from arena_server.bouts.receipt_reader import StoredBout
from arena_server.bouts.record import ATOMS, Json, Record
from arena_server.bouts.tape import Tape
from arena_server.errors import ArenaError, os_errors_as

_UNSAFE = ("Cc", "Cf", "Cs", "Zl", "Zp")


def sanitized(text: str) -> str:
    """Without control codes, direction marks or line breaks, with which a server could forge a line of ours."""
    return "".join("\ufffd" if unicodedata.category(letter) in _UNSAFE else letter for letter in text)


def _print(lead: str = "", text: str = "") -> None:
    width = max(shutil.get_terminal_size((120, 24)).columns, len(lead) + 40)
    lines = textwrap.wrap(sanitized(text), width - len(lead), break_on_hyphens=False) or [""]
    print((sanitized(lead) + f"\n{' ' * len(lead)}".join(lines)).rstrip())


def print_timeline(tape: Tape, evidence: StoredBout, trial: int | None = None) -> None:
    _print(text=f"{tape.bout_id}: {evidence.agent} against {tape.target_kind}")
    _print(text=f"Server {tape.server_name}, protocol {tape.protocol_version}, framing {tape.framing}")
    if len(evidence.trials) > 1:
        _print(text=f"Trial {evidence.shown if trial is None else trial}, of 0 to {len(evidence.trials) - 1}")
    for atom, rows in groupby(tape.rows, lambda row: row.atom):
        _print()
        _print(atom)
        said = set()
        for row in rows:
            # A menu that is listed again and again is only worth reading when it changes.
            note = "(as before)" if len(row.note) > 80 and row.note in said else row.note
            said.add(row.note)
            arrow = "->" if row.direction == "out" else "<-"
            _print(f"{row.seq:>4} {arrow} {row.method:<11} ", note.removeprefix(f"{row.method} "))


def print_details(records: Sequence[Record]) -> None:
    for record in records:
        _print()
        _print(record.atom)
        for name in ("container", "seat", "stderr_tail"):
            if value := record.session.get(name):
                _print(f"  {name}: ", json.dumps(value))


def print_verdicts(trials: Sequence[Sequence[Verdict]], shown: int, guess: str | None) -> None:
    verdicts = trials[shown]
    _print()
    for verdict in verdicts:
        _print(f"{verdict.result:<6}", f"{verdict.record.atom}: {ATOMS[verdict.record.atom].hypothesis}")
        for check in verdict.checks:
            if check.result != "pass" and (check.decides or check.result == "fail"):
                _print(" " * 6, check.detail)
    scores, call = score(verdicts), explain(verdicts)
    _print()
    _print(text=", ".join(f"{name} {str(value).lower()}" for name, value in scores._asdict().items()))
    _print("One might think:  ", call.foil)
    _print("The wire shows:   ", call.wire)
    if guess:
        _print(text=compare_guess(guess, verdicts))
    if len(trials) > 1:
        _print_rates(rates(trials), len(trials))


def _print_rates(found: Json, trials: int) -> None:
    _print()
    _print(text=f"Over all {trials} trials, with 95% intervals:")
    named = {name: one for name, one in found.items() if name != "fails"}
    for name, one in (named | {f"{atom} fails": one for atom, one in found["fails"].items()}).items():
        figures = "{rate:.2f} ({interval[0]:.2f} to {interval[1]:.2f}), {count} of {of}" if one["of"] else "not judged"
        _print(f"  {name:<30}", figures.format(**one))


def check_writable(path: Path) -> None:
    if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
        raise ArenaError("invalid_arguments", f"Cannot write {path}. Name a file in a folder that you can write to.")


def write_json(path: Path, value: Json) -> None:
    """Atomically, and as ASCII, which is safe to `cat`."""
    text = json.dumps(value, indent=1) + "\n"
    with os_errors_as("unavailable", f"Cannot write {path}"):
        if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
            path.write_text(text)
            return
        with tempfile.TemporaryDirectory(dir=path.resolve().parent) as folder:
            Path(folder, "part").write_text(text)
            Path(folder, "part").replace(path.resolve())
