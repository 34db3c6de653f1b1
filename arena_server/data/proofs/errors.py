"""The error for a proof that fails verification."""

from typing import Literal

from arena_server.errors import ArenaError

Reason = Literal["malformed", "unsigned", "unknown_key", "bad_signature", "inconsistent", "wrong_subject"]


class ProofRefusedError(ArenaError):
    """A finding (exit status 1), unlike a file or a trust set that could not be read (2)."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__("checks_failed", message, reason=reason)
        self.reason = reason
