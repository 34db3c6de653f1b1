"""Collects every page of a trace for `arena trace`, and prints it."""

import json
from typing import Any

from arena_server.checks.trace import foreign_trace, trace
from arena_server.cli.common import printable
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.move_validation import check_draws
from arena_server.engine.sandbox.worker import Worker


def whole_trace(spec: GameSpec, seed: str, actions: list[Any], players: int | None, draws: Any) -> dict[str, Any]:
    check_draws(draws, foreign=bool(spec.foreign))
    if spec.foreign:
        return foreign_trace(spec.source, seed, actions, players, whole=True)
    with Worker() as worker:
        return trace(worker, spec.source, seed, actions, players, draws=draws, whole=True)


def print_trace(found: dict[str, Any]) -> None:
    lines = [f"seed {found['seed']}"]
    for step in found["steps"]:
        move = "init" if step["turn"] == 0 else f"{_compact(step['action'])}, rewards {_compact(step['rewards'])}"
        lines += ["", f"turn {step['turn']}: {move}", *_logged(step)]
        lines += [f"  reveal  {_told(reveal)}" for reveal in step["reveals"]]
        lines.append(f"  state   {_compact(step['state'])}")
        for seat, view in enumerate(step["views"]):
            options = f"  can play {_compact(view['legal_actions'])}" if view["legal_actions"] else ""
            options += f" with the inputs {_compact(view['inputs'])}" if view.get("inputs") else ""
            lines.append(f"  seat {seat}  {_compact(view['observation'])}{options}")
    fault = found["fault"]
    lines += ["", *([*_logged(fault), f"fault: {fault['message']}"] if fault else [f"end: {found['end']}"])]
    print(printable("\n".join(lines)))


def _told(reveal: dict[str, Any]) -> str:
    seats = reveal["to"]
    who = f"seat{'s' * (len(seats) > 1)} {', '.join(map(str, seats))}" if seats else "nobody"
    return f"line {reveal['line'] or '?'} tells {'everyone' if seats is None else who} {_compact(reveal['value'])}"


def _logged(step: dict[str, Any]) -> list[str]:
    return [f"  log     {line}" for line in step["log"] or []]


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
