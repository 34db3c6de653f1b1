"""Who a row of text is about, for the formats that have no fixed column types."""

from arena_dataset import split_of, who_played
from arena_server.data.episodes.archive import Episode, Row


def who_fields(episode: Episode, seat: int) -> Row:
    """The match, its split, the player, the opponents, the condition and the seat's return.

    No value is null, because readers that guess a column's type from its first rows fail on a later one.
    """
    who = who_played(episode, seat)
    return {
        "match_id": episode["match_id"],
        "split": split_of(episode),
        "player": who["model"] or who["player_id"] or "",
        **{name: "" if value is None else value for name, value in who.items()},
        "opponents": [player_id or "" for player_id in who["opponents"]],
    }
