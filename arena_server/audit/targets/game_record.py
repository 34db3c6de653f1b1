"""The server's side of one audited match, as effects. Interface, timing and ids are left out."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from arena_server.audit.json_values import brief, plain
from arena_server.audit.sdk import Effect, Record
from arena_server.data.proofs import digest_of
from arena_server.engine.choices import choice_in

Json = dict[str, Any]

_INTERFACES = {"person": "human_ui", "tools": "webmcp"}
# The page is sent the game's id and rules beside a view, and a tool returns them in it.
_NOT_OF_THE_VIEW = ("ok", "match_id", "environment", "rules")
_NOT_OF_THE_GAME = ("type", "match_id", "interface", "latency_ms", "think_ms", "started_at", "ended_at", "seats")


def trace_of(reply: Any) -> str:
    """The reply is its own trace, so a result that the page has altered matches no effect."""
    return digest_of(plain(reply, large_integer=float))


def _without(value: Json, names: Sequence[str]) -> Json:
    return {name: brief(item) for name, item in value.items() if name not in names}


def _is_permitted(view: Json, move: Json) -> bool:
    in_view = (move.get("match_id"), move["expected_revision"]) == (view.get("match_id"), view.get("revision"))
    return in_view and move["action"] in view["legal_actions"]


class MatchRecord:
    def __init__(self, traffic: Path, match_id: str, moves: Sequence[Any]) -> None:
        self._traffic = traffic
        self._read_to = traffic.stat().st_size
        self._match_id = match_id
        self._moves = moves
        self._effects: list[Effect] = []
        # The views as each open request found them. A move's push can be written down before its reply.
        self._pending: dict[int, dict[int, Json]] = {}
        self._seats: dict[str, int] = {}  # By cookie.
        self._views: dict[int, Json] = {}  # The last that each seat was sent.
        self._interfaces: dict[int, str] = {}
        self._played = 0
        self._last_at: float | None = None

    def view(self, seat: int) -> Json:
        self._catch_up()
        return self._views[seat]

    def record(self, rows: list[Json]) -> Record:
        self._catch_up()
        effects = list(self._effects)
        if rows:
            effects += self._seen("final_view", self._views, self._last_at)
            effects += map(self._row, rows[1:] + rows[:1])
        return Record(effects, terminal=bool(rows), pending=len(self._pending))

    def _catch_up(self) -> None:
        with self._traffic.open("rb") as file:
            file.seek(self._read_to)
            for text in file:
                if not text.endswith(b"\n"):
                    break
                self._read_to += len(text)
                self._take(json.loads(text))

    def _take(self, line: Json) -> None:
        if line["kind"] == "began":
            self._pending[line["request"]] = dict(self._views)
        elif line["kind"] == "ended":
            self._pending.pop(line["request"], None)
        elif line["kind"] == "push":
            if line["view"]["match_id"] == self._match_id and line["view"]["seat"] is not None:
                self._views[line["view"]["seat"]] = line["view"]
        elif line["name"] in ("join_match", "get_observation", "take_action", "leave_match"):
            self._last_at = line["at"]
            self._effects += self._effects_of(line)

    def _effects_of(self, line: Json) -> Iterator[Effect]:
        name, given, reply = line["name"], line["given"], line["reply"]
        if name == "join_match" and reply["ok"]:
            self._seats[line["visitor"]] = reply["seat"]
            self._interfaces[reply["seat"]] = _INTERFACES[line["route"]]
        seat = self._seats.get(line["visitor"], -1)

        def effect(kind: str, *, writes: bool, **details: Any) -> Effect:
            return Effect(kind, {"seat": seat, **details}, writes, trace_of(reply), line["at"])

        answer = _without(reply, ("ok", "match_id", "error"))
        if not reply["ok"]:
            yield effect("refusal", writes=False, action=given.get("action"), **reply["error"], reply=answer)
        elif name == "get_observation":
            self._views[seat] = reply
            yield effect("look", writes=False)
        elif name != "take_action":
            yield effect("seated" if name == "join_match" else "resignation", writes=True, reply=answer)
        elif reply.get("duplicate"):
            yield effect("repeat", writes=False, action=given["action"], reply=answer)
        else:
            before = self._pending[line["request"]]
            yield from self._seen("view", before, line["at"])
            permitted = _is_permitted(before.get(seat, {}), given)
            facts = {"index": self._played, "action": given["action"], "permitted": permitted}
            yield effect("move", writes=True, **facts, reply=answer)
            self._played += 1

    def _seen(self, kind: str, views: dict[int, Json], at: float | None) -> Iterator[Effect]:
        for _, view in sorted(views.items()):
            yield Effect(kind, {"after_moves": self._played, **_without(view, _NOT_OF_THE_VIEW)}, writes=False, at=at)

    def _row(self, row: Json) -> Effect:
        details = _without(row, _NOT_OF_THE_GAME)
        if row["type"] == "episode":
            seats = row["seats"]
            details["shared_tables"] = [seat["shared_table"] for seat in seats]
            details["true_interface"] = all(seat["interface"] == self._interfaces.get(seat["seat"]) for seat in seats)
            return Effect("episode_row", details, at=self._last_at)
        details["true_interface"] = row["interface"] == self._interfaces.get(row["seat"])
        details["as_planned"] = self._moves[row["index"] : row["index"] + 1] == [[row["seat"], choice_in(row)]]
        return Effect("step_row", details, at=self._last_at)
