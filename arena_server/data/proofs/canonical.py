"""Canonical JSON (RFC 8785), so that any language finds the same digest."""

import hashlib
from typing import Any

import rfc8785

from arena_server.errors import ArenaError


def canonical(value: Any) -> bytes:
    try:
        return rfc8785.dumps(value)
    except (rfc8785.CanonicalizationError, UnicodeError, RecursionError) as error:
        problem = f"This value has no canonical JSON form: {error}."
        raise ArenaError("invalid_arguments", f"{problem} Use plain JSON, with integers below 2**53.") from None


def digest_of(value: Any) -> str:
    """The SHA-256 of the canonical form, in hex."""
    return hashlib.sha256(canonical(value)).hexdigest()
