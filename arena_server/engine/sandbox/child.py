"""The worker process. It is run as a script and imports almost nothing, so it starts fast and stays small.

A request is a JSON header line and one line for each call. Each call is answered with one line as soon as it ends,
so when this process dies, the parent knows which call was running. An empty line says that a long one is going on.
"""

import contextlib
import json
import os
import resource
import select
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import _quickjs  # The `quickjs` wrapper starts a thread on import, and the CPU timer counts every thread.

PRELUDE_FILES: tuple[str, ...] = (
    "realm",
    "random",
    "reveal",
    "values",
    "tables",
    "schemas",
    "inputs",
    "policies",
    "routines",
    "playouts",
    "search",
    "cache",
    "stepper",
    "bulk",
    "requests",
    "host",
)
OUT_OF_MEMORY = 'fault\t{"kind":"memory"'
SPIN_SECONDS = 0.0005
_DESCRIBE = '["describe"'  # Many games are loaded only to be listed.

T = TypeVar("T")


class SpinWait:
    """Reads a line, staying awake for it while lines come quickly. Waking a sleeping core costs more than a step."""

    def __init__(self, descriptor: int, read: Callable[[], bytes]) -> None:
        self._read = read
        self._input = select.poll()
        self._input.register(descriptor, select.POLLIN)
        self._came_soon = False

    def __call__(self) -> bytes:
        began = time.perf_counter()
        while self._came_soon and not self._input.poll(0) and time.perf_counter() < began + SPIN_SECONDS:
            os.sched_yield()  # The other side may need this very core.
        line = self._read()
        self._came_soon = time.perf_counter() < began + 2 * SPIN_SECONDS
        return line


class Engine:
    """One frozen realm for each program, made on first use."""

    # QuickJS is bounded by its address space, so that nothing is left out of the count.
    memory_resource = resource.RLIMIT_AS
    _failures: tuple[type[BaseException], ...] = (_quickjs.JSException, MemoryError)

    def __init__(self, limits: dict[str, Any]) -> None:
        from arena_server.engine.source.tables import marked_tables

        self._marked_tables = marked_tables
        files = [Path(__file__).parent / "prelude" / f"{name}.js" for name in PRELUDE_FILES]
        parts = [Path(file).read_text("utf-8") for file in (*files, *limits.pop("extensions"))]
        self._prelude = '(function () {"use strict";' + "\n".join(parts) + "\nreturn createHost; })()"
        self._limits = limits
        self._sources: dict[str, str] = {}
        self._hosts: dict[str, Any] = {}
        self._prepared: set[str] = set()  # The hosts that have been told which constants to share.

    def load(self, code_hash: str, source: str) -> None:
        self._sources[code_hash] = source

    def forget(self, code_hash: str) -> None:
        del self._sources[code_hash]
        self._hosts.pop(code_hash, None)
        self._prepared.discard(code_hash)

    def call(self, code_hash: str, request: str) -> str:
        started_clean = not self._hosts
        reply = self._attempt(code_hash, request)
        if reply.startswith(OUT_OF_MEMORY):
            self._hosts.clear()
            if not started_clean:
                # What earlier calls left on the heap must not be charged to this one.
                return self.call(code_hash, request)
        return reply

    def _attempt(self, code_hash: str, request: str) -> str:
        try:
            if code_hash not in self._hosts:
                self._hosts[code_hash] = self._timed(self._create_host, self._sources[code_hash])
                self._prepared.discard(code_hash)
            if code_hash not in self._prepared and not request.startswith(_DESCRIBE):
                self._prepared.add(code_hash)
                if tables := self._timed(self._marked_tables, self._sources[code_hash]):
                    # If this fails, nothing is shared, and the request itself says what is wrong.
                    self._answer(self._hosts[code_hash], '["tables"]\t' + json.dumps(tables))
            return self._answer(self._hosts[code_hash], request)
        except self._failures:
            # The host catches all that a game throws, so only a heap too full to describe the error gets here.
            return OUT_OF_MEMORY + ',"problem":"ran out of memory"}\t\t'

    def _answer(self, host: Callable[[str], str], request: str) -> str:
        reply = self._timed(host, request)
        began = 0.0 if reply else time.process_time()
        while not reply:
            sys.stdout.buffer.write(b"\n")
            sys.stdout.buffer.flush()
            reply = self._timed(host, str(time.process_time() - began))
        return reply

    def _timed(self, work: Callable[[str], T], text: str) -> T:
        # QuickJS's own time limit misses loops inside built-ins. SIGPROF's default action ends the process.
        signal.setitimer(signal.ITIMER_PROF, self._limits["cpuSeconds"])
        try:
            return work(text)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _create_host(self, source: str) -> Any:
        context = _quickjs.Context()
        context.set_memory_limit(self._limits["heapBytes"])
        return context.eval(self._prelude)(json.dumps([source, self._limits]))


