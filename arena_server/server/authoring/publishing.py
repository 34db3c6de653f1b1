"""A game is published in steps: its table asks, the person confirms that code, and the operator may review it."""

import time
from typing import Any, Literal

from arena_server.data.callers import Caller
from arena_server.data.catalog.editions import Edition
from arena_server.data.store.environments import EnvironmentStore
from arena_server.errors import ArenaError
from arena_server.server.authoring.drafts import require_owner
from arena_server.wakeups import GALLERY, Wakeups, environment_topic


def obstacles(report: dict[str, Any]) -> list[dict[str, Any]]:
    """The checks that failed or, if none did, those that could not finish."""
    failed = [check for check in report["checks"] if check["status"] == "fail"]
    return failed or [check for check in report["checks"] if check["status"] == "skip"]


def require_passed(report: dict[str, Any]) -> None:
    if not report["ok"]:
        failing = obstacles(report)
        reasons = " ".join(f"{check['id']}: {check['message']}" for check in failing)
        message = f"Publishing is blocked until every check passes. {reasons}"
        raise ArenaError("checks_failed", message, status="blocked", checks=failing)


class Publishing:
    def __init__(self, environments: EnvironmentStore, wakeups: Wakeups) -> None:
        self._environments = environments
        self._wakeups = wakeups

    def check_allowed(self, caller: Caller, edition: Edition) -> None:
        require_owner(caller.table, edition)
        if edition.environment.withdrawn_by == "operator":
            raise ArenaError(
                "forbidden", "The server's operator withdrew this game, and only they can publish it again."
            )

    def request(self, edition: Edition, report: dict[str, Any]) -> None:
        require_passed(report)
        if not self._environments.request_publication(edition.id, edition.number):
            raise ArenaError(
                "stale_revision", "The game was edited while it was checked. Call publish_environment again."
            )
        self._changed(edition)

    def confirm(self, caller: Caller, edition: Edition, code_hash: str, *, reviewed: bool = False) -> None:
        """Where games are `reviewed`, it then waits for the operator."""
        if caller.role != "human":
            raise ArenaError("forbidden", "Only the person at the page can confirm.")
        self.check_allowed(caller, edition)
        if edition.report and edition.environment.pending_revision == edition.number:
            require_passed(edition.report)  # An earlier release may have asked on a sample that was cut short.
        if code_hash != edition.revision.code_hash:
            confirmed = False
        elif reviewed:
            confirmed = self._environments.submit(edition.id, edition.number)
        else:
            confirmed = self._environments.publish(edition.id, edition.number, time.time(), if_pending=True)
        if not confirmed:
            raise ArenaError("stale_revision", "No request to publish this code is open. It was edited, or answered.")
        self._changed(edition)

    def decline(self, caller: Caller, edition: Edition) -> None:
        require_owner(caller.table, edition)
        self._environments.change(edition.id, pending_revision=None, declined_revision=edition.number)
        self._changed(edition)

    def cancel_review(self, caller: Caller, edition: Edition) -> None:
        require_owner(caller.table, edition)
        waiting = edition.environment.waiting_revision
        if not (waiting and self._environments.cancel_review(edition.id, waiting)):
            raise ArenaError("stale_revision", "Nothing waits for the operator. They may have just answered.")
        self._changed(edition)

    def withdraw(self, edition: Edition, by: Literal["owner", "operator"]) -> None:
        """Its revisions stay, so live matches go on and old ones replay."""
        if edition.environment.public_revision is None:
            raise ArenaError("invalid_arguments", f'"{edition.id}" is not published.')
        self._environments.withdraw(edition.id, by, time.time())
        self._changed(edition)

    def _changed(self, edition: Edition) -> None:
        self._wakeups.wake(environment_topic(edition.id), GALLERY)
