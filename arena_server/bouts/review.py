"""Judges a receipt again from its wire, and holds that against what the receipt says."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from arena_server.bouts.bounds import clip
from arena_server.bouts.contrast import contrast
from arena_server.bouts.evidence import Evidence, evidence_of
from arena_server.bouts.judge import Verdict, judge, score
from arena_server.bouts.rates import rates
from arena_server.bouts.record import Json
from arena_server.bouts.wire import as_object


@dataclass(frozen=True)
class Review:
    evidence: Evidence
    trials: list[list[Verdict]]
    differences: list[str]
    corrected: Json  # The receipt, with what the wire shows in place of each claim that differs.


def review(receipt: Json) -> Review:
    evidence = evidence_of(receipt)
    trials = [list(map(judge, records)) for records in evidence.trials]
    corrected = orjson.loads(orjson.dumps(receipt))
    differences: list[str] = []
    for number, verdicts in enumerate(trials):
        if number == evidence.shown:
            differences += _correct_trial(corrected, verdicts, "")
        else:
            differences += _correct_trial(corrected["arena"]["trials"][number], verdicts, f"trial {number}: ")
    if ours := corrected.get("arena"):
        differences += _correct(ours, "rates", rates(trials), "rates")
    if differences:
        corrected["contrastive"] = contrast(trials[evidence.shown])._asdict()
    return Review(evidence, trials, differences, corrected)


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
