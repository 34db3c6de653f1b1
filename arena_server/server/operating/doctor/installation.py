"""Python, the packages, Chromium and the process's limits."""

import platform
import resource
import subprocess
from collections.abc import Iterator
from importlib import metadata

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from arena_server.checks.paint.chromium import find_chromium
from arena_server.errors import how_to_install
from arena_server.server.operating.doctor.lines import Line

REINSTALL = "Install ArenaMCP again as you did before. In a checkout, delete .venv and run `make run`."

_PACKAGE = "arena-server"
_FEWEST_FILES = 256
_FILES_FOR_SHARING = 4096  # A visitor holds a WebSocket and up to six other connections.


def check() -> Iterator[Line]:
    yield _python()
    yield _packages()
    yield _extras()
    yield _chromium()
    yield _open_files()


def check_broken(error: ImportError) -> Iterator[Line]:
    """This module imports little, so that it can still say which package is wrong."""
    yield from check()
    yield Line("imports", "fail", f"The other checks cannot run: {error}.", REINSTALL)


def _python() -> Line:
    version, wanted = platform.python_version(), metadata.metadata(_PACKAGE)["Requires-Python"]
    found = f"Python {version} runs {_PACKAGE} {metadata.version(_PACKAGE)}."
    if SpecifierSet(wanted).contains(version.removesuffix("+"), prereleases=True):
        return Line("python", "ok", found)
    return Line("python", "fail", found, f"Install it under Python {wanted}.")


def _requirements(extra: str = "", package: str = _PACKAGE) -> list[Requirement]:
    """Those that the extra adds, or with none those that are always needed."""

    def applies(requirement: Requirement, to: str) -> bool:
        return requirement.marker is None or requirement.marker.evaluate({"extra": to})

    listed = map(Requirement, metadata.requires(package) or ())
    return [one for one in listed if applies(one, extra) and not (extra and applies(one, ""))]


def _unmet(requirement: Requirement) -> str | None:
    try:
        installed = metadata.version(requirement.name)
    except metadata.PackageNotFoundError:
        return f"{requirement.name} is missing"
    if not requirement.specifier.contains(installed, prereleases=True):
        return f"{requirement.name} is {installed}, and must be {requirement.specifier}"
    needed = [one for extra in requirement.extras for one in _requirements(extra, requirement.name)]
    return next(filter(None, map(_unmet, needed)), None)


def _packages() -> Line:
    required = _requirements()
    if unmet := list(filter(None, map(_unmet, required))):
        return Line("packages", "fail", f"{'; '.join(unmet)}.", REINSTALL)
    return Line("packages", "ok", f"All {len(required)} are at versions that this release accepts.")


def _extras() -> Line:
    """A missing extra is not a fault. The command that needs it says so."""
    extras = [extra for extra in metadata.metadata(_PACKAGE).get_all("Provides-Extra", []) if extra != "dev"]
    absent = [extra for extra in extras if any(map(_unmet, _requirements(extra)))]
    present = [extra for extra in extras if extra not in absent]
    found = f"Installed: {', '.join(present) or 'none'}. Absent or outdated: {', '.join(absent) or 'none'}."
    return Line("extras", "ok", found)


def _chromium() -> Line:
    loss = "Until then audits cannot run, and an agent with no open page is told of a board's markup and not its paint."
    if (executable := find_chromium()) is None:
        return Line("chromium", "warn", "None was found.", f"Install it, or name it in ARENA_CHROMIUM. {loss}")
    try:
        ran = subprocess.run([executable, "--version"], capture_output=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return Line("chromium", "warn", f"{executable} does not start.", f"Install it again. {loss}")
    version = ran.stdout.decode(errors="replace").strip().partition("\n")[0]
    if any(map(_unmet, _requirements("browser"))):
        advice = f"{loss} {how_to_install('browser')}"
        return Line("chromium", "warn", f"{version} is there, but the extra that drives it is not.", advice)
    return Line("chromium", "ok", f"{version}.")


def _open_files() -> Line:
    _, limit = resource.getrlimit(resource.RLIMIT_NOFILE)  # The server raises its soft limit to this.
    if limit == resource.RLIM_INFINITY:
        return Line("open_files", "ok", "There is no limit.")
    found = f"A server that is started from here may hold {limit:,} files and connections."
    if limit >= _FILES_FOR_SHARING:
        return Line("open_files", "ok", found)
    advice = "Before sharing the server, raise the hard limit (`ulimit -Hn`), or set LimitNOFILE in its service file."
    return Line("open_files", "warn" if limit >= _FEWEST_FILES else "fail", found, advice)
