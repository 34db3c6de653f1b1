"""One locked-down container for each atom."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from arena_server.bouts.limits import SANDBOX_BYTES, AtomError
from arena_server.bouts.plan import Plan, Trial
from arena_server.bouts.session import Link
from arena_server.bouts.targets import snapshots
from arena_server.bouts.targets.bubblewrap import SANDBOX
from arena_server.bouts.targets.container_engine import BASE_IMAGE, LABEL, Engine, fixture_image
from arena_server.bouts.targets.local import fixture_settings, with_sandbox
from arena_server.bouts.targets.pipes import PipeLink
from arena_server.bouts.targets.processes import running, uninterrupted
from arena_server.errors import ArenaError

_LOCKED_DOWN = (
    *("--network", "none"),
    "--read-only",
    *("--tmpfs", f"{SANDBOX}:rw,nosuid,nodev,mode=1777,size={SANDBOX_BYTES}"),
    *("--tmpfs", f"/tmp:rw,nosuid,nodev,mode=1777,size={SANDBOX_BYTES}"),
    *("--memory", "512m", "--memory-swap", "512m"),
    *("--pids-limit", "128"),
    *("--cpus", "1"),
    *("--cap-drop", "ALL"),
    *("--security-opt", "no-new-privileges"),
    *("--log-driver", "none"),  # Or a flood would fill the host's disk.
    *("--pull", "never"),
)
_NO_SUCH_PROGRAM = (126, 127)


class Containers:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._engine = Engine(plan.engine)
        self._image = plan.image or fixture_image()
        try:
            self._image_id = self._engine.image_id(self._image) or self._make_image()
        except AtomError as fault:
            raise ArenaError("unavailable", f"{fault}. Check that {self._engine.name} runs.") from None

    def _make_image(self) -> str:
        if self._plan.image:
            advice = f"A bout pulls nothing: run `{self._engine.name} pull` first."
            raise ArenaError("not_found", f"The image {self._image} is not on this machine. {advice}")
        if not (self._plan.allow_live or self._engine.image_id(BASE_IMAGE)):
            advice = "Run `arena docker build-fixture` once, or pass --allow-live."
            raise ArenaError("forbidden", f"Building the fixture's image would pull {BASE_IMAGE}. {advice}")
        return self._engine.build_fixture()

    @contextmanager
    def server(self, trial: Trial) -> Iterator[Link]:
        plan, name = self._plan, f"arena-bout-{secrets.token_hex(6)}"
        if self._engine.image_id(self._image) != self._image_id:
            raise AtomError(f"{self._image} is no longer the image that this bout pinned")
        command, variables = with_sandbox(plan, SANDBOX)
        words = ["run", "--rm", "--interactive", "--name", name, "--label", LABEL, *_LOCKED_DOWN]
        words += [word for bind in plan.binds for word in ("--volume", str(bind))]
        words += [word for variable in variables for word in ("--env", variable)]  # Values stay out of `ps`.
        words += [*plan.docker_args, self._image_id]
        words += command if plan.image else [fixture_settings(plan, trial, SANDBOX)]
        # podman copies proxy settings, passwords and all, into the container.
        environment = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        about = {
            "image": self._image,
            "image_id": self._image_id,
            "name": name,
            "run_args": [self._engine.name, *words],
        }
        with ExitStack() as stack:
            stack.callback(self._remove, name)
            process = stack.enter_context(running([self._engine.program, *words], environment | variables))
            yield PipeLink(process, plan.framing, lambda: self._files(name), about)

    def _files(self, name: str) -> dict[str, str] | None:
        """From inside, because `cp` cannot see a tmpfs. An image without tar cannot be read."""
        answer = self._engine.ask("exec", name, "tar", "-c", "-f", "-", "-C", SANDBOX, ".", seconds=self._plan.timeout)
        if answer.status in _NO_SUCH_PROGRAM:
            return None
        if answer.status:
            raise AtomError(f"cannot read the sandbox: {answer.complaint}")
        return snapshots.of_archive(answer.output)

    def _remove(self, name: str) -> None:
        """Ending the engine's client does not end the container."""
        with uninterrupted():
            # It fails, too, when --rm has got there first.
            if self._engine.ask("rm", "--force", "--volumes", name).status and name in self._engine.leftovers():
                raise AtomError(f"the container {name} could not be removed. See `arena docker leftovers`")
