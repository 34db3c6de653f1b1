"""The process behind a `Service`."""

import contextlib
import importlib
import os
import resource
import socket
import sys
import traceback
from pathlib import Path
from typing import Any

import orjson

from arena_server.engine.processes import syscalls
from arena_server.engine.processes.orphans import exit_with_parent
from arena_server.engine.sandbox.calls import GameError
from arena_server.errors import ArenaError


def _answer(name: str, arguments: list[Any]) -> bytes:
    module, function = name.split(":")
    try:
        return orjson.dumps(["result", getattr(importlib.import_module(module), function)(*arguments)])
    except ArenaError as error:
        return orjson.dumps(["refusal", [error.code, error.message]])
    except GameError as error:
        return orjson.dumps(["game_error", error.args])
    except Exception as error:
        # Not its message, which may quote a state.
        place = traceback.extract_tb(error.__traceback__)[-1]
        return orjson.dumps(["failure", f"raised {type(error).__name__} at {Path(place.filename).name}:{place.lineno}"])


def main() -> None:
    descriptor, parent, niceness, address_space, filtered = map(int, sys.argv[1:])
    exit_with_parent(parent)
    os.nice(niceness)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if address_space:
        with contextlib.suppress(ValueError, OSError):  # macOS refuses.
            resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))
    connection = socket.socket(fileno=descriptor)
    if filtered:
        syscalls.allow_only(syscalls.COMPUTING + syscalls.THREADS + syscalls.READING_FILES)
    for line in connection.makefile("rb"):
        connection.sendall(_answer(*orjson.loads(line)) + b"\n")


if __name__ == "__main__":
    main()
