"""Completion codes: 60 unguessable bits that survive being typed by hand."""

import re
import secrets

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's, which has no letter that looks like a digit.
_LOOKALIKES = str.maketrans("OIL", "011")
_LENGTH, _GROUP = 12, 4


def new_code() -> str:
    return as_issued("".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH)))


def as_issued(typed: str) -> str:
    """Forgives case, spaces, punctuation and lookalike letters."""
    plain = re.sub(r"[^A-Z0-9]", "", typed.upper()).translate(_LOOKALIKES)
    return "-".join(plain[start : start + _GROUP] for start in range(0, len(plain), _GROUP))
