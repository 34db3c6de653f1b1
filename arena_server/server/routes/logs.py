"""The server's log, as text or JSON. Libraries' lines go the same way, and every line is searched for secrets."""

import logging
import re
import traceback
from datetime import UTC, datetime
from typing import Any, Literal

from pythonjsonlogger.orjson import OrjsonFormatter

Format = Literal["text", "json"]
Level = Literal["info", "warning", "error"]

# Routine events: requests, endings, the start and the stop.
events = logging.getLogger("arena_server.events")
events.setLevel(logging.WARNING)  # `arena serve` turns them on.

# Every key, token, seed and match id that the server makes is a letter and 32 hex digits.
_TOKEN = re.compile(r"[0-9a-f]{32,}")
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REDACTED = "[redacted]"


def log_event(name: str, **fields: Any) -> None:
    """The fields are not searched for secrets, so give only what the server itself chose."""
    events.info(name, extra={"fields": fields})


class _Wording:
    def __init__(self, *, shared: bool, operator_token: str | None) -> None:
        self._shared = shared
        self._operator_token = operator_token

    def message(self, record: logging.LogRecord) -> str:
        return self._safe(record.getMessage().strip())

    def failure(self, record: logging.LogRecord) -> str | None:
        if not record.exc_info or (error := record.exc_info[1]) is None:
            return None
        # An exception's text can quote any value, such as a seat's view.
        lines = _without_text(error, set()) if self._shared else traceback.format_exception(error)
        return self._safe("".join(lines).strip())

    def _safe(self, text: str) -> str:
        if self._operator_token:
            text = text.replace(self._operator_token, _REDACTED)
        return _CONTROL_CODES.sub("\ufffd", _TOKEN.sub(_REDACTED, text.encode(errors="replace").decode()))


def _without_text(error: BaseException, seen: set[int]) -> list[str]:
    seen.add(id(error))
    behind = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__ or error.__context__]
    earlier = [line for one in behind if one and id(one) not in seen for line in _without_text(one, seen)]
    reason = f": {error.strerror}" if isinstance(error, OSError) and error.strerror else ""
    frames = traceback.format_tb(error.__traceback__)
    return [*earlier, "Traceback (most recent call last):\n", *frames, f"{type(error).__name__}{reason}\n"]


class _Text(logging.Formatter):
    def __init__(self, wording: _Wording) -> None:
        super().__init__()
        self._wording = wording

    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={value}" for name, value in getattr(record, "fields", {}).items() if value is not None)
        line = " ".join([self.formatTime(record, "%H:%M:%S"), self._wording.message(record), *fields])
        return f"{line}\n{failure}" if (failure := self._wording.failure(record)) else line


class _Json(OrjsonFormatter):
    def __init__(self, wording: _Wording) -> None:
        super().__init__()
        self._wording = wording

    def add_fields(self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: dict[str, Any]) -> None:
        """Adds only our own fields, since those that a library attaches may hold secrets."""
        log_data.update(
            time=datetime.fromtimestamp(record.created, UTC),
            level=record.levelname.lower(),
            logger=record.name,
            message=self._wording.message(record),
            **getattr(record, "fields", {}),
        )
        if failure := self._wording.failure(record):
            log_data["exception"] = failure


def start_logging(log_format: Format | None, level: Level | None, *, shared: bool, operator_token: str | None) -> None:
    wording = _Wording(shared=shared, operator_token=operator_token)
    as_json = log_format == "json" if log_format else shared
    handler = logging.StreamHandler()
    handler.setFormatter(_Json(wording) if as_json else _Text(wording))
    handler.setLevel((level or "info").upper())
    # Below warnings, libraries log paths, headers and frames.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("arena_server").setLevel(handler.level)
    events.setLevel(handler.level if shared or level else logging.WARNING)
