"""Keeps the games in a folder loaded as their files are saved."""

import asyncio
import logging
from dataclasses import dataclass, field
from pathlib import Path

from arena_server.data.catalog.editions import Edition
from arena_server.data.catalog.files import record_file
from arena_server.data.store.environments import EnvironmentStore
from arena_server.engine.sandbox.calls import Sandbox
from arena_server.engine.source.loading import read_source
from arena_server.errors import ArenaError
from arena_server.server.authoring.check_runs import CheckRuns
from arena_server.server.authoring.drafts import slug
from arena_server.server.authoring.publishing import obstacles
from arena_server.wakeups import GALLERY, Wakeups, environment_topic

logger = logging.getLogger(__name__)

# Polling a folder is cheap, and also works on the network and container mounts that send no events.
_POLL_SECONDS = 0.4


@dataclass
class Watcher:
    folder: Path
    environments: EnvironmentStore
    sandbox: Sandbox
    check_runs: CheckRuns
    wakeups: Wakeups
    _stamps: dict[Path, tuple[int, int]] = field(default_factory=dict)
    _ids: dict[Path, str] = field(default_factory=dict)

    def scan(self) -> list[Edition]:
        """Loads the files that have changed, and takes down the games whose files have gone."""
        stamps = {}
        for path in sorted(self.folder.glob("[!.]*.js")):
            try:
                status = path.stat()
            except OSError:
                continue  # An editor is in the middle of replacing it.
            stamps[path] = (status.st_mtime_ns, status.st_size)
        for path in self._ids.keys() - stamps.keys():
            self._show(self._ids.pop(path), None)
        changed = [path for path in stamps if stamps[path] != self._stamps.get(path)]
        self._stamps = stamps
        return [edition for path in changed if (edition := self._load(path))]

    async def run(self, loaded: list[Edition]) -> None:
        async with asyncio.TaskGroup() as checks:
            while True:
                for edition in loaded:
                    checks.create_task(self._check(edition))
                await asyncio.sleep(_POLL_SECONDS)
                loaded = await asyncio.to_thread(self.scan)

    def _load(self, path: Path) -> Edition | None:
        try:
            identifier = self._ids.get(path) or self._free_id(slug(path.stem))
            edition = record_file(self.environments, self.sandbox, identifier, read_source(path), "watched")
            self._ids[path] = identifier
            self._show(identifier, edition.number)
        except ArenaError as error:
            logger.warning("%s was not loaded: %s", path.name, error.message)
            return None
        return edition

    def _free_id(self, identifier: str) -> str:
        taken = self.environments.get(identifier)
        clash = identifier in self._ids.values() or (taken is not None and taken.origin != "watched")
        return self._free_id(f"{identifier}_local") if clash else identifier

    def _show(self, identifier: str, revision: int | None) -> None:
        self.environments.change(identifier, public_revision=revision)
        self.wakeups.wake(GALLERY, environment_topic(identifier))

    async def _check(self, edition: Edition) -> None:
        try:
            report = await self.check_runs.report(edition, "quick")
        except ArenaError as error:
            logger.warning("%s was not checked: %s", edition.id, error.message)
            return
        if report:
            failing = [f"{check['id']}: {check['message']}" for check in obstacles(report)]
            logger.info("%s, revision %d: %s", edition.id, edition.number, " ".join(failing) or "quick checks pass")


def hide_watched_games(environments: EnvironmentStore) -> None:
    """A game from a folder is offered only while that folder is watched."""
    for environment in environments.from_origin("watched"):
        environments.change(environment.id, public_revision=None)
