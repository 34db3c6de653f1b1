"""Stored reports of the checks."""

from typing import Any

import orjson

_CUT_SHORT = "An earlier release cut its sample short, so this result does not count. Run the checks again."


def was_cut_short(report: dict[str, Any]) -> bool:
    return bool(report.get("coverage", {}).get("cut_short"))


def read_report(stored: str) -> dict[str, Any]:
    """Release 0.1.0 could pass a sample that a busy machine had cut short. Its passes read as unfinished checks."""
    report: dict[str, Any] = orjson.loads(stored)
    if was_cut_short(report) and report["ok"]:
        unfinished = [check | {"status": "skip", "message": _CUT_SHORT, "repair": None} for check in report["checks"]]
        return report | {"ok": False, "checks": unfinished}
    return report
