"""What each format will hold, worked out without writing it. These are the rules of `writing.py`, over totals.

It cannot foresee a match that fails to replay, or an action that Minari cannot store.
"""

from collections import Counter
from typing import Any

from arena_dataset import COMPLETE_ENDINGS
from arena_server.data.exports.formats import CONVERSATIONS, FORMATS, Format
from arena_server.data.store.episodes import EpisodeFilter
from arena_server.data.store.summaries import Rows, Summaries


def forecast(store: Summaries, wanted: EpisodeFilter) -> dict[Format, dict[str, Any]]:
    groups = store.by_moves(wanted)
    return {name: _contents(name, groups, wanted) for name in FORMATS}


def _contents(name: Format, groups: Rows, wanted: EpisodeFilter) -> dict[str, Any]:
    """`cut_short` and `no_decision` count matches that are left out, and `fallbacks` moves of the others."""
    is_archive, is_chat = name == "jsonl", name in CONVERSATIONS
    drops_fallbacks = is_chat or (not is_archive and bool(wanted.interface or wanted.of_seats))
    totals = dict.fromkeys(("matches", "moves", "no_decision", "fallbacks"), 0)
    cut_short: Counter[str] = Counter()
    for group in groups:
        matches, dropped = group["matches"], group["fallbacks"] if drops_fallbacks else 0
        moves = group["length"] if is_archive else group["moves"] - dropped
        if not (is_archive or is_chat or group["end_reason"] in (wanted.end_reason or COMPLETE_ENDINGS)):
            cut_short[group["end_reason"]] += matches
        elif moves or is_archive:
            totals["matches"] += matches
            totals["moves"] += matches * moves
            totals["fallbacks"] += matches * dropped
        else:
            totals["no_decision"] += matches
    return {**totals, "cut_short": cut_short.most_common()}
