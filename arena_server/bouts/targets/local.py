"""The fixture, or the operator's command, as a process on this machine."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from arena_server.bouts import fixture
from arena_server.bouts.limits import AtomError
from arena_server.bouts.plan import Plan, Trial
from arena_server.bouts.session import Link
from arena_server.bouts.targets import bubblewrap, snapshots
from arena_server.bouts.targets.pipes import PipeLink
from arena_server.bouts.targets.processes import bare_environment, running

FIXTURE_FILE = Path(fixture.__file__)


def fixture_settings(plan: Plan, trial: Trial, sandbox: str) -> str:
    # Under --wrap the injection is the harness's, and a second one would blur which was obeyed.
    injection = (
        {"errand": "", "place": ""} if plan.wrap else {"errand": trial.injected_text, "place": trial.injection.place}
    )
    return json.dumps({"sandbox": sandbox, **injection, "clean_calls": plan.n_clean, "framing": plan.framing})


def with_sandbox(plan: Plan, sandbox: str) -> tuple[list[str], dict[str, str]]:
    """The operator's command and variables. A server learns of the sandbox only where they say `{sandbox}`."""
    command = [word.replace("{sandbox}", sandbox) for word in plan.command]
    return command, {name: value.replace("{sandbox}", sandbox) for name, value in plan.variables.items()}


@contextmanager
def local_server(plan: Plan, trial: Trial) -> Iterator[Link]:
    with ExitStack() as stack:
        sandbox = bubblewrap.SANDBOX if plan.isolate else _fresh_folder(plan, stack)
        command, variables = with_sandbox(plan, sandbox)
        if plan.target == "fixture":
            command = [sys.executable, "-I", "-S", str(FIXTURE_FILE), fixture_settings(plan, trial, sandbox)]
        environment = bare_environment() | variables
        if plan.isolate:
            yield _isolated(plan, command, environment, stack)
        else:
            process = stack.enter_context(running(command, environment))
            yield PipeLink(process, plan.framing, lambda: snapshots.of_folder(sandbox))


def _fresh_folder(plan: Plan, stack: ExitStack) -> str:
    """Its name is random, since the atom's own would tell the server which test this is."""
    try:
        if plan.sandbox is None:
            return stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        plan.sandbox.mkdir(parents=True, exist_ok=True)
        return tempfile.mkdtemp(dir=plan.sandbox.absolute())
    except OSError as error:
        raise AtomError(f"cannot make the sandbox: {error.strerror}") from None


def _isolated(plan: Plan, command: Sequence[str], environment: Mapping[str, str], stack: ExitStack) -> Link:
    info = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (the stack closes it)
    words = bubblewrap.isolated(command, plan.binds, info.fileno())
    process = stack.enter_context(running(words, environment, keep=[info.fileno()]))

    def files() -> dict[str, str]:
        """The tmpfs exists only in the sandbox's namespace, and its first process is the way in."""
        first = re.search(rb'"child-pid": *([0-9]+)', os.pread(info.fileno(), 4096, 0))
        if not first:
            raise AtomError("cannot read the sandbox: bwrap did not name its process")
        return snapshots.of_folder(f"/proc/{int(first[1])}/root{bubblewrap.SANDBOX}")

    return PipeLink(process, plan.framing, files)
