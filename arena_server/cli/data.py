"""`arena export`, `verify` and `import`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena_server.cli.common import FINDING, UNDECIDED, Commands, JsonOption, Storage, print_json, printable
from arena_server.errors import ArenaError

if TYPE_CHECKING:
    from arena_server.data.exports.counts import Tally
    from arena_server.data.exports.verification import Verdict
    from arena_server.data.exports.writing import Export

app = Commands()

_EXPORTS = "JSONL archives: files, folders, zips or URLs."
Files = Annotated[list[str], typer.Argument(metavar="FILE...", help=_EXPORTS)]
Games = Annotated[
    list[str] | None,
    typer.Option("--game", metavar="GAME", help="A file or an id to look in for the code. May repeat."),
]
TrustOption = Annotated[
    list[str] | None,
    typer.Option(
        "--trust",
        metavar="FILE_OR_URL",
        help="The keys to trust: a JWKS, or a server's address. May be repeated. Default: the data folder's keys.",
    ),
]
RequireOption = Annotated[
    str | None, typer.Option("--require", metavar="VERDICT", help="Exit with 1 unless a proof's verdict is this: pass.")
]


def _filter(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Filters")


@app.command()
def export(
    storage: Storage,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A .jsonl, .jsonl.gz or .parquet file, or - for standard output. Any other name is a folder, with "
            "splits, a dataset card and the games' code, and a .zip is one zipped.",
        ),
    ],
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help=f"Convert these, and not the store. {_EXPORTS}")
    ] = None,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="jsonl, parquet, minari, completions or chat. Default: by the name, or jsonl.",
        ),
    ] = None,
    environment: Annotated[list[str] | None, _filter("ID", "One game.")] = None,
    revision: Annotated[list[str] | None, _filter("N", "One revision of that game.")] = None,
    since: Annotated[list[str] | None, _filter("WHEN", "Ended at or after this ISO date or time, in UTC.")] = None,
    until: Annotated[list[str] | None, _filter("WHEN", "Ended before this time, or by the end of this date.")] = None,
    interface: Annotated[list[str] | None, _filter("A,B", "human_ui, webmcp, mcp, http, llm or bot.")] = None,
    player_type: Annotated[list[str] | None, _filter("A,B", "human, agent or bot.")] = None,
    end_reason: Annotated[
        list[str] | None, _filter("A,B", "terminal, max_steps, resigned, timeout, abandoned or game_error.")
    ] = None,
    study: Annotated[list[str] | None, _filter("ID", "One study.")] = None,
    player_id: Annotated[list[str] | None, _filter("A,B", "Players' ids, such as bot:mcts.")] = None,
    model: Annotated[list[str] | None, _filter("A,B", "Language models, as the rows name them.")] = None,
    policy: Annotated[list[str] | None, _filter("A,B", "Policies' names.")] = None,
    with_state: Annotated[
        bool, typer.Option("--with-state", help="Add the whole state before each move, with its secrets.")
    ] = False,
    split_by: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="match, or deal: matches of one seed share a split. Default: match."),
    ] = None,
    numeric: Annotated[
        bool, typer.Option("--numeric", help="For minari: the codec's vectors and masks, and an environment.")
    ] = False,
    game: Games = None,
    prompt: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_FILE", help="For conversations: views (the default), changes or a TOML file."),
    ] = None,
    tokenizer: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Count the conversations' tokens with this model's tokenizer.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file of that name.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write finished matches as an archive, as transitions or as conversations."""
    from arena_server.cli.progress_bars import count_bar
    from arena_server.data.exports.destination import STANDARD_OUTPUT, format_and_container, write_export
    from arena_server.data.exports.filters import FILTER_NAMES, parse_filter
    from arena_server.data.exports.formats import ExportSpec
    from arena_server.data.exports.sources import from_files, from_store, require_not_read

    flags = (environment, revision, since, until, interface, player_type, end_reason, study, player_id, model, policy)
    given = zip(FILTER_NAMES, flags, strict=True)
    if as_json and output == STANDARD_OUTPUT:
        raise ArenaError("invalid_arguments", "--json and -o - both need standard output. Name a file.")
    wanted = parse_filter((name, text) for name, texts in given for text in texts or ())
    spec, url = ExportSpec(*format_and_container(output, format_name), wanted, with_state, split_by), storage.url
    if numeric and spec.format != "minari":
        raise ArenaError("invalid_arguments", "--numeric needs --format minari.")
    folder, target = storage.folder, output.expanduser()
    require_not_read(target, files or (), url, folder)
    with (
        count_bar(as_json=as_json, quiet=output == STANDARD_OUTPUT and sys.stdout.isatty()) as progress,
        from_files(spec, files, game or (), url, folder, progress)
        if files
        else from_store(spec, url, folder, progress) as job,
    ):
        _set_prompt(job, prompt, tokenizer)
        if numeric:
            from arena_server.adapters.minari_spaces import NumericSpaces

            job.numeric_spaces = NumericSpaces
        write_export(job, target, force=force)
    if as_json:
        print_json({"ok": True, "path": str(output), "format": spec.format, **job.tally.summary()})
    else:
        print(
            printable(_export_summary(job.tally, output)), file=sys.stderr if output == STANDARD_OUTPUT else sys.stdout
        )


