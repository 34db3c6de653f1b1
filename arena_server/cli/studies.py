"""`arena study`."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena_server import limits
from arena_server.cli import studies_output as output
from arena_server.cli.common import (
    FINDING,
    DatabaseOption,
    DataOption,
    JsonOption,
    ModelsOption,
    clear_errors,
    database_url,
    models_file,
    print_json,
)
from arena_server.errors import ArenaError

if TYPE_CHECKING:
    from arena_server.data.store import Store
    from arena_server.data.store.studies import Study

app = typer.Typer(name="study", help="Collect matches from participants through one link.", no_args_is_help=True)

_DEFAULT_URL = "http://127.0.0.1:8000"

StudyArgument = Annotated[str, typer.Argument(metavar="STUDY", help="Its id, or its link.")]
UrlOption = Annotated[
    str | None,
    typer.Option(
        "--public-url",
        envvar="ARENA_PUBLIC_URL",
        metavar="URL",
        help="The address for the link. Default: where this store was last served.",
    ),
]


@app.command()
def create(
    game: Annotated[str, typer.Argument(metavar="GAME", help="An id, openspiel:<game> or pettingzoo:<name>.")],
    matches: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many each participant plays.")],
    consent: Annotated[Path, typer.Option(metavar="FILE", help="What they agree to, as plain text.")],
    opponent: Annotated[
        str | None, typer.Option(metavar="BOT", help="Who fills the other seats: random, mcts, cfr or llm:<name>.")
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Default: the game's name.")] = None,
    participants: Annotated[
        int | None, typer.Option(min=1, max=1_000_000, metavar="N", help="How many may enrol. Default: any number.")
    ] = None,
    move_seconds: Annotated[float | None, typer.Option(metavar="SECONDS", help="A clock for each move.")] = None,
    players: Annotated[
        int | None, typer.Option(min=1, max=limits.SEATS, metavar="N", help="How many seats, if the game has a range.")
    ] = None,
    public_url: UrlOption = None,
    models: ModelsOption = None,
    data: DataOption = None,
    database: DatabaseOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try out the game and the opponent, and print the link to send to participants."""
    from arena_server.agents.llm.config import load_models
    from arena_server.cli.studies_running import create_study, read_consent
    from arena_server.data.store import Store
    from arena_server.data.store.addresses import last_url
    from arena_server.server.studies.design import Design

    with clear_errors(as_json=as_json):
        design = Design(opponent, matches, read_consent(consent), title, participants, move_seconds, players)
        offered, origin = load_models(models_file(data, models)), _origin(public_url)
        with closing(Store(database_url(data, database))) as store:
            report = _report(store, create_study(store, game, design, offered), origin)
            is_served = last_url(store.database) is not None
    return print_json({"ok": True, **report}) if as_json else output.print_created(report, is_served=is_served)


@app.command("list")
def list_(
    public_url: UrlOption = None, data: DataOption = None, database: DatabaseOption = None, as_json: JsonOption = False
) -> None:
    """List the studies, and their progress."""
    from arena_server.data.store.studies import StudyStore

    with clear_errors(as_json=as_json), _existing_store(data, database) as store:
        reports = [_report(store, study, _origin(public_url)) for study in StudyStore(store.database).all()]
    brief = [{name: value for name, value in one.items() if name not in ("participants", "consent")} for one in reports]
    return print_json({"ok": True, "studies": brief}) if as_json else output.print_list(brief)


@app.command()
def show(
    study: StudyArgument,
    public_url: UrlOption = None,
    data: DataOption = None,
    database: DatabaseOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a study's link and progress, and each participant's pseudonym and completion code."""
    with clear_errors(as_json=as_json), _existing_store(data, database) as store:
        report = _report(store, _find_study(store, study), _origin(public_url))
    return print_json({"ok": True, **report}) if as_json else output.print_study(report)


@app.command()
def check(
    study: StudyArgument,
    codes: Annotated[list[str], typer.Argument(metavar="CODE...", help="Or - to read one a line from standard input.")],
    data: DataOption = None,
    database: DatabaseOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say which completion codes were earned in this study. Exits 1 if one is unknown or given twice."""
    from arena_server.data.store.studies import StudyStore
    from arena_server.server.studies.reports import code_reports

    typed = [line.strip() for line in sys.stdin if line.strip()] if codes == ["-"] else codes
    with clear_errors(as_json=as_json), _existing_store(data, database) as store:
        if not typed:
            raise ArenaError("invalid_arguments", "Standard input has no codes. Give one a line.")
        reports = code_reports(StudyStore(store.database), _find_study(store, study), typed)
    all_valid = all(report["verdict"] == "valid" for report in reports)
    if as_json:
        print_json({"ok": all_valid, "codes": reports})
    else:
        output.print_codes(reports)
    raise typer.Exit(0 if all_valid else FINDING)


@app.command()
def close(
    study: StudyArgument, data: DataOption = None, database: DatabaseOption = None, as_json: JsonOption = False
) -> None:
    """Take no more participants. Those who have agreed can still finish."""
    from arena_server.data.store.studies import StudyStore

    with clear_errors(as_json=as_json), _existing_store(data, database, to_write=True) as store:
        StudyStore(store.database).close(_find_study(store, study).id, time.time())
        report = _report(store, _find_study(store, study), None)
    closed = {name: report[name] for name in ("id", "status", "closed_at", "counts")}
    return print_json({"ok": True, **closed}) if as_json else output.print_closed(closed)


@contextmanager
def _existing_store(data: Path | None, database: str | None, *, to_write: bool = False) -> Iterator["Store"]:
    from arena_server.data.store import Store
    from arena_server.data.store.health import require_store
    from arena_server.data.store.reading import reading_store

    url = database_url(data, database)
    require_store(url)
    with closing(Store(url)) if to_write else reading_store(url) as store:
        yield store


def _find_study(store: "Store", name: str) -> "Study":
    from arena_server.data.store.studies import StudyStore
    from arena_server.server.studies.reports import named_study

    return named_study(StudyStore(store.database), name)


def _origin(public_url: str | None) -> str | None:
    if public_url is None:
        return None
    from arena_server.server.routes.addresses import checked_origin

    return checked_origin(public_url, "--public-url")


def _report(store: "Store", study: "Study", origin: str | None) -> dict[str, Any]:
    from arena_server.data.store.addresses import last_url
    from arena_server.data.store.studies import StudyStore
    from arena_server.server.studies.reports import study_report

    return study_report(StudyStore(store.database), study, origin or last_url(store.database) or _DEFAULT_URL)
