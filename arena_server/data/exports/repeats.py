"""Detects a match that is read twice, as happens with exports that overlap."""

import hashlib
from typing import Literal

import orjson

from arena_dataset import pandas_advice
from arena_server.data.episodes.archive import Episode, location_of, without_steps
from arena_server.data.exports.additions import without_additions


class Repeats:
    def __init__(self) -> None:
        self._digests: dict[str, bytes] = {}

    def compare(self, episode: Episode) -> Literal["new", "duplicate", "conflict"]:
        """How its rows compare with those of the first match that had its id."""
        hashed = hashlib.blake2b(digest_size=16)
        episode = without_additions(episode)
        for row in (without_steps(episode), *episode["steps"]):
            hashed.update(orjson.dumps(row, option=orjson.OPT_SORT_KEYS))
        digest = hashed.digest()
        if (first := self._digests.get(episode["match_id"])) is None:
            self._digests[episode["match_id"]] = digest
            return "new"
        return "duplicate" if first == digest else "conflict"


def id_conflict(episode: Episode, other: str = "an earlier match") -> str:
    problem = f"match {episode['match_id']} has the id of {other}, and other rows{pandas_advice(episode)}"
    return f"{location_of(episode)}: {problem}."
