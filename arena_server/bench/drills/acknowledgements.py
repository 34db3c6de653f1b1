"""What the clients were told, and whether the server's export agrees."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from arena_server.bench.drills.report import Report

FAULTS = ("moves_lost", "moves_doubled", "moves_invented", "moves_altered", "matches_lost_or_altered")


@dataclass
class Acknowledgements:
    # Each acknowledged move under its rationale, which no other move has: the fields that its row must hold.
    moves: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Each match's ending, as each of its seats was told it.
    endings: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def note_move(self, view: Mapping[str, Any], action: str, rationale: str) -> None:
        """`view` is what the move was chosen from, so it also holds the bots' moves that the seat had been shown."""
        self.moves[rationale] = {"action": action} | {name: view[name] for name in ("match_id", "seat", "observation")}

    def note_view(self, view: Mapping[str, Any]) -> None:
        told = self.endings.setdefault(view["match_id"], [])
        if view["done"]:
            told.append({name: view[name] for name in ("end_reason", "returns")})

    def compare(self, rows: Iterable[Mapping[str, Any]], report: Report) -> None:
        """`rows` are an export's, taken once every match has ended and every move has been answered."""
        report.count("moves_acknowledged", len(self.moves))
        report.watch_for(*FAULTS)
        stored, exported = Counter[str](), set()
        for row in rows:
            decisions = [row]
            if row["type"] == "episode":
                exported.add(row["match_id"])
                self._compare_ending(row, report)
                decisions = [{**held, "match_id": row["match_id"]} for held in row["pending_actions"] or ()]
            for decision in decisions:
                if decision["interface"] != "bot":
                    stored[decision["rationale"]] += 1
                    self._compare_move(decision, report)
        for name, move in self.moves.items():
            if not stored[name]:
                report.fault("moves_lost", f"{name} of {move['match_id']} was acknowledged, and is not in the export.")
            elif stored[name] > 1:
                report.fault("moves_doubled", f"{name} of {move['match_id']} is in the export {stored[name]} times.")
        for match_id in sorted(self.endings.keys() - exported):
            report.fault("matches_lost_or_altered", f"{match_id} was played, and is not in the export.")

    def _compare_move(self, row: Mapping[str, Any], report: Report) -> None:
        name = f"{row['rationale']} of {row['match_id']}"
        if (move := self.moves.get(row["rationale"])) is None:
            report.fault("moves_invented", f"{name} is in the export, and was never acknowledged.")
        elif differing := [key for key, value in move.items() if row[key] != value]:
            report.fault("moves_altered", f"{name} has another {differing[0]} in the export.")

    def _compare_ending(self, episode: Mapping[str, Any], report: Report) -> None:
        match_id, stored = episode["match_id"], {name: episode[name] for name in ("end_reason", "returns")}
        if match_id not in self.endings:
            report.fault("matches_lost_or_altered", f"{match_id} is in the export, and no client was told of it.")
        elif told := next((ending for ending in self.endings[match_id] if ending != stored), None):
            report.fault("matches_lost_or_altered", f"A seat of {match_id} was told {told}. The export has {stored}.")
