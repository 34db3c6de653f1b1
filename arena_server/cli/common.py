"""Options, output and errors that the commands share."""

import inspect
import json
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from arena_server.errors import ArenaError

FINDING = 1
UNDECIDED = 2

DataOption = Annotated[
    Path | None,
    typer.Option(
        "--data", envvar="ARENA_DATA", metavar="DIR", help="Where to keep data. Default: your user data folder."
    ),
]
DatabaseOption = Annotated[
    str | None,
    typer.Option("--database", envvar="ARENA_DATABASE", metavar="URL", help="Default: arena.db in the data folder."),
]
GameArgument = Annotated[
    str,
    typer.Argument(
        metavar="GAME", help="A .js file, an id such as kuhn_poker, or a library's game such as openspiel:chess."
    ),
]
ModelsOption = Annotated[
    Path | None,
    typer.Option(
        "--models",
        envvar="ARENA_MODELS",
        metavar="FILE",
        help="The language models that can take seats. Default: models.toml in the data folder.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def data_folder(data: Path | None) -> Path:
    from platformdirs import user_data_path

    return (data or user_data_path("arena")).expanduser().absolute()


def database_url(data: Path | None, database: str | None) -> str:
    from arena_server.data.store.urls import sqlite_url

    return database or sqlite_url(data_folder(data) / "arena.db")


@dataclass(frozen=True)
class Storage:
    data: DataOption = None
    database: DatabaseOption = None

    @property
    def folder(self) -> Path:
        return data_folder(self.data)

    @property
    def url(self) -> str:
        return database_url(self.data, self.database)

    def models_file(self, given: Path | None) -> Path | None:
        usual = self.folder / "models.toml"
        return given or (usual if usual.exists() else None)


def require_among(names: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise ArenaError("invalid_arguments", f'There is no "{unknown[0]}". Choose from {", ".join(known)}.')


def printable(text: object) -> str:
    """A game's text must not be able to send control codes to the terminal."""
    return _CONTROL_CODES.sub("\ufffd", str(text))


def escaped(text: str) -> str:
    """One line, with an escape for whatever could control a terminal, reorder text or be invisible."""
    return "".join(char if char.isprintable() or char == "\t" else ascii(char)[1:-1] for char in text)


def print_json(value: Any) -> None:
    print(json.dumps(value))


@contextmanager
def clear_errors(*, as_json: bool = False) -> Iterator[None]:
    try:
        yield
    except ArenaError as error:
        if as_json:
            print_json(error.reply())
        else:
            print(f"arena: {printable(error.message)}", file=sys.stderr)
        raise typer.Exit(FINDING if error.code == "checks_failed" else UNDECIDED) from None


class Commands(typer.Typer):
    """Its commands run under `clear_errors`. A parameter that is a dataclass stands for an option for each field."""

    def command(self, *arguments: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*arguments, **settings)
        return lambda function: register(_as_command(function))


def _as_command(function: Callable[..., None]) -> Callable[..., None]:
    declared = inspect.signature(function).parameters
    groups = {name: one.annotation for name, one in declared.items() if hasattr(one.annotation, "__dataclass_fields__")}
    parameters = [one for name, one in declared.items() if name not in groups]
    parameters += [one for group in groups.values() for one in inspect.signature(group).parameters.values()]

    @wraps(function)
    def command(**given: Any) -> None:
        with clear_errors(as_json=given.get("as_json", False)):
            for name, group in groups.items():
                given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
            function(**given)

    vars(command)["__signature__"] = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in parameters])
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    return command


def log_to_stderr() -> None:
    import logging

    class PrintableFormatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return printable(super().format(record))

    handler = logging.StreamHandler()
    handler.setFormatter(PrintableFormatter("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.getLogger("arena_server").addHandler(handler)
    logging.getLogger("arena_server").setLevel(logging.INFO)
    logging.getLogger("arena_server").propagate = False
