"""Counts what an export holds, for its dataset card and for the command's summary."""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arena_dataset import SPLITS, split_of
from arena_server.data.episodes.archive import Episode, Row
from arena_server.data.exports.token_lengths import TokenLengths

_LEFT_OUT_REASONS = {
    "no_decision": "with no such decision",
    "no_replay": "that did not replay",
    "nul_in_action": "with a NUL character in an action, which Minari's files cannot hold",
    "no_encoding": "that the game's codec cannot turn into numbers",
}


class GameRevision(NamedTuple):
    id: str
    revision: int
    name: str
    code_hash: str
    validated: bool


class Player(NamedTuple):
    player_type: str
    interface: str
    name: str  # a model's or a bot's


@dataclass
class Tally:
    games: Counter[GameRevision] = field(default_factory=Counter)
    endings: Counter[str] = field(default_factory=Counter)
    players: Counter[Player] = field(default_factory=Counter)
    matches: Counter[str] = field(default_factory=Counter)  # by split
    decisions: Counter[str] = field(default_factory=Counter)
    caveats: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)  # matches, by reason
    missing_sources: list[str] = field(default_factory=list)
    repeated: int = 0  # further copies of matches, which were not written
    unsigned: str | None = None  # why a folder has no proof
    tokens: TokenLengths = field(default_factory=TokenLengths)
    notes: dict[str, str] = field(default_factory=dict)  # by game
    # By split, a hash of each match's game and seed. An array takes 8 bytes for each.
    deals: dict[str, "array[int]"] = field(default_factory=lambda: {split: array("q") for split in SPLITS})

    def count(self, episode: Episode, steps: Sequence[Row]) -> None:
        """`steps` are those of its step rows that were written."""
        split = split_of(episode)
        self.games[GameRevision(*(episode["environment"][name] for name in GameRevision._fields))] += 1
        self.endings[episode["end_reason"]] += 1
        self.matches[split] += 1
        self.deals[split].append(hash((episode["environment"]["id"], episode["seed"])))
        self.decisions[split] += len(steps)
        self.caveats["seed_chosen"] += episode["seed_chosen"]
        self.caveats["shared_table"] += any(seat["shared_table"] for seat in episode["seats"])
        for step in steps:
            seat = episode["seats"][step["seat"]]
            name = seat["model"] or (seat["player_type"] == "bot" and seat["label"]) or ""
            self.players[Player(seat["player_type"] or "", step["interface"], name)] += 1
            self.caveats["fallback"] += bool(step["fallback"])

    def shared_deals(self) -> int:
        """How many held-out matches have the deal of a match in an earlier split."""
        train, validation, test = (self.deals[split] for split in SPLITS)
        trained = {*validation, *test}.intersection(train)
        known = trained.union(validation)
        return sum(deal in trained for deal in validation) + sum(deal in known for deal in test)

    def summary(self) -> dict[str, Any]:
        counts: dict[str, Any] = {"episodes": self.matches.total(), "decisions": self.decisions.total()}
        omitted = {"left_out": dict(self.left_out), "missing_sources": self.missing_sources}
        counts |= {"tokens": self.tokens.summary()} if self.tokens else {}
        warnings = {"shared_deals": self.shared_deals(), "notes": self.note_lines()}
        return {**counts, **omitted, "repeated": self.repeated, "unsigned": self.unsigned, **warnings}

    def note_lines(self) -> list[str]:
        return [f"{game}: {note}" for game, note in self.notes.items()]

    def left_out_text(self) -> str:
        return ", ".join(
            f"{count:,} {_LEFT_OUT_REASONS.get(reason, reason)}" for reason, count in self.left_out.most_common()
        )

    def advice(self) -> str:
        cut_short = self.left_out.keys() - _LEFT_OUT_REASONS.keys()
        return "To get the transitions of matches that were cut short, name their end reasons." if cut_short else ""
