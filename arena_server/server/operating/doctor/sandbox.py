"""A real game in a real worker, and one that never returns."""

from collections.abc import Iterator

from arena_server import assets, limits
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.processes.syscalls import why_no_syscall_filter
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError
from arena_server.server.operating.doctor.installation import REINSTALL
from arena_server.server.operating.doctor.lines import Line

_SEED = "doctor"


def check() -> Iterator[Line]:
    try:
        with Worker() as worker:
            game = JavaScriptGame.load(worker, (assets.ENVIRONMENTS / "tic_tac_toe.js").read_text("utf-8"))
            position = game.start(_SEED, 2)
            position = game.advance(position, position.legal_actions[0][0], _SEED)
            game.render(position.observations[1])
            yield Line("sandbox", "ok", "A worker started a game, made a move and drew the board.")
            yield _runaway(worker)
            yield _syscall_filter()
    except (ArenaError, GameError, OSError) as error:
        advice = f"Check the limits on processes and memory (`ulimit -a`), and that quickjs-ng imports. {REINSTALL}"
        yield Line("sandbox", "fail", f"A worker could not run a shipped game: {str(error).partition('. ')[0]}", advice)


def _syscall_filter() -> Line:
    if reason := why_no_syscall_filter():
        advice = (
            "Before you run strangers' games, use Linux with seccomp and libseccomp (Debian's package: libseccomp2)."
        )
        return Line("seccomp", "warn", f"Game workers run without a system-call filter: {reason}.", advice)
    return Line("seccomp", "ok", "Game workers cannot open a file, make a socket or start a process.")


def _runaway(worker: Worker) -> Line:
    try:
        JavaScriptGame.load(worker, "for (;;) {}")
    except (ArenaError, GameError) as error:
        if isinstance(error, GameError) and error.kind == "time":
            return Line("runaway", "ok", f"An endless loop was stopped at {limits.CALL_CPU_SECONDS:g} s of CPU time.")
    advice = (
        "Try again when the machine is idle. If it stays so, this system lacks ITIMER_PROF: do not share a server here."
    )
    return Line("runaway", "fail", "An endless loop was not stopped by the limit on CPU time.", advice)
