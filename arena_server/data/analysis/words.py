"""How the table and the plot name a game, a player and a figure."""

from collections.abc import Sequence

from arena_server.data.episodes.archive import Row

_METHODS = {"exact": "exact", "search": "a search ESTIMATE", "none": "not judged"}


def title_of(game: Row) -> str:
    seats = f"{game['seats']} {'seat' if game['seats'] == 1 else 'seats'}"
    matches = f"{game['matches']:,} {'match' if game['matches'] == 1 else 'matches'}"
    return f"{game['environment']}@{game['revision']}, {seats}, {matches}: {_METHODS[game['method']]}"


def name_of(player: Row) -> str:
    name = player["player_id"] or "unknown"
    detail = player["model"] or player["label"]
    return f"{name} ({detail})" if detail and detail not in name else name


def figure(value: float | None, interval: Sequence[float] | None = None) -> str:
    if value is None:
        return "-"
    text = f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if round(value, 9) else "0"
    return f"{text} ({figure(interval[0])} to {figure(interval[1])})" if interval else text
