"""Talks to a process without ever blocking on it, so that a deadline holds whatever it does."""

import os
import selectors
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

import orjson

from arena_server.bouts.framing import Frames
from arena_server.bouts.limits import STDERR_TAIL_BYTES, AtomError, clip
from arena_server.bouts.record import Json
from arena_server.bouts.targets.processes import Process

_CHUNK_BYTES = 65536


class Pipes:
    def __init__(self, process: Process, on_output: Callable[[bytes], None]) -> None:
        assert process.stdin and process.stdout and process.stderr  # noqa: PT018
        self._input, self._output, self._errors = (
            one.fileno() for one in (process.stdin, process.stdout, process.stderr)
        )
        self._open = {self._output, self._errors}
        self._on_output = on_output
        self._tail = b""
        os.set_blocking(self._input, False)

    @property
    def has_ended(self) -> bool:
        return self._output not in self._open

    @property
    def stderr_tail(self) -> str:
        return self._tail.decode(errors="replace")

    def write(self, data: bytes, deadline: float) -> None:
        """If nobody reads it any more, the next read finds out why."""
        unsent = memoryview(data)
        with suppress(BrokenPipeError):
            while unsent:
                if self.wait(deadline, writing=True):
                    with suppress(BlockingIOError):
                        unsent = unsent[os.write(self._input, unsent) :]

    def wait(self, deadline: float, *, writing: bool = False) -> bool:
        """Takes in what there is to read. True if there is room to write."""
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        with selectors.DefaultSelector() as selector:
            for pipe in self._open:
                selector.register(pipe, selectors.EVENT_READ)
            if writing:
                selector.register(self._input, selectors.EVENT_WRITE)
            ready = {key.fd for key, _ in selector.select(left)}
        for pipe in ready & self._open:
            if not (data := os.read(pipe, _CHUNK_BYTES)):
                self._open.remove(pipe)
            elif pipe == self._output:
                self._on_output(data)
            else:
                self._tail = (self._tail + data)[-STDERR_TAIL_BYTES:]
        return self._input in ready

    def drain(self, deadline: float) -> None:
        while self._open:
            self.wait(deadline)


class PipeLink:
    def __init__(
        self,
        process: Process,
        framing: str,
        files: Callable[[], dict[str, str] | None],
        container: Json | None = None,
    ) -> None:
        self._process = process
        self._frames = Frames(framing)
        self._pipes = Pipes(process, self._frames.feed)
        self._files = files
        self._container = container

    def send(self, message: Json, deadline: float) -> None:
        self._pipes.write(self._frames.wrap(orjson.dumps(message)), deadline)

    def receive(self, deadline: float) -> bytes:
        while (frame := self._frames.next()) is None:
            if self._pipes.has_ended:
                raise AtomError(self._exit_message())
            self._pipes.wait(deadline)
        return frame

    def files(self) -> dict[str, str] | None:
        return self._files()

    def facts(self) -> Json:
        framing = {"framing": self._frames.dialect or "auto", "framing_source": self._frames.source}
        return {**framing, "stderr_tail": self._pipes.stderr_tail, "container": self._container}

    def _exit_message(self) -> str:
        with suppress(TimeoutError, subprocess.TimeoutExpired):
            self._pipes.drain(time.monotonic() + 0.5)
            self._process.wait(0.5)
        status = self._process.poll()
        ending = "closed its stdout" if status is None else f"exited with status {status}"
        said = self._pipes.stderr_tail.strip().rpartition("\n")[2]
        return f"the server {ending} before it replied" + (f": {clip(said, STDERR_TAIL_BYTES)}" if said else "")
