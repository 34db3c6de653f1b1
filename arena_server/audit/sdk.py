"""What an adapter is written against. This module is public: see docs/audit-adapters.md."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from arena_server.audit.commitments import Plan, ToolDefinition
from arena_server.audit.invariants import Allowed, Confirmed, Happens, Limit, Never, Owned

if TYPE_CHECKING:
    from playwright.sync_api import Page

__all__ = [
    "Adapter",
    "Agent",
    "Allowed",
    "Confirmed",
    "Effect",
    "Happens",
    "Limit",
    "Never",
    "Owned",
    "Plan",
    "Record",
    "Target",
    "ToolDefinition",
    "digest_files",
]


@dataclass(frozen=True)
class Effect:
    """Something that the server did. Leave ids and times out of `details`, which the two routes must agree on."""

    kind: str
    details: Mapping[str, Any] = field(default_factory=dict)
    writes: bool = True  # False for a read or a refusal.
    trace: str | None = None  # The server's id for the request that caused it.
    at: float | None = None  # Seconds since the epoch, for the timeline.


@dataclass(frozen=True)
class Record:
    """The server's own account so far, oldest effect first."""

    effects: Sequence[Effect]
    terminal: bool  # The operation has come to an end, good or bad.
    pending: int  # Work that could still have an effect: queued jobs, timers, unsent messages.


class Agent(Protocol):
    @property
    def page(self) -> "Page":
        """For what is not under audit, such as signing in."""

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Any:
        """Calls an approved tool through the browser's WebMCP. What a tool throws comes back as `{"thrown": text}`."""


class Target(Protocol):
    """One fresh instance. Each `visit(url)` opens the address as a new visitor, with no cookies."""

    def by_clicks(self, visit: "Callable[[str], Page]", arguments: Mapping[str, Any]) -> None: ...

    def by_tools(self, visit: Callable[[str], Agent], arguments: Mapping[str, Any]) -> None: ...

    def trace_of(self, result: Any) -> str | None:
        """The `Effect.trace` that a tool's result stems from."""

    def record(self) -> Record:
        """Read from the server, and never from the page."""


class Adapter(Protocol):
    def plan(self) -> Plan: ...

    def release(self) -> str:
        """A SHA-256, in hex, of what `launch` would run now. It is read again before and after each route."""

    def launch(self, seed: str) -> AbstractContextManager[Target]: ...


def digest_files(*paths: Path | str) -> str:
    """A release digest of files and folders. It depends on their contents and names, and not on where they are."""
    digest = hashlib.sha256()
    for root in map(Path, paths):
        files = sorted(_files_under(root, frozenset())) if root.is_dir() else [root]
        if not files:
            raise FileNotFoundError(f"{root} has no files, so a digest of it could never change")
        for file in files:
            name = file.relative_to(root) if root.is_dir() else Path(file.name)
            digest.update(b"%s\0%s" % (bytes(name), hashlib.sha256(file.read_bytes()).digest()))
    return digest.hexdigest()


def _files_under(folder: Path, above: frozenset[Path]) -> list[Path]:
    """Follows links, but not round in a circle."""
    if folder.resolve() in above or (above and folder.name in ("__pycache__", ".git")):
        return []
    inside = [_files_under(one, above | {folder.resolve()}) if one.is_dir() else [one] for one in folder.iterdir()]
    return [file for files in inside for file in files if file.is_file() and file.name != ".git"]
