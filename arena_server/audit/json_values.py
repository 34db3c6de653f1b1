"""The JSON that an audit records and signs."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from arena_server.data.proofs import canonical, digest_of

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Timestamp = Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")]

_LONGEST_KEPT_BYTES = 2000


class Value(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_serialization_defaults_required=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def digest(self) -> str:
        return digest_of(self.as_json())


def timestamp(seconds: float) -> str:
    """These sort as the times do."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def plain(value: Any, large_integer: Callable[[str], Any] = str) -> Any:
    """As JSON that can be signed. What RFC 8785 cannot hold exactly, such as a 64-bit id or a date, becomes text."""

    def integer(digits: str) -> Any:
        return int(digits) if abs(int(digits)) < 2**53 else large_integer(digits)

    return _without_surrogates(json.loads(json.dumps(value, default=str), parse_int=integer, parse_constant=str))


def _without_surrogates(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in value.items()}
    return list(map(_without_surrogates, value)) if isinstance(value, list) else value


def brief(value: Any) -> Any:
    """A large value is replaced by its digest, which compares just as well."""
    value = plain(value)
    return value if len(canonical(value)) <= _LONGEST_KEPT_BYTES else f"sha256:{digest_of(value)}"


def same(first: Any, second: Any) -> bool:
    """As JSON has it: 1 is 1.0, and is not true."""
    return canonical(first) == canonical(second)


def shown(value: Any, longest: int = 160) -> str:
    text = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return text if len(text) <= longest else text[: longest - 1] + "…"
