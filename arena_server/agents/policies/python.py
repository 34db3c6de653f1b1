"""A Python policy's processes. They are the operator's own code, so they are limited in time and not confined."""

import hashlib
import io
import json
import os
import signal
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import orjson

from arena_server import limits
from arena_server.agents.policies.code import PolicyCode
from arena_server.agents.policies.turns import ANSWER_BYTES, ForfeitError, Turn
from arena_server.engine.processes.connection import Connection, blocking_pair
from arena_server.engine.processes.environment import POLICY_VARIABLES, child_environment

_HOST = Path(__file__).with_name("python_host.py")
# With a thread for each core, a library would use up the CPU time of a move as many times faster.
_SETTINGS = {"PYTHONUNBUFFERED": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_LOG_BYTES = 4 * limits.MIB


class _NeverAskedError(Exception):
    """The process had ended before the request came, as an idle one does."""


class _Process:
    def __init__(self, code: PolicyCode) -> None:
        ours, theirs = blocking_pair()
        with theirs:
            try:
                popen = subprocess.Popen(
                    [code.python or sys.executable, _HOST, str(theirs.fileno()), str(os.getpid())],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    cwd=Path(code.path).parent,
                    env=child_environment(*POLICY_VARIABLES) | _SETTINGS,
                    process_group=0,
                )
            except OSError as error:
                ours.close()
                raise ForfeitError(f"could not be started: {error.strerror}: {error.filename}") from None
        self._connection = Connection(ours, popen.pid)
        self._replies = io.BufferedReader(self._connection)
        self.kill = weakref.finalize(self, _kill, popen, os.getpid())
        threading.Thread(target=_keep_output, args=(popen.stdout, code.log), daemon=True).start()

    def ask(self, request: Any, seconds: float, doing: str) -> Any:
        """`seconds` holds for the CPU time that it uses, and for the time in which it only waits."""
        self._connection.limit_in_total(seconds, seconds)
        arrived = False
        try:
            self._connection.send(orjson.dumps(request) + b"\n")
            arrived = bool(self._replies.readline(1))
            line = self._replies.readline(ANSWER_BYTES) if arrived else b""
        except TimeoutError:
            self.kill()
            raise ForfeitError(f"took more than {seconds:g} s {doing}") from None
        except OSError:
            line = b""
        if not line.endswith(b"\n"):
            self.kill()
            if not arrived:
                raise _NeverAskedError
            raise ForfeitError(f"answered with more than {ANSWER_BYTES:,} bytes" if line else "ended its process")
        reply = json.loads(line)  # Not orjson, which refuses half of a surrogate pair.
        if "problem" in reply:
            raise ForfeitError(reply["problem"], reply["line"])
        return reply["answer"]


def _kill(popen: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not end its parent's processes.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(popen.pid, signal.SIGKILL)
        popen.wait()


def _keep_output(printed: IO[bytes], log: str | None) -> None:
    """A log that is full becomes NAME.old, so a flood takes little of the disk. Standard error gets only the start."""
    copied = 0
    with printed:
        while chunk := os.read(printed.fileno(), 64 * limits.KIB):
            copied += len(chunk)
            with suppress(OSError):
                if log is not None:
                    _append(Path(log), chunk)
                elif copied <= _LOG_BYTES:
                    os.write(2, chunk)


def _append(log: Path, chunk: bytes) -> None:
    log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with log.open("ab") as file:
        file.write(chunk)
        if file.tell() > _LOG_BYTES:
            log.replace(log.with_suffix(".old"))


def _load(process: _Process, code: PolicyCode) -> list[str]:
    try:
        return list(process.ask({"source": code.source, "path": code.path}, code.load_seconds, "to load"))
    except _NeverAskedError:
        raise ForfeitError(f"could not be started with {code.python or sys.executable}") from None
    except ForfeitError:
        process.kill()
        raise


def loaded_files(code: PolicyCode) -> tuple[tuple[str, str], ...]:
    """Loads it once, to learn which files beside it belong to this version. Raises ForfeitError."""
    process = _Process(code)
    files = _load(process, code)
    process.kill()
    return tuple((file, _digest(file)) for file in files)


def why_changed(code: PolicyCode) -> str | None:
    changed = next((Path(file).name for file, digest in code.files if _digest(file) != digest), None)
    return changed and f"its file {changed} has changed or gone since it was added"


def _digest(file: str) -> str:
    try:
        facts = Path(file).stat()
        return _digest_as_of(file, facts.st_ctime_ns, facts.st_size)
    except OSError:
        return ""


@lru_cache(maxsize=1024)
def _digest_as_of(file: str, *_facts: int) -> str:
    with Path(file).open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


class PythonPolicy:
    """Each call takes an idle process or starts one, so a call that hangs holds up no other."""

    def __init__(self, code: PolicyCode) -> None:
        self._code = code
        self._owner = os.getpid()
        self._idle: list[_Process] = []
        self._all = weakref.WeakSet[_Process]()

    def __reduce__(self) -> tuple[Any, ...]:
        return PythonPolicy, (self._code,)

    def __call__(self, turn: Turn) -> Any:
        if self._owner != os.getpid():
            self._owner, self._idle = os.getpid(), []
        while True:
            try:
                process, is_new = self._idle.pop(), False
            except IndexError:
                process, is_new = self._start(), True
            try:
                return process.ask(turn, self._code.move_seconds, "for a move")
            except _NeverAskedError:
                if is_new:
                    raise ForfeitError("ended its process") from None
            finally:
                self._idle += [process] * process.kill.alive

    def close(self) -> None:
        """A call in flight fails."""
        for process in list(self._all):
            process.kill()

    def _start(self) -> _Process:
        if problem := why_changed(self._code):
            raise ForfeitError(f"could not be loaded: {problem}")
        process = _Process(self._code)
        self._all.add(process)
        _load(process, self._code)
        return process
