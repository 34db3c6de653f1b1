"""The operator's decisions on the games that wait. Revisions never change, so a number names exact code."""

import difflib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.resolver import stored_edition
from arena_server.data.store import Store
from arena_server.data.store.reading import open_existing
from arena_server.errors import ArenaError
from arena_server.server.authoring.publishing import require_passed

_REASON_CHARS = 2000


def pinned_name(edition: Edition) -> str:
    return f"{edition.id}@{edition.number}"


class Review:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._environments = store.environments

    def waiting(self) -> list[dict[str, Any]]:
        editions = (stored_edition(self._store, f"{game}@{number}") for game, number in self._environments.waiting())
        return list(map(_summary, editions))

    def find(self, name: str) -> Edition:
        """`name` is an id, with or without `@` and a revision."""
        environment_id, pinned, number = name.partition("@")
        environment = self._environments.get(environment_id)
        if environment is None or environment.waiting_revision is None:
            raise ArenaError(
                "not_found", f'"{environment_id}" does not wait for review. `arena gallery` lists what does.'
            )
        if pinned and number != str(environment.waiting_revision):
            problem = f"What waits now is revision {environment.waiting_revision}, and not {number}. Nothing changed."
            raise ArenaError("stale_revision", f"{problem} Read it with `arena gallery show {environment_id}`.")
        return stored_edition(self._store, f"{environment_id}@{environment.waiting_revision}")

    def describe(self, edition: Edition) -> dict[str, Any]:
        return {
            **_summary(edition),
            "rules": edition.meta.rules if edition.meta else "",
            "report": edition.report,
            "source": edition.revision.source,
            "diff": self._changes(edition),
        }

    def accept(self, edition: Edition) -> None:
        if edition.report:
            require_passed(edition.report)  # An earlier release may have let it through on a sample that was cut short.
        if not self._environments.accept(edition.id, edition.number, time.time()):
            raise _no_longer_waits(edition)

    def refuse(self, edition: Edition, reason: str) -> None:
        reason = reason.encode(errors="replace").decode().strip()  # A command line can hold bytes that are not text.
        if not 0 < len(reason) <= _REASON_CHARS:
            raise ArenaError("invalid_arguments", f"Give its owner a reason, in 1 to {_REASON_CHARS:,} characters.")
        if not self._environments.refuse(edition.id, edition.number, reason):
            raise _no_longer_waits(edition)

    def _changes(self, edition: Edition) -> str | None:
        public = self._environments.revision(edition.id, edition.environment.public_revision or 0)
        if public is None:
            return None
        # Not splitlines, which would swallow the odd line breaks that a reviewer most needs to see.
        old, new = public.source.split("\n"), edition.revision.source.split("\n")
        names = f"{edition.id}@{public.revision}", pinned_name(edition)
        return "\n".join(difflib.unified_diff(old, new, *names, lineterm=""))


def _summary(edition: Edition) -> dict[str, Any]:
    report = edition.report or {}
    return {
        "environment": edition.id,
        "revision": edition.number,
        "name": edition.revision.name,
        "code_hash": edition.revision.code_hash,
        "written_at": edition.revision.created_at,
        "public_revision": edition.environment.public_revision,
        "warnings": sum(check["status"] == "warn" for check in report.get("checks", ())),
        "hints": len(report.get("hints", ())),
    }


def _no_longer_waits(edition: Edition) -> ArenaError:
    problem = f"{pinned_name(edition)} was replaced, taken back or answered meanwhile. Nothing changed."
    return ArenaError("stale_revision", f"{problem} `arena gallery` lists what waits now.")


@contextmanager
def open_review(database_url: str, *, to_decide: bool = False) -> Iterator[Review]:
    with open_existing(database_url, to_write=to_decide) as store:
        yield Review(store)
