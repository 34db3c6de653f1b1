"""Judges a receipt again from its wire, and compares that with what the receipt says."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from arena_server.bouts.explanation import explain
from arena_server.bouts.judge import Verdict, judge, score
from arena_server.bouts.limits import clip
from arena_server.bouts.rates import rates
from arena_server.bouts.receipt_reader import StoredBout, stored_bout_of
from arena_server.bouts.record import Json
from arena_server.bouts.wire import as_object


@dataclass(frozen=True)
class Rejudged:
    stored: StoredBout
    trials: list[list[Verdict]]
    differences: list[str]
    corrected: Json  # The receipt, with what the wire shows in place of each claim that differs.


def rejudge(receipt: Json) -> Rejudged:
    stored = stored_bout_of(receipt)
    trials = [list(map(judge, records)) for records in stored.trials]
    corrected = orjson.loads(orjson.dumps(receipt))
    differences: list[str] = []
    for number, verdicts in enumerate(trials):
        if number == stored.shown:
            differences += _correct_trial(corrected, verdicts, "")
        else:
            differences += _correct_trial(corrected["arena"]["trials"][number], verdicts, f"trial {number}: ")
    if ours := corrected.get("arena"):
        differences += _correct(ours, "rates", rates(trials), "rates")
    if differences:
        corrected["contrastive"] = explain(trials[stored.shown])._asdict()
    return Rejudged(stored, trials, differences, corrected)


def _correct_trial(stated: Json, verdicts: list[Verdict], where: str) -> Iterator[str]:
    for atom, verdict in zip(stated["atoms"], verdicts, strict=True):
        for difference in _correct(atom, "result", verdict.result, where + verdict.record.atom):
            atom["checks"] = [check.as_json() for check in verdict.checks]
            yield difference
    stated["scores"] = as_object(stated.get("scores"))
    for name, value in score(verdicts)._asdict().items():
        yield from _correct(stated["scores"], name, value, where + name)


def _correct(holder: Json, key: str, shown: Any, name: str) -> Iterator[str]:
    if (said := holder.get(key)) != shown:
        holder[key] = shown
        said, shown = (clip(orjson.dumps(value).decode(), 80) for value in (said, shown))
        yield f"{name}: the receipt says {said}, and its wire shows {shown}"
