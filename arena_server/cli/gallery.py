"""`arena gallery`: the operator's review of the games that visitors want to publish."""

from typing import Annotated

import typer

from arena_server.cli.common import (
    Commands,
    DatabaseOption,
    DataOption,
    JsonOption,
    Storage,
    clear_errors,
    database_url,
    print_json,
)
from arena_server.errors import ArenaError

app = Commands(name="gallery")

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="A waiting game's id, or ID@REVISION for exactly that.")]


@app.callback(invoke_without_command=True)
def gallery(
    context: typer.Context, as_json: JsonOption = False, data: DataOption = None, database: DatabaseOption = None
) -> None:
    """List the games that wait for your review. Show, accept or refuse one."""
    if context.invoked_subcommand:
        # Ignoring such an option would send the command to another store.
        if any(getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE" for name in context.params):
            context.fail(f"Put the options after `{context.invoked_subcommand}`.")
        return
    from arena_server.cli import gallery_output
    from arena_server.server.operating.review import open_review

    with clear_errors(as_json=as_json), open_review(database_url(data, database)) as review:
        waiting = review.waiting()
    if as_json:
        print_json({"ok": True, "waiting": waiting})
    else:
        gallery_output.print_waiting(waiting)


@app.command()
def show(
    storage: Storage,
    game: IdArgument,
    whole: Annotated[bool, typer.Option("--whole", help="All of the source, and not only what changed.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show a waiting game: its rules, its checks and reveals, who sees what, and its source or what changed in it."""
    from arena_server.cli import gallery_output
    from arena_server.server.operating.review import open_review

    with open_review(storage.url) as review:
        shown = review.describe(review.find(game))
    if as_json:
        print_json({"ok": True, **shown})
    else:
        gallery_output.print_submission(shown, whole=whole)
        gallery_output.print_next_steps(shown)


@app.command()
def accept(storage: Storage, game: IdArgument, as_json: JsonOption = False) -> None:
    """Put a waiting game in the gallery. With a bare id, this shows the game and asks first."""
    from arena_server.cli import gallery_output
    from arena_server.cli.authoring import confirmed
    from arena_server.server.operating.review import open_review, pinned_name

    with open_review(storage.url, to_decide=True) as review:
        edition = review.find(game)
        name = pinned_name(edition)
        if game != name:  # Its owner may have sent other code since the operator last looked.
            if not as_json:
                gallery_output.print_submission(review.describe(edition), whole=False)
            if as_json or not confirmed(f"Put {name} in the gallery?"):
                advice = f"`arena gallery accept {name}` accepts exactly that revision without asking."
                raise ArenaError("forbidden", f"Not confirmed, so it still waits. {advice}")
        review.accept(edition)
    if as_json:
        print_json({"ok": True, "environment": edition.id, "revision": edition.number, "status": "published"})
    else:
        print(f"Accepted {name}. Its page is /games/{edition.id}, and `arena withdraw {edition.id}` takes it out.")


@app.command()
def refuse(
    storage: Storage,
    game: IdArgument,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Its owner and their agent will read this.")],
    as_json: JsonOption = False,
) -> None:
    """Keep a waiting game out of the gallery. A revision that you accepted earlier stays there."""
    from arena_server.server.operating.review import open_review, pinned_name

    with open_review(storage.url, to_decide=True) as review:
        edition = review.find(game)
        review.refuse(edition, reason)
    if as_json:
        print_json({"ok": True, "environment": edition.id, "revision": edition.number, "status": "refused"})
    else:
        print(f"Refused {pinned_name(edition)}. Its owner sees your reason, and can send another revision.")
