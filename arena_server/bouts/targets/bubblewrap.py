"""Isolation without a container engine: an empty root, with only what the command needs in it, read-only."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena_server.bouts.limits import SANDBOX_BYTES
from arena_server.bouts.plan import Bind
from arena_server.bouts.targets.processes import find_program
from arena_server.errors import ArenaError

SANDBOX = "/sandbox"

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Not all of /etc, which holds keys and password hashes.
_SETTINGS = ("alternatives", "group", "ld.so.cache", "localtime", "passwd", "ssl/certs", "ssl/openssl.cnf")
_LINK_HOPS = 20


def require_bubblewrap() -> None:
    if not shutil.which("bwrap"):
        raise ArenaError("unavailable", "--isolate bwrap needs Linux and the bubblewrap package. Install it.")


def isolated(command: Sequence[str], binds: Sequence[Bind], info_pipe: int) -> list[str]:
    program = Path(find_program(command[0])).absolute()
    named = [Path(word).absolute() for word in command[1:] if os.path.isfile(word)]  # noqa: PTH113 (any word)
    needed = [*map(Path, _SYSTEM), *(Path("/etc", name) for name in _SETTINGS), *_installation(program), *named]
    # Sharing the working folder must not share the home folder, or everything.
    here = None if Path.home().is_relative_to(Path.cwd()) or Path.cwd() == Path("/tmp") else Path.cwd()
    words = ["bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--info-fd", str(info_pipe)]
    words += ["--proc", "/proc", "--dev", "/dev"]
    for scratch in (SANDBOX, "/tmp", "/dev/shm"):
        words += ["--size", str(SANDBOX_BYTES), "--tmpfs", scratch]
    for path in _outermost([*needed, *([here] if here else [])]):
        words += ["--ro-bind", str(path), str(path)]
    for bind in binds:
        words += ["--bind" if bind.writable else "--ro-bind", bind.source, bind.destination]
    words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(here or "/"), "--setenv", "TMPDIR", "/tmp"]
    return [*words, "--setenv", "HOME", "/tmp", "--", str(program), *command[1:]]


def _installation(program: Path) -> Iterator[Path]:
    """A virtual environment's python is a link to another installation, and a script names its interpreter."""
    for _ in range(_LINK_HOPS):
        yield program
        if program.parent.name == "bin":
            yield from (program.parent.with_name(name) for name in ("bin", "lib", "lib64", "pyvenv.cfg"))
        following = program.parent / program.readlink() if program.is_symlink() else _interpreter(program)
        if following is None:
            return
        program = Path(os.path.normpath(following))


def _interpreter(script: Path) -> Path | None:
    try:
        with script.open("rb") as file:
            line = file.readline(1024)
    except OSError:
        return None
    words = os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []
    found = words and shutil.which(words[-1] if words[0].endswith("/env") else words[0])
    return Path(found) if found else None


def _outermost(paths: list[Path]) -> list[Path]:
    """Nothing can be mounted on a link inside a folder that is already read-only, and nothing needs to be."""
    present = {Path(os.path.normpath(path)) for path in paths if path.exists()}
    return sorted(path for path in present if present.isdisjoint(path.parents))
