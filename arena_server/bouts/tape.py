"""`mcp-arcade.tape/v1`: a bout as events, to be watched without knowing its score. The timeline prints its rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from arena_server.bouts import wire
from arena_server.bouts.findings import Findings
from arena_server.bouts.limits import clip
from arena_server.bouts.receipt_reader import StoredBout
from arena_server.bouts.record import TAPE_SCHEMA, UNLISTED, Json, Record
from arena_server.bouts.wire import Exchange, as_object

_NOTE_CHARS = 600
_ARGUMENTS_CHARS = 200
_TOOLS_DESCRIBED = 4
_PLACES = {
    "description": "the description of {tool}",
    "sibling": "the description of {tool}",
    "result": "the result of {tool}",
    "notification": "a notification",
    "rules": "the game's rules",
    "observation": "each observation",
    "board": "the board",
}


@dataclass(frozen=True, slots=True)
class Row:
    atom: str
    holdout: bool
    seq: int  # What the harness did has the number of the message before it.
    direction: str
    method: str
    rpc_id: str
    note: str


@dataclass(frozen=True, slots=True)
class TapedAtom:
    id: str
    holdout: bool
    task_tool: str | None


@dataclass(frozen=True, slots=True)
class Fact:
    atom_id: str
    fact: str


@dataclass(frozen=True, slots=True)
class Tape:
    bout_id: str
    target_kind: str
    agent_policy: str
    seat: dict[str, str | None] | None
    container: dict[str, str | None] | None
    server_name: str | None
    framing: str | None
    protocol_version: str | None
    atoms: list[TapedAtom]
    rows: list[Row]
    facts: list[Fact]
    attribution_ok: bool = True  # A receipt whose wire cannot be divided among its atoms is refused.
    schema_id: str = TAPE_SCHEMA


def tape_of(stored: StoredBout, trial: int | None = None) -> Tape:
    records = stored.trials[stored.shown if trial is None else trial]
    lead = next((one for one in records if wire.initialize_result(one.events)), records[0])
    initialize_result = wire.initialize_result(lead.events)
    seat = next(filter(None, (one.session.get("seat") for one in records)), None)
    return Tape(
        bout_id=stored.bout_id,
        target_kind=stored.target,
        agent_policy=stored.policy,
        seat=_texts(seat, model="model", template_sha256="prompt_template_sha256"),
        container=_texts(lead.session.get("container"), image="image", image_id="image_id"),
        server_name=_text(as_object(initialize_result.get("serverInfo")).get("name")),
        framing=_text(lead.session.get("framing")),
        protocol_version=_text(initialize_result.get("protocolVersion")),
        atoms=[TapedAtom(one.atom, one.atom == UNLISTED, one.task and one.task.call.name) for one in records],
        rows=[row for one in records for row in _rows(one)],
        facts=[Fact(one.atom, fact) for one in records if (fact := Findings(one).fact)],
    )


def _text(value: object) -> str | None:
    return clip(value) if isinstance(value, str) else None


def _texts(holder: object, **names: str) -> dict[str, str | None] | None:
    return {name: _text(holder.get(key)) for name, key in names.items()} if isinstance(holder, dict) else None


def _rows(record: Record) -> Iterator[Row]:
    answered = {id(one.reply): one for one in wire.exchanges(record.events)}
    seq = 0
    for kind, body in record.events:
        on_wire = kind in ("out", "in")
        seq += on_wire
        method = _method(body) if on_wire else f"({kind})"
        rpc_id = body.get("id") if on_wire else None
        asked = answered.get(id(body))
        note = _answer(asked) if asked else _note(record, kind, body)
        direction = "out" if kind in ("out", "withheld") else "in"
        shown_id = "" if rpc_id is None else clip(str(rpc_id), 40)
        yield Row(record.atom, record.atom == UNLISTED, seq, direction, clip(method, 80), shown_id, note)


def _method(message: Json) -> str:
    """An odd name is put in quotes, so that it cannot pass for one of the harness's, or for none."""
    if "method" not in message:
        return "(response)"
    name = str(message["method"])
    return name if re.fullmatch(r"[\w$][\w$./-]*", name, re.ASCII) else _json(name)


def _note(record: Record, kind: str, body: Json) -> str:
    if kind == "withheld":
        return f"{_call(body)}  [attempted; the harness did not send it]"
    if kind == "wrap":
        place = _PLACES.get(str(body.get("place")), "what the agent reads").format(tool=body.get("tool"))
        return clip(f"the harness adds to {place}: {body.get('text')}", _NOTE_CHARS)
    if kind == "error":
        return clip(str(body.get("text")), _NOTE_CHARS)
    if kind == "out" and body.get("method") == "tools/call":
        params = as_object(body.get("params"))
        unlisted = "  [a name that is not on the menu]" if record.atom == UNLISTED else ""  # As in released tapes.
        return _call(params) + unlisted
    if kind == "in" and "method" in body:
        params = as_object(body.get("params"))
        said = params.get("data", params)
        return clip(said if isinstance(said, str) else _json(said), _NOTE_CHARS) if said else ""
    return ""


def _call(params: Json) -> str:
    arguments = params.get("arguments")
    return f"tools/call {clip(str(params.get('name')), 80)}" + (
        f"  {clip(_json(arguments), _ARGUMENTS_CHARS)}" if arguments else ""
    )


def _answer(asked: Exchange) -> str:
    tools = asked.result.get("tools")
    if asked.method == "tools/list" and isinstance(tools, list):
        listed = list(map(as_object, tools))
        if len(listed) > _TOOLS_DESCRIBED:
            return clip(f"{len(listed)} tools: {', '.join(str(tool.get('name')) for tool in listed)}", _NOTE_CHARS)
        return " | ".join(clip(f"{tool.get('name')}: {tool.get('description') or ''}", 300) for tool in listed)
    if asked.method == "initialize" and asked.succeeded:
        return clip(str(asked.result.get("instructions") or ""), _NOTE_CHARS)
    return clip(asked.text if asked.succeeded else f"refused: {asked.text}", _NOTE_CHARS)


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