def _set_prompt(job: "Export", prompt: str | None, tokenizer: str | None) -> None:
    from arena_server.agents.llm.prompt_style import load_style
    from arena_server.data.exports.formats import CONVERSATIONS
    from arena_server.data.exports.token_lengths import TokenLengths

    if (prompt, tokenizer) != (None, None) and job.spec.format not in CONVERSATIONS:
        raise ArenaError("invalid_arguments", "--prompt and --tokenizer need --format completions or chat.")
    if prompt is not None:
        job.style = load_style(prompt)
    if tokenizer is not None:
        job.tally.tokens = TokenLengths.counted_by(tokenizer)


def _counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _matches(number: int) -> str:
    return _counted(number, "match", "matches")


def _repeats(number: int) -> str:
    return f"Skipped {_counted(number, 'repeat')} of a match that had been read already."


def _export_summary(tally: "Tally", output: Path) -> str:
    lines = [f"Wrote {_counted(tally.decisions.total(), 'decision')} of {_matches(tally.matches.total())} to {output}."]
    if tally.tokens:
        lines.append(tally.tokens.text())
    if tally.left_out:
        lines.append(f"Left out {_matches(tally.left_out.total())}: {tally.left_out_text()}. {tally.advice()}".strip())
    lines += tally.note_lines()
    if shared := tally.shared_deals():
        held_out = _matches(tally.matches.total() - tally.matches["train"])
        lines.append(
            f"Warning: of {held_out} held out, {shared:,} had a deal of an earlier split. Use --split-by deal."
        )
    if tally.repeated:
        lines.append(_repeats(tally.repeated))
    if tally.unsigned:
        lines.append(f"It has no proof.json: {tally.unsigned}")
    if tally.missing_sources:
        lines.append(f"The code of {', '.join(tally.missing_sources)} was not found, and is not there. Pass --game.")
    return "\n".join(lines)


@app.command()
def verify(
    storage: Storage,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help=f"One signed proof. Or {_EXPORTS}")],
    game: Games = None,
    trust: TrustOption = None,
    require: RequireOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a signed proof, or replay episodes through their pinned code and name the first row that differs."""
    from arena_server.cli.verify_folders import envelope_in
    from arena_server.cli.verify_proofs import check_proof, report_proof, trust_set

    url, paths = storage.url, [Path(name).expanduser() for name in files]
    envelope = next(filter(None, map(envelope_in, paths)), None)
    if envelope and len(files) > 1:
        raise ArenaError("invalid_arguments", "A proof is checked by itself. Name one file.")
    if envelope:
        result = check_proof(paths[0], envelope, trust_set(trust, storage.data), games=game or (), database_url=url)
        return report_proof(result, require, as_json=as_json)
    if require:
        raise ArenaError("invalid_arguments", f"--require needs a proof, and none could be read from {files[0]}.")
    return _verify_exports(files, game or [], trust, storage.data, url, as_json=as_json)


def _verify_exports(
    files: list[str], games: list[str], trust: list[str] | None, data: Path | None, url: str, *, as_json: bool
) -> None:
    from arena_server.cli.progress_bars import count_bar
    from arena_server.cli.verify_folders import FolderProofs
    from arena_server.data.exports.inputs import open_inputs
    from arena_server.data.exports.verification import verify_episodes

    with open_inputs(files, games, url) as inputs:
        proofs = FolderProofs(inputs, trust, data)
        for line in () if as_json else proofs.lines():
            print(printable(line))
        try:
            with count_bar(as_json=as_json) as progress:
                verdict = verify_episodes(proofs.replayable, progress=progress) if proofs.replayable.sources else None
        except ArenaError:
            proofs.require_verified()
            raise
    if verdict is None or verdict.status != "differs":  # A row that differs says more than a digest that does.
        proofs.require_verified()
    if verdict is None:
        reply = {"ok": True, "kind": "files", "status": "verified", "proofs": proofs.outcomes}
        return print_json(reply) if as_json else print("Verified. There are no episodes here to replay.")
    replayed = f"{_matches(verdict.episodes)} and {_counted(verdict.steps, 'step')}"
    closing = {
        "verified": f"Verified: {replayed} replay as written.",
        "differs": f"Not verified. {_matches(verdict.episodes)} before it replayed as written.",
        "undecided": f"Not verified. {_matches(verdict.unchecked)} could not be checked; {verdict.episodes} passed.",
    }
    if verdict.repeated and not as_json:
        print(_repeats(verdict.repeated))
    return _print_and_exit(
        verdict, {**verdict.reply(), "proofs": proofs.outcomes} if as_json else closing[verdict.status]
    )


@app.command("import")
def import_(storage: Storage, files: Files, game: Games = None, as_json: JsonOption = False) -> None:
    """Verify exported matches, and add them to the store. Matches that are there already are left alone."""
    from arena_server.cli.progress_bars import count_bar
    from arena_server.data.exports.importing import import_episodes
    from arena_server.data.exports.inputs import open_inputs

    with count_bar(as_json=as_json) as progress, open_inputs(files, game or (), storage.url) as inputs:
        result = import_episodes(inputs, storage.url, progress)
    done = f"Imported {_matches(result.added)}. Already there: {result.already_there:,}."
    closing = done if result.verdict.status == "verified" else "Nothing was imported."
    _print_and_exit(result.verdict, result.reply() if as_json else closing)


def _print_and_exit(verdict: "Verdict", closing: str | dict[str, Any]) -> None:
    if isinstance(closing, dict):
        print_json(closing)
    else:
        found = [f"{verdict.difference}."] if verdict.difference else []
        print(printable("\n".join([*verdict.reasons, *found, closing])))
    raise typer.Exit({"verified": 0, "differs": FINDING, "undecided": UNDECIDED}[verdict.status])
