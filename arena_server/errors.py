"""The one kind of error that reaches a caller."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

ErrorCode = Literal[
    "invalid_arguments",
    "illegal_action",
    "not_your_turn",
    "stale_revision",
    "match_over",
    "not_found",
    "forbidden",
    "game_error",
    "checks_failed",
    "too_large",
    "rate_limited",
    "unavailable",
    # The ways in which an audit's approval fails closed.
    "approval_used",
    "approval_expired",
    "other_browser",
    "arguments_changed",
    "release_changed",
]


class ArenaError(Exception):
    """A refusal whose message says what to do next. `details` join the reply beside `error`."""

    def __init__(self, code: ErrorCode, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    def reply(self) -> dict[str, Any]:
        return {**self.details, "ok": False, "error": {"code": self.code, "message": self.message}}


@contextmanager
def os_errors_as(code: ErrorCode, problem: str, advice: str = "") -> Iterator[None]:
    """Refuses with `problem`, such as "Cannot read x", and the system's reason."""
    try:
        yield
    except OSError as error:
        raise ArenaError(code, f"{problem}: {error.strerror or error}. {advice}".rstrip()) from None


def how_to_install(*extras: str) -> str:
    """It names the libraries. This package is not on PyPI, and installing a checkout again would detach it."""
    from importlib.metadata import requires

    listed = (one.partition("; ") for one in requires("arena-server") or ())
    wanted = [f'"{name}"' for name, _, marker in listed if marker in [f"extra == '{extra}'" for extra in extras]]
    return f"In its environment (.venv after `make run`), run: pip install {' '.join(wanted)}"


def missing_extra(what: str, extra: str) -> ArenaError:
    return ArenaError("unavailable", f"{what} needs ArenaMCP's `{extra}` extra. {how_to_install(extra)}")
