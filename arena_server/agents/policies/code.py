"""One version of a policy, as any process needs it in order to run it."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

Kind = Literal["javascript", "python", "url"]

MOVE_SECONDS = 10.0
LOAD_SECONDS = 120.0


@dataclass(frozen=True)
class PolicyCode:
    name: str
    kind: Kind
    source: str = field(repr=False)  # For a URL, the address.
    version: int | None = None  # A file that a command was given has none.
    move_seconds: float = MOVE_SECONDS
    # The rest is for Python. `files` has the path and the SHA-256 of each file that it loads from its own folder.
    path: str = ""
    python: str = ""
    load_seconds: float = LOAD_SECONDS
    files: tuple[tuple[str, str], ...] = ()
    log: str | None = None  # Where what it prints goes, in place of standard error.

    @cached_property
    def code_hash(self) -> str:
        """With no files, it is the source's own."""
        return hashlib.sha256("\n".join([self.source, *(digest for _, digest in self.files)]).encode()).hexdigest()

    @property
    def label(self) -> str:
        return self.name if self.version is None else f"{self.name}@{self.version}"

    def described(self) -> dict[str, Any]:
        return {"name": self.name, "version": self.version, "code_hash": self.code_hash}


def player_id_of(name: str, code_hash: str) -> str:
    return f"policy:{name}@{code_hash[:12]}"
