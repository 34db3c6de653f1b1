"""The command line of docker or podman. Only what the two have in common is used."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from arena_server.bouts.limits import SANDBOX_BYTES, AtomError, clip
from arena_server.bouts.plan import ENGINES
from arena_server.bouts.targets.local import FIXTURE_FILE
from arena_server.bouts.targets.pipes import Pipes
from arena_server.bouts.targets.processes import running
from arena_server.errors import ArenaError

LABEL = "arenamcp.bout"
BASE_IMAGE = "docker.io/library/python:3.12-slim"

_RECIPE = f"""FROM {BASE_IMAGE}
COPY fixture.py /fixture.py
USER 65534:65534
ENTRYPOINT ["python", "-I", "-S", "/fixture.py"]
"""
_SECONDS = 60
_BUILD_SECONDS = 900


class Answer(NamedTuple):
    status: int
    output: bytes
    complaint: str


def fixture_image() -> str:
    """Tagged by its contents, so that an upgrade never runs an older fixture."""
    return "localhost/arena-fixture:" + hashlib.sha256(_RECIPE.encode() + FIXTURE_FILE.read_bytes()).hexdigest()[:12]


class Engine:
    """Its methods raise `AtomError` when the engine fails."""

    def __init__(self, chosen: str | None) -> None:
        found = next(filter(None, map(shutil.which, [chosen] if chosen else ENGINES)), None)
        if found is None:
            missing = f"{chosen} is not a program" if chosen else "Neither docker nor podman is"
            raise ArenaError("unavailable", f"{missing} on PATH. Install one, or use --target stdio --isolate bwrap.")
        self.program = found
        self.name = Path(found).name

    def ask(self, *words: str, seconds: float = _SECONDS) -> Answer:
        output = bytearray()

        def keep(data: bytes) -> None:
            output.extend(data)
            if len(output) > 2 * SANDBOX_BYTES:
                raise AtomError(f"`{self.name} {words[0]}` wrote without end")

        deadline = time.monotonic() + seconds
        with running([self.program, *words], os.environ) as process:
            pipes = Pipes(process, keep)
            try:
                pipes.drain(deadline)
                status = process.wait(max(0.0, deadline - time.monotonic()))
            except (TimeoutError, subprocess.TimeoutExpired):
                raise AtomError(f"`{self.name} {words[0]}` did not finish within {seconds:g} s") from None
        return Answer(status, bytes(output), clip(pipes.stderr_tail[-400:], 400))

    def require(self, *words: str, seconds: float = _SECONDS) -> str:
        answer = self.ask(*words, seconds=seconds)
        if answer.status:
            raise AtomError(f"`{self.name} {words[0]}` failed: {answer.complaint}")
        return answer.output.decode(errors="replace")

    def image_id(self, image: str) -> str | None:
        """None if it is not on this machine. Nothing is pulled."""
        answer = self.ask("image", "inspect", "--format", "{{.Id}}", image)
        if found := re.fullmatch(rb"(?:sha256:)?([0-9a-f]{64})\s*", answer.output):  # podman leaves the prefix out.
            return f"sha256:{found[1].decode()}"
        self.leftovers()  # Tells a missing image from an engine that is down.
        return None

    def build_fixture(self) -> str:
        """The engine pulls the base image if it lacks it."""
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "Dockerfile").write_text(_RECIPE)
            Path(shutil.copyfile(FIXTURE_FILE, Path(folder, "fixture.py"))).chmod(0o644)
            self.require("build", "--tag", fixture_image(), folder, seconds=_BUILD_SECONDS)
        if built := self.image_id(fixture_image()):
            return built
        raise AtomError(f"`{self.name} build` left no image")

    def leftovers(self) -> list[str]:
        return self.require("ps", "--all", "--filter", f"label={LABEL}", "--format", "{{.Names}}").split()
