"""`arena ladder`."""

from typing import Annotated, Any

import typer

from arena_server.cli.common import Commands, JsonOption, Storage, print_json, printable

app = Commands()

_PAIRS_SHOWN = 10
_UNRATED = {
    "no_result": "abandoned or broken",
    "unvalidated": "on unvalidated code",
    "seed_chosen": "with a chosen seed",
    "empty_seat": "with an empty seat",
    "fallback": "with an outage",
    "unreviewed": "with a policy whose name is not accepted",
    "no_opponent": "without an opponent",
}


@app.command()
def ladder(
    storage: Storage,
    game: Annotated[str, typer.Argument(metavar="GAME", help="A stored game's id, such as kuhn_poker.")],
    as_json: JsonOption = False,
) -> None:
    """Rank the people, agents, policies, models and bots who have played a game on this server."""
    from arena_server.data.ratings.ladder import Ladders
    from arena_server.data.store.reading import reading_store

    with reading_store(storage.url) as store:
        found = Ladders(store).of(game, operator=True)
    if as_json:
        print_json({"ok": True, **found})
    else:
        _print_ladder(found)


def _print_ladder(found: dict[str, Any]) -> None:
    rated = found["ranked_by"] == "rating"
    _print_standings(printable(found["name"]), found, rated=rated)
    if found["shared_table"]["rows"]:
        _print_standings("\nAt a shared table, where secrets could be read", found["shared_table"], rated=rated)
    if found["rows"] or found["shared_table"]["rows"]:
        print("\n± is a 95% interval. A player with few matches has no rank yet.")
    rows = [*found["rows"], *found["shared_table"]["rows"]]
    if _has_fallbacks(rows):
        print("A failure to choose a move counts as a loss. A match with an outage is not counted.")
        print("A model whose replies often time out has no rank.")
    rows += found["bouts_only"]
    for player, bouts in {(row["player_id"], row.get("model", row.get("name"))): row["bouts"] for row in rows}.items():
        if bouts:
            who = printable(" ".join(filter(None, player)))
            print(f"In bouts, {who} held in {bouts['trials'] - bouts['followed']:,} of {bouts['trials']:,} trials.")
    if found["unrated"]:
        counts = (f"{count:,} {_UNRATED[reason]}" for reason, count in found["unrated"].items())
        print(f"Not counted: {', '.join(counts)}.")


def _print_standings(title: str, board: dict[str, Any], *, rated: bool) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    print(f"{title}: {board['matches']:,} rated {'match' if board['matches'] == 1 else 'matches'}")
    if not board["rows"]:
        return
    counted = ["matches", "forfeits", *["failures", "outages"] * _has_fallbacks(board["rows"])]
    figures = [*["Rating"] * rated, "Mean return", *map(str.capitalize, counted)]
    columns = (Column(name, justify="right", no_wrap=True) for name in figures)
    table = Table(
        Column("#", justify="right"), Column("Player", overflow="fold"), *columns, box=None, collapse_padding=True
    )
    for row in board["rows"]:
        label = f' "{row["label"]}"' if row["label"] else ""
        player = printable(f"{row['kind']} {row['name']}{label}")
        rating = [_rating(row)] if rated else []
        counts = (f"{row[name]:,}" for name in counted)
        table.add_row(str(row["rank"] or "-"), player, *rating, _mean_return(row), *counts)
    Console(markup=False, emoji=False, highlight=False).print(table)
    pairs = {
        frozenset((row["player_id"], other["player_id"])): (row, other)
        for row in reversed(board["rows"])
        for other in row["head_to_head"] * rated
    }
    for row, other in sorted(pairs.values(), key=lambda pair: -pair[1]["matches"])[:_PAIRS_SHOWN]:
        record = f"won {other['wins']:,}, drew {other['draws']:,}, lost {other['losses']:,}"
        print(printable(f"{row['kind']} {row['name']} against {other['kind']} {other['name']}: {record}"))


def _has_fallbacks(rows: list[dict[str, Any]]) -> bool:
    return any(row["failures"] or row["outages"] for row in rows)


def _rating(row: dict[str, Any]) -> str:
    return f"{row['rating']:.0f} ± {1.96 * row['uncertainty']:.0f}" if row["matches"] else "-"


def _mean_return(row: dict[str, Any]) -> str:
    if row["mean_return"] is None:
        return "-"
    margin = f" ± {row['return_interval'][1] - row['mean_return']:.2f}" if row["return_interval"] else ""
    return f"{row['mean_return']:+.2f}{margin}"
