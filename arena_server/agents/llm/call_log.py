"""The operator's file of whole prompts and replies, with one line of JSON for each request."""

import fcntl
import os
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import orjson

from arena_server.agents.llm.config import Model
from arena_server.agents.llm.faults import ModelError
from arena_server.agents.llm.providers.dialect import Json
from arena_server.agents.llm.reply import redacted
from arena_server.agents.llm.retry import report
from arena_server.agents.llm.usage import Call

_DEEPEST_REQUEST = 255  # No deeper one can be written as JSON.


def write_line(path: Path, model: Model, call: Call, asked: Json, body: bytes | None) -> None:
    """A log that cannot be written is reported, and does not cost the model its move."""
    line = {
        "time": datetime.now(UTC),
        "name": model.name,
        **asdict(call),
        "request": redacted(asked, model.redact, _DEEPEST_REQUEST),
        "response": None if body is None else model.redact(body.decode(errors="replace")),
    }
    try:
        _append(path, orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
    except OSError as error:
        call.id = None
        report(model, ModelError(f"its log cannot be written ({error.strerror})", f"Check {path}. Play goes on."))


def _append(path: Path, line: bytes) -> None:
    # Only the owner may read it, since a prompt holds its seat's secrets while the match is still on.
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            file.write(line)
            file.flush()
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # Closing would not unlock it for a child that was forked meanwhile.
