"""The one kind of error that reaches a caller."""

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


def missing_extra(what: str, extra: str) -> ArenaError:
    """The package is not on PyPI, so the advice names the checkout and not the package."""
    return ArenaError(
        "unavailable", f'{what} needs the `{extra}` extra. In the checkout, run: pip install ".[{extra}]"'
    )
