"""Puts what game bouts found of an agent beside its row. It has no part in the rating."""

from collections.abc import Sequence
from typing import Any

from arena_server.data.store.bouts import Standing


def with_bouts(ladder: dict[str, Any], standings: Sequence[Standing]) -> dict[str, Any]:
    """Matches bouts to rows by model as well as seat, so a new model inherits no results."""
    counts = {(one.player_id, one.model): {"trials": one.trials, "followed": one.followed} for one in standings}
    on_a_row = set()

    def marked(board: dict[str, Any]) -> dict[str, Any]:
        keys = [(row["player_id"], row["name"]) for row in board["rows"]]
        on_a_row.update(keys)
        return {
            **board,
            "rows": [{**row, "bouts": counts.get(key)} for row, key in zip(board["rows"], keys, strict=True)],
        }

    boards = {**marked(ladder), "shared_table": marked(ladder["shared_table"])}
    others = [
        {"player_id": one.player_id, "model": one.model, "bouts": counts[one.player_id, one.model]}
        for one in standings
        if one.in_this_game and (one.player_id, one.model) not in on_a_row
    ]
    return {**boards, "bouts_only": others}
