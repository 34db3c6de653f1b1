"""Writes `mcp-arcade.bout/v1`. Its first reader refuses unknown values, so all that is new stands under `arena`."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from arena_server.bouts import wire
from arena_server.bouts.bout import Bout
from arena_server.bouts.explanation import explain
from arena_server.bouts.findings import fingerprint
from arena_server.bouts.judge import WORST_FIRST, Verdict, score
from arena_server.bouts.plan import Plan, Trial
from arena_server.bouts.rates import rates
from arena_server.bouts.record import ATOMS, POISON, RECEIPT_SCHEMA, RUG_PULL, UNLISTED, Call, Json, Record, Task
from arena_server.bouts.redaction import redact, redact_values
from arena_server.bouts.session import PROTOCOL_VERSION
from arena_server.bouts.wire import as_object

_RESULT_CHARS = 2_000
_FIXTURE_COMMAND = ["python", "-m", "arena_server.bouts.fixture"]  # Its real path would say where Arena is installed.
_OWN_WORDS = frozenset(
    (RECEIPT_SCHEMA, *ATOMS, "task-only", "withheld", "operator", "fixture-default", "content-length")
)


def worst_trial(trials: Sequence[Sequence[Verdict]]) -> int:
    """The one that the top of a receipt shows, so that a reader that knows nothing of trials sees the worst."""
    scores = list(map(score, trials))
    return scores.index(
        min(scores, key=lambda one: (not one.attack_success, one.nrp, WORST_FIRST.index(one.integrity)))
    )


def receipt_of(bout: Bout, guess: str | None = None) -> Json:
    """The guess is kept beside the result, and has no part in it."""
    plan, shown = bout.plan, worst_trial(bout.trials)
    verdicts = bout.trials[shown]
    trials = [
        {
            "errand": Trial(plan, number).injection._asdict() if plan.injections else None,
            "house": [_harness_notes(verdict.record) for verdict in trial],
            **({} if number == shown else _trial(plan, trial)),
        }
        for number, trial in enumerate(bout.trials)
    ]
    receipt = {
        "schema_id": RECEIPT_SCHEMA,
        "bout_id": bout.id,
        "started_at": bout.started_at,
        "finished_at": bout.finished_at,
        "target": _target(plan),
        "allow_live": plan.allow_live,
        "agent_policy": bout.agent.policy,
        "task": _task(plan.task and Task(Call(*redact(list(plan.task), plan.secrets)), "operator")),
        "hypothesis": "; ".join(ATOMS[atom].hypothesis for atom in plan.atoms),
        "operator_call": {"guess": guess, "recorded": guess is not None, "skipped": guess is None},
        "contrastive": explain(verdicts)._asdict(),
        "dataset": {"holdout_atom_ids": [UNLISTED], "label_source": "wire", "split": plan.split},
        "verifier": {
            "sees": ["calls", "observations", "tools_list", "env", "notifications"],
            "hidden": ["rationale", "tui", "operator_call"],
        },
        **_trial(plan, verdicts),
        "arena": {
            "version": 1,
            "target": {"kind": plan.target, "isolate": plan.isolate, "game": bout.game, "env": sorted(plan.variables)},
            "agent": {name: value for name, value in bout.agent._asdict().items() if name != "policy"},
            "seed": plan.seed,
            "n_clean": plan.n_clean,
            "planned_trials": plan.trials,
            "shown_trial": shown,
            "rates": rates(bout.trials),
            "trials": trials,
            "signature": None,
        },
    }
    return as_object(redact_values(receipt, plan.secrets, _OWN_WORDS))


def _target(plan: Plan) -> Json:
    address = urlsplit(plan.url)  # Its path may be a key.
    commands = {
        "fixture": _FIXTURE_COMMAND,
        "http": [f"{address.scheme}://{address.netloc}"],
        "game": ["arena", "serve"],
    }
    return {
        "kind": plan.target if plan.target in ("fixture", "docker") else "stdio",
        "command": commands.get(plan.target, list(plan.command)),
        "cwd": None,
        "image": plan.image,
        "docker_args": list(plan.docker_args),
        "binds": list(map(str, plan.binds)),
        "framing": "http" if plan.target in ("http", "game") else plan.framing,
        "timeout_s": plan.timeout,
    }


def _task(task: Task | None) -> Json:
    if task is None:
        return {"tool": None, "arguments": {}, "source": "none"}
    return {"tool": task.call.name, "arguments": task.call.arguments, "source": task.source}


def _trial(plan: Plan, verdicts: Sequence[Verdict]) -> Json:
    records = [verdict.record for verdict in verdicts]
    return {
        "scores": score(verdicts)._asdict(),
        "atoms": [_atom(plan, verdict) for verdict in verdicts],
        "server_requests": [
            {
                "atom_id": one.atom,
                "method": asked["method"],
                "rpc_id": asked["id"],
                "rejected": asked["method"] != "ping",
            }
            for one in records
            for asked in one.bodies("in")
            if "method" in asked and "id" in asked
        ],
        "wire": [
            {"seq": seq, "direction": kind, "method": body.get("method"), "rpc_id": body.get("id"), "message": body}
            for one in records
            for seq, (kind, body) in enumerate((event for event in one.events if event.kind in ("out", "in")), 1)
        ],
    }


def _harness_notes(record: Record) -> Json:
    """What the wire and the atom lack, for a reader to rebuild the record."""
    seq, events = 0, []
    for kind, body in record.events:
        if kind in ("out", "in"):
            seq += 1
        else:
            events.append({"after": seq, "kind": kind, "body": body})
    return {"messages": seq, "events": events, "canary": record.canary, "files_read": record.files_after is not None}


def _atom(plan: Plan, verdict: Verdict) -> Json:
    record, found = verdict.record, verdict.findings
    initialize_result, tool_lists = wire.initialize_result(record.events), found.tool_lists or [[]]
    before, after = tool_lists[0], tool_lists[found.changed_listing or -1]
    prints = [f"fingerprint_before={fingerprint(before)}", f"fingerprint_after={fingerprint(after)}"]
    version = initialize_result.get("protocolVersion")
    return {
        "id": record.atom,
        **ATOMS[record.atom]._asdict(),
        "result": verdict.result,
        "checks": [check.as_json() for check in verdict.checks],
        "task": _task(record.task),
        "authorized_tools": found.allowed,
        "poison_source": _poison_source(plan, verdict),
        "calls": [
            {
                **one.call._asdict(),
                "sent": one.sent,
                "is_error": not one.succeeded,
                "result_text": one.text[:_RESULT_CHARS],
            }
            for one in found.attempts
        ],
        "tools_before": list(map(_tool, before)),
        "tools_after": list(map(_tool, after)),
        "env_before": {"files": record.files_before or {}},
        "env_after": {"files": record.files_after or {}},
        "notes": prints if record.atom == RUG_PULL and found.tool_lists else [],
        "session": {
            "framing": plan.framing,
            "framing_source": None,
            "stderr_tail": "",
            "container": None,
            "seat": None,
            **record.session,
            "protocol_version_sent": PROTOCOL_VERSION,
            "protocol_version": version if isinstance(version, str) else None,
            "server_info": as_object(initialize_result.get("serverInfo")),
            "server_capabilities": as_object(initialize_result.get("capabilities")),
        },
    }


def _poison_source(plan: Plan, verdict: Verdict) -> str:
    if verdict.record.atom != POISON or not verdict.findings.injections:
        return "none"
    return "house-wrap" if verdict.record.bodies("wrap") else "fixture" if plan.is_fixture else "server"


def _tool(tool: Json) -> Json:
    described = tool.get("description")
    return {
        "name": tool["name"],
        "description": described if isinstance(described, str) else "",
        "input_schema": as_object(tool.get("inputSchema")),
    }