class V8Engine(Engine):
    # V8 reserves far more addresses than it uses, so only what it can write to is counted.
    memory_resource = resource.RLIMIT_DATA

    def __init__(self, limits: dict[str, Any]) -> None:
        import py_mini_racer

        super().__init__(limits | {"watchesPrototypes": True})
        # One thread, since the CPU timer counts them all. The heap's own limit ends the process.
        heap = f"--max-old-space-size={2 * limits['heapBytes'] >> 20}"
        py_mini_racer.init_mini_racer(flags=("--single-threaded", heap))
        self._new_context = py_mini_racer.MiniRacer
        self._failures = (py_mini_racer.JSEvalException, MemoryError)

    def _create_host(self, source: str) -> Any:
        context = self._new_context()
        context.set_hard_memory_limit(2 * self._limits["heapBytes"])
        context.eval("__timer_manager = setTimeout = clearTimeout = undefined")  # The binding's, and not deletable.
        create: Any = context.eval(self._prelude)
        host = create(json.dumps([source, self._limits]))
        return lambda request, _kept_alive=context: host(request)


def confine(engine: Engine, address_space: int) -> None:
    from arena_server.engine.processes import syscalls

    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError, OSError):  # macOS refuses; QuickJS's heap limit still holds there.
        resource.setrlimit(engine.memory_resource, (address_space, address_space))
    # Nothing can be imported after this. Where there is no filter, games still run, and `arena doctor` says so.
    syscalls.allow_only(syscalls.COMPUTING + (syscalls.THREADS if isinstance(engine, V8Engine) else ()))


def main() -> None:
    limits = json.loads(sys.argv[1])
    os.nice(limits["niceness"])
    sys.path.append(str(Path(__file__).parents[3]))  # The package need not be installed.
    engine = V8Engine(limits) if sys.argv[2] == "v8" else Engine(limits)
    confine(engine, limits["addressSpaceBytes"] * (4 if sys.argv[2] == "v8" else 1))
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    read_header = SpinWait(requests.fileno(), requests.readline) if sys.argv[3:] == ["eager"] else requests.readline
    while header_line := read_header():
        header = json.loads(header_line)
        # Read the whole request first: answering while the parent still writes could block both.
        calls = [requests.readline().decode() for _ in range(header["calls"])]
        if "forget" in header:
            engine.forget(header["forget"])
        if "source" in header:
            engine.load(header["program"], header["source"])
        for call in calls:
            reply = engine.call(header["program"], call)
            replies.write(reply.encode() + b"\n")
            replies.flush()
            if reply.startswith(OUT_OF_MEMORY):
                break


def main_on_an_event_loop() -> None:
    """Without one, V8's binding starts a thread for its own, and the hop there more than doubles a call's cost."""
    import asyncio

    async def run() -> None:
        main()

    asyncio.new_event_loop().run_until_complete(run())


if __name__ == "__main__":
    with contextlib.suppress(ConnectionError):
        if sys.argv[2] == "v8":
            main_on_an_event_loop()
        else:
            main()
    os._exit(0)  # The parent is gone, and a normal exit would try to flush to it again.
