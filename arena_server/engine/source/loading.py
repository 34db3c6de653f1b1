"""Every source enters through here: from a tool call, an upload or a file."""

from pathlib import Path
from typing import Any

from arena_server import limits
from arena_server.engine.processes.jobs import run_job
from arena_server.engine.scheduling.semaphore import FairSemaphore
from arena_server.engine.scheduling.tasks import slot_in
from arena_server.errors import ArenaError

_EDIT_SECONDS = 20


def _check_size(size: int) -> None:
    if size > limits.SOURCE_BYTES:
        limit = limits.SOURCE_BYTES
        raise ArenaError("too_large", f"The source is {size:,} bytes and the limit is {limit:,}. Shorten it.")


def within_limit(source: str) -> str:
    _check_size(len(source.encode()))
    return source


def read_source(path: Path) -> str:
    """The operator's own file, so it is tidied in this process."""
    from arena_server.engine.source.normalise import tidy

    try:
        _check_size(path.stat().st_size)
        data = path.read_bytes()
        return tidy(data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"))
    except OSError as error:
        raise ArenaError("not_found", f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ArenaError("invalid_arguments", f"{path}:{line}: this is not UTF-8. Save the file as UTF-8.") from None


class SourceEditor:
    def __init__(self) -> None:
        self.slots = FairSemaphore(4)

    async def tidy(self, source: str) -> str:
        return within_limit(await self._run("normalise:tidy", source=within_limit(source)))

    async def replace_function(self, source: str, name: str, code: str) -> str:
        return within_limit(
            await self._run("patch:replace_function", source=source, name=name, code=within_limit(code))
        )

    async def read_function(self, source: str, name: str) -> tuple[int, str]:
        line, code = await self._run("declarations:read_function", source=source, name=name)
        return line, code

    async def diff(self, old: str, new: str) -> Any:
        return await self._run("merging:diff", old=old, new=new)

    async def merge(self, base: str, mine: str, theirs: str) -> Any:
        return await self._run("merging:merge", base=within_limit(base), mine=within_limit(mine), theirs=theirs)

    async def _run(self, function: str, **arguments: str) -> Any:
        async with slot_in(self.slots):
            return await run_job(f"{__package__}.{function}", arguments, seconds=_EDIT_SECONDS)
