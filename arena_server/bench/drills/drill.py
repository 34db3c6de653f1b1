"""What every drill is given, and the check with which every drill ends."""

import asyncio
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import orjson

from arena_server.bench.drills.acknowledgements import Acknowledgements
from arena_server.bench.drills.report import Report
from arena_server.bench.drills.server import Server
from arena_server.bench.loopback import Wire
from arena_server.data.exports.inputs import open_inputs
from arena_server.data.exports.verification import Verdict, verify_episodes
from arena_server.errors import ArenaError


@dataclass
class Drill:
    server: Server
    rounds: int
    chance: Random
    report: Report
    acknowledged: Acknowledgements = field(default_factory=Acknowledgements)
    move_numbers: Iterator[int] = field(default_factory=itertools.count)
    wires: set[Wire] = field(default_factory=set)
    outage_end: asyncio.Event | None = None

    @contextmanager
    def outage(self) -> Iterator[None]:
        """In the block the server may refuse to change anything. A refused client keeps quiet until it ends."""
        ended = self.outage_end = asyncio.Event()
        try:
            yield
        finally:
            self.outage_end = None
            ended.set()

    def keep_source(self, name: str, source: str) -> None:
        """Beside the export, where the replay looks for code."""
        (self.server.folder / f"{name}.js").write_text(source)

    async def check_export(self) -> None:
        """Compares the ledger with the export, and replays its episodes as `arena verify` does."""
        export = await self.server.export()
        lines = export.read_bytes().splitlines()
        self.acknowledged.compare(map(orjson.loads, lines), self.report)
        try:
            verdict = await asyncio.to_thread(_replay, export)
        except ArenaError as error:
            self.report.find(f"The export cannot be replayed: {error.message}")
            return
        self.report.count("episodes_replayed", verdict.episodes)
        self.report.doubts += verdict.reasons
        if verdict.difference:
            self.report.find(f"An episode does not replay: {verdict.difference}")


def _replay(export: Path) -> Verdict:
    with open_inputs([str(export)], [], None) as inputs:
        return verify_episodes(inputs)
