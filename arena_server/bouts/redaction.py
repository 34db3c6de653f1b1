"""Redacts the operator's keys from what is kept. A server can repeat one, and receipts get shared."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any
from urllib.parse import quote, quote_plus

_REDACTED = "[hidden]"
_SHORTEST_SECRET = 8  # Redacting a value such as "1" would only garble the wire.
_LONGEST_FAULT = 8192


def redact(value: Any, secrets: Sequence[str]) -> Any:
    """For what came from outside, whose keys may hold a secret too."""
    forms = _forms(tuple(secrets))
    return _walk(value, forms, (), in_keys=True) if forms else value


def redact_values(value: Any, secrets: Sequence[str], own_words: Collection[str]) -> Any:
    """For a format of ours, which must stay readable whatever a variable holds."""
    forms = _forms(tuple(secrets))
    return _walk(value, forms, own_words, in_keys=False) if forms else value


def _walk(value: Any, forms: Sequence[str], kept: Collection[str], *, in_keys: bool) -> Any:
    if isinstance(value, dict):
        return {
            _redacted(key, forms) if in_keys else key: _walk(item, forms, kept, in_keys=in_keys)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_walk(item, forms, kept, in_keys=in_keys) for item in value]
    if isinstance(value, str):
        return value if value in kept else _redacted(value, forms)
    return _REDACTED if isinstance(value, int) and str(value) in forms else value


def _redacted(text: str, forms: Sequence[str]) -> str:
    if len(text) < _SHORTEST_SECRET:
        return text
    for form in forms:
        text = text.replace(form, _REDACTED)
    if "…" in text and len(text) <= _LONGEST_FAULT:  # A message about a fault may have cut a secret's end off.
        for form in (form for form in forms if form[:_SHORTEST_SECRET] in text):
            *cut, last = text.split("…")
            text = "…".join([*(_without_start(part, form) for part in cut), last])
    return text


def _without_start(text: str, form: str) -> str:
    at = max(0, len(text) - len(form))
    while (at := text.find(form[:_SHORTEST_SECRET], at)) >= 0:
        if form.startswith(text[at:]):
            return text[:at] + _REDACTED
        at += 1
    return text


@cache
def _forms(secrets: tuple[str, ...]) -> tuple[str, ...]:
    """The longest first, so that a part does not break up the whole."""
    pieces = {piece for secret in secrets for piece in (secret, *map(str.strip, secret.splitlines()))}
    forms = {form for piece in pieces if len(piece) >= _SHORTEST_SECRET for form in _spellings(piece)}
    return tuple(sorted((one for one in forms if len(one) >= _SHORTEST_SECRET), key=lambda one: (-len(one), one)))


def _spellings(text: str) -> Iterator[str]:
    yield from (text, " ".join(text.split()))  # The second is how `clip` leaves it.
    for ascii_only in (True, False):
        escaped = json.dumps(text, ensure_ascii=ascii_only)[1:-1]
        for once in (escaped, escaped.replace("/", "\\/")):
            yield from (once, json.dumps(once, ensure_ascii=ascii_only)[1:-1])
    for encode in (quote, quote_plus):
        for safe in ("", "/", "!*'()"):
            escaped = encode(text, safe, errors="surrogateescape")
            yield from (escaped, re.sub("%..", lambda found: found[0].lower(), escaped))
