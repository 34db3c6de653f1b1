"""Notices a match that arrives twice, as it does from exports that overlap."""

import hashlib
from typing import Literal

import orjson

from arena_dataset import pandas_advice
from arena_server.data.episodes.archive import Episode, place_of, without_steps


class Repeats:
    def __init__(self) -> None:
        self._digests: dict[str, bytes] = {}

    def compare(self, episode: Episode) -> Literal["new", "same", "other"]:
        """How its rows compare with those of the first match that had its id."""
        hashed = hashlib.blake2b(digest_size=16)
        for row in (without_steps(episode), *episode["steps"]):
            hashed.update(orjson.dumps(row, option=orjson.OPT_SORT_KEYS))
        digest = hashed.digest()
        if (first := self._digests.get(episode["match_id"])) is None:
            self._digests[episode["match_id"]] = digest
            return "new"
        return "same" if first == digest else "other"


def id_conflict(episode: Episode, other: str = "an earlier match") -> str:
    file, line = place_of(episode)
    return f"{file}:{line}: match {episode['match_id']} has the id of {other}, and other rows{pandas_advice(episode)}."
