"""`arena study`."""

import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from arena_server import limits
from arena_server.cli import studies_output as output
from arena_server.cli.common import FINDING, Commands, JsonOption, ModelsOption, Storage, print_json
from arena_server.errors import ArenaError

app = Commands(name="study", help="Collect matches from participants through one link.", no_args_is_help=True)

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
    storage: Storage,
    game: Annotated[str, typer.Argument(metavar="GAME", help="An id, or a library's game such as openspiel:chess.")],
    matches: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many each participant plays.")],
    consent: Annotated[Path, typer.Option(metavar="FILE", help="What they agree to, as plain text.")],
    opponent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHO",
            help="Who fills the other seats: a bot, policy:<name>, llm:<name>, or human for other participants. "
            "Give it once for each condition.",
        ),
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Default: the game's name.")] = None,
    participants: Annotated[
        int | None, typer.Option(min=1, max=1_000_000, metavar="N", help="How many may enrol. Default: any number.")
    ] = None,
    move_seconds: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="A clock for each move. Default: none, or 120 with human.")
    ] = None,
    wait_seconds: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The longest wait for a partner. Default: 300.")
    ] = None,
    participant_param: Annotated[
        str | None, typer.Option(metavar="NAME", help="The link's parameter that has a recruiting site's id for them.")
    ] = None,
    completion_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where they go at the end. {code} and {participant} are filled in."),
    ] = None,
    survey: Annotated[Path | None, typer.Option(metavar="FILE", help="Questions to ask, as TOML.")] = None,
    players: Annotated[
        int | None, typer.Option(min=1, max=limits.SEATS, metavar="N", help="How many seats, if the game has a range.")
    ] = None,
    public_url: UrlOption = None,
    models: ModelsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try out the game and the opponents, and print the link to send to participants."""
    from arena_server.agents.llm.config import load_models
    from arena_server.cli.studies_running import create_study, public_origin, read_text, report_of
    from arena_server.data.store import Store
    from arena_server.server.studies.design import CONSENT_CHARS, Design
    from arena_server.server.studies.survey import SURVEY_CHARS

    design = Design(
        opponents=opponent or (),
        matches=matches,
        consent=read_text(consent, "the consent text", CONSENT_CHARS),
        title=title,
        places=participants,
        move_seconds=move_seconds,
        players=players,
        participant_param=participant_param,
        completion_url=completion_url,
        survey=read_text(survey, "the survey", SURVEY_CHARS) if survey else None,
        wait_seconds=wait_seconds,
    )
    offered, origin = load_models(storage.models_file(models)), public_origin(public_url)
    with closing(Store(storage.url)) as store:
        report = report_of(store, create_study(store, game, design, offered, storage.folder), origin)
        is_served = store.database.last_url() is not None
    return print_json({"ok": True, **report}) if as_json else output.print_created(report, is_served=is_served)


@app.command("list")
def list_(storage: Storage, public_url: UrlOption = None, as_json: JsonOption = False) -> None:
    """List the studies, and their progress."""
    from arena_server.cli.studies_running import public_origin, report_of
    from arena_server.data.store.reading import open_existing

    with open_existing(storage.url) as store:
        reports = [report_of(store, study, public_origin(public_url)) for study in store.studies.all()]
    brief = [{name: value for name, value in one.items() if name not in ("participants", "consent")} for one in reports]
    return print_json({"ok": True, "studies": brief}) if as_json else output.print_list(brief)


@app.command()
def show(storage: Storage, study: StudyArgument, public_url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show a study's link and progress, and each participant's pseudonym, id, condition and completion code."""
    from arena_server.cli.studies_running import public_origin, report_of
    from arena_server.data.store.reading import open_existing
    from arena_server.server.studies.reports import named_study

    with open_existing(storage.url) as store:
        report = report_of(store, named_study(store.studies, study), public_origin(public_url))
    return print_json({"ok": True, **report}) if as_json else output.print_study(report)


@app.command()
def answers(
    storage: Storage,
    study: StudyArgument,
    file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Export the survey's answers by pseudonym, as CSV."""
    from arena_server.cli.studies_answers import write_answers
    from arena_server.data.store.reading import open_existing
    from arena_server.server.studies.reports import answer_rows, named_study

    with open_existing(storage.url) as store:
        found = named_study(store.studies, study)
        if found.survey is None:
            raise ArenaError("invalid_arguments", f"{found.id} was created without --survey, so it has no answers.")
        rows = answer_rows(store.studies, found)
    if file or not as_json:
        write_answers(rows, file, force=force)
    if as_json:
        print_json({"ok": True, "answers": rows})


@app.command()
def check(
    storage: Storage,
    study: StudyArgument,
    codes: Annotated[list[str], typer.Argument(metavar="CODE...", help="Or - to read one a line from standard input.")],
    as_json: JsonOption = False,
) -> None:
    """Say which completion codes were earned in this study. Exits 1 if one is unknown or given twice."""
    from arena_server.data.store.reading import open_existing
    from arena_server.server.studies.reports import code_reports, named_study

    typed = [line.strip() for line in sys.stdin if line.strip()] if codes == ["-"] else codes
    with open_existing(storage.url) as store:
        if not typed:
            raise ArenaError("invalid_arguments", "Standard input has no codes. Give one a line.")
        reports = code_reports(store.studies, named_study(store.studies, study), typed)
    all_valid = all(report["verdict"] == "valid" for report in reports)
    if as_json:
        print_json({"ok": all_valid, "codes": reports})
    else:
        output.print_codes(reports)
    raise typer.Exit(0 if all_valid else FINDING)


@app.command()
def close(storage: Storage, study: StudyArgument, as_json: JsonOption = False) -> None:
    """Take no more participants. Those who have agreed can still finish."""
    from arena_server.cli.studies_running import report_of
    from arena_server.data.store.reading import open_existing
    from arena_server.server.studies.reports import named_study

    with open_existing(storage.url, to_write=True) as store:
        store.studies.close(named_study(store.studies, study).id, time.time())
        report = report_of(store, named_study(store.studies, study), None)
    closed = {name: report[name] for name in ("id", "status", "closed_at", "counts")}
    return print_json({"ok": True, **closed}) if as_json else output.print_closed(closed)
