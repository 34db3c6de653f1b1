"""The main program of every helper process. It applies its limits, and then answers calls until its parent is gone."""

import importlib
import io
import os
import resource
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import orjson

from arena_server.engine.processes import protocol, syscalls
from arena_server.engine.processes.protocol import Message, Request, Settings
from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError
from arena_server.garbage_collection import collect_less_often

_PARENT_CHECK_SECONDS = 0.25


class _Output(io.RawIOBase):
    """Sends whole blocks, and the rest only on success. So an early error arrives before any output."""

    def __init__(self, connection: socket.socket, block_bytes: int) -> None:
        self._connection = connection
        self._block_bytes = block_bytes
        self._buffer = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._buffer += data
        self.send(at_least=self._block_bytes)
        return memoryview(data).nbytes

    def send(self, at_least: int) -> None:
        while len(self._buffer) >= at_least:
            self._connection.sendall(protocol.encode(protocol.OUTPUT, self._buffer[: self._block_bytes]))
            del self._buffer[: self._block_bytes]


def _run(request: Request, connection: socket.socket) -> Any:
    module, name = request["function"].split(":")
    function = getattr(importlib.import_module(module), name)
    arguments, keywords = request.get("arguments", ()), request.get("keywords", {})
    if request.get("wants_progress"):
        keywords["progress"] = lambda *report: connection.sendall(protocol.encode(protocol.PROGRESS, report))
    if not (block_bytes := request.get("block_bytes")):
        return function(*arguments, **keywords)
    output = _Output(connection, block_bytes)
    result = function(*arguments, **keywords, output=output)
    output.send(at_least=1)
    return result


def _answer(request: Request, connection: socket.socket) -> bytes:
    failure: Message
    try:
        return protocol.encode(protocol.RESULT, _run(request, connection))
    except ArenaError as error:
        failure = protocol.ARENA_ERROR, [error.code, error.message]
    except GameError as error:
        failure = protocol.GAME_ERROR, error.args
    except MemoryError:
        os._exit(protocol.OUT_OF_MEMORY)
    except Exception as error:
        if not isinstance(error, BrokenPipeError | ConnectionResetError):  # Otherwise the parent has gone.
            traceback.print_exc()
        place = traceback.extract_tb(error.__traceback__)[-1]  # Not its message, which may quote a state.
        failure = protocol.FAILURE, f"raised {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    return protocol.encode(*failure)


def _apply_limits(settings: Settings) -> None:
    os.nice(settings.get("niceness", 0))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Native code crashes when it is refused memory.
    sizes = {
        resource.RLIMIT_AS: settings.get("address_space_bytes"),
        resource.RLIMIT_DATA: settings.get("memory_bytes"),
    }
    for limit, size in sizes.items():
        if size:
            with suppress(ValueError, OSError):  # macOS refuses, and a lower limit may be in force.
                resource.setrlimit(limit, (size, size))
    if settings.get("filtered"):
        syscalls.allow_only(syscalls.COMPUTING + syscalls.THREADS + syscalls.READING_FILES)


def _exit_with_parent(parent: int, settings: Settings) -> None:
    """A long call would otherwise run on. The parent passes its id, since it may be gone before we can ask."""
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_SECONDS)
    _exit(settings)


def _exit(settings: Settings) -> NoReturn:
    if scratch := settings.get("scratch"):
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def main() -> None:
    descriptor, parent, settings = orjson.loads(sys.argv[1])
    connection = socket.socket(fileno=descriptor)
    connection.set_inheritable(False)
    threading.Thread(target=_exit_with_parent, args=(parent, settings), daemon=True).start()
    _apply_limits(settings)
    collect_less_often()
    with suppress(ConnectionError), connection.makefile("rb") as requests:
        while True:
            connection.sendall(_answer(protocol.read(requests)[1], connection))
    _exit(settings)


if __name__ == "__main__":
    main()
