"""Runs a Python policy. Any interpreter from 3.8 on can run this file, so it uses only the standard library.

Requests and replies are lines of JSON on a socket. An empty line says that a request has arrived.
"""

from __future__ import annotations

import json
import linecache
import os
import signal
import socket
import sys
import threading
import time
import traceback
import types
from pathlib import Path
from typing import Any, Callable  # noqa: UP035

_IDLE_SECONDS = 600  # It then ends, to give its memory back.


def _load(source: str, path: Path) -> tuple[Callable[[Any], Any], list[str]]:
    """Gives `act`, and the files in the policy's folder that loading read."""
    read: set[str] = set()
    written: set[str] = set()
    loading = [True]

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and loading and isinstance(arguments[0], (str, bytes, os.PathLike)):
            writes = arguments[2] & (os.O_WRONLY | os.O_RDWR)
            (written if writes else read).add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100

    sys.addaudithook(note)
    sys.argv, sys.path[0] = [str(path)], str(path.parent)
    module = types.ModuleType(path.stem)
    module.__file__ = str(path)
    sys.modules.setdefault(path.stem, module)
    # The file may have been edited since this version was added, and a traceback should show the lines that ran.
    linecache.cache[str(path)] = (len(source), None, source.splitlines(True), str(path))
    exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    loading.clear()
    if not callable(act := vars(module).get("act")):
        raise NameError("the file defines no function act(turn)")
    imported = (vars(one).get("__file__") for one in list(sys.modules.values()) if type(one) is types.ModuleType)
    files = (Path(name) for name in (read | set(filter(None, imported))) - written)
    return act, sorted(str(file) for file in files if _is_own(file, path))


def _is_own(file: Path, policy: Path) -> bool:
    if file == policy or policy.parent not in file.parents or not file.is_file():
        return False
    libraries = [Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[2]]
    return "__pycache__" not in file.parts and not any(folder in file.parents for folder in libraries)


def _failure(error: BaseException, path: Path) -> dict[str, Any]:
    traceback.print_exc()
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    own_line = error.lineno if isinstance(error, SyntaxError) and error.filename == str(path) else None
    return {"problem": f"raised {type(error).__name__}: {error}"[:1000], "line": lines[-1] if lines else own_line}


def _plain(value: Any) -> Any:
    """NumPy's and PyTorch's numbers and arrays."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"its answer holds a {type(value).__name__}, which is not JSON")


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.set_inheritable(False)
    connection.settimeout(_IDLE_SECONDS)
    threading.Thread(target=_end_with, args=[int(sys.argv[2])], daemon=True).start()
    act, path = None, Path()
    for line in connection.makefile("rb"):
        connection.sendall(b"\n")
        request = json.loads(line)
        try:
            if act is None:
                path = Path(request["path"])
                act, answer = _load(request["source"], path)
            else:
                answer = act(request)
            reply = json.dumps({"answer": answer}, default=_plain, allow_nan=False)
        except BaseException as error:
            reply = json.dumps(_failure(error, path))
        connection.sendall(reply.encode() + b"\n")


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(0)  # Without waiting for the policy's own threads.
