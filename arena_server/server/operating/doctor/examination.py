"""All of the checks, in the order that they are shown."""

from collections.abc import Iterator
from pathlib import Path

from arena_server.server.operating.doctor import database, files, installation, language_models, sandbox, visit
from arena_server.server.operating.doctor.lines import Line


def examine(
    data: Path, database_url: str, models: Path | None, *, ask_models: bool, server: str | None
) -> Iterator[Line]:
    yield from installation.check()
    yield from files.check(data, database_url, models)
    yield from database.check(database_url)
    yield from sandbox.check()
    yield from language_models.check(models, ask=ask_models)
    if server:
        yield from visit.check(server)
