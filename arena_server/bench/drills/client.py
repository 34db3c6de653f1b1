"""A client that does as the manual says: it sends again what got no answer, and writes down what did."""

import asyncio
import time
from contextlib import closing
from typing import Any, Self

from arena_server.bench.drills.drill import Drill
from arena_server.bench.drills.report import BrokenError, UnavailableError
from arena_server.bench.drills.server import TIMEOUT_SECONDS
from arena_server.bench.loopback import Running, Wire
from arena_server.data.store import Store
from arena_server.data.store.urls import sqlite_url
from arena_server.engine.sandbox.worker import Worker
from arena_server.server.authoring.drafts import Drafts

Reply = dict[str, Any]

_IDLE_SECONDS = 30  # Sooner than the server closes an idle connection.
_WRITES = ("start_match", "join_match", "take_action", "leave_match")


class Client:
    def __init__(self, drill: Drill) -> None:
        self._drill = drill
        self._key = ""
        self._wire: Wire | None = None
        self._reached: Running | None = None
        self._used_at = 0.0
        self.page_url = ""

    @classmethod
    async def new(cls, drill: Drill) -> Self:
        table = cls(drill)
        made = _accepted(await table._send("/api/tables", {}), "A new table")
        table._key, table.page_url = made["agent_key"], made["page_url"]
        return table

    async def add_game(self, name: str, source: str) -> str:
        """Straight into the store, since the checks that the tool would run are not what is drilled."""
        self._drill.keep_source(name, source)
        return await asyncio.to_thread(self._store_draft, source)

    async def ask(self, tool: str, **arguments: Any) -> Reply:
        """Until it is answered, with a refusal or not."""
        report, resent = self._drill.report, False
        while (reply := await self._send_after_outages(tool, arguments)) is None:
            resent = True
            report.count("moves_in_flight_at_a_kill", tool == "take_action")
        if reply.get("duplicate") and resent:
            report.count("of_those_saved_before_the_kill")
        elif reply.get("duplicate"):
            report.find("A move that had been refused, or never sent, was answered as a duplicate.")
        return reply

    async def call(self, tool: str, **arguments: Any) -> Reply:
        return _accepted(await self.ask(tool, **arguments), tool)

    async def start(self, environment: str, seats: list[str], **options: Any) -> Reply:
        """A start cannot be sent twice. If its answer is lost, the match that it may have made is resigned."""
        setup = {"environment": environment, "seats": seats, **options}
        while (reply := await self._send_after_outages("start_match", setup)) is None:
            current = await self.ask("get_observation")
            if current["ok"] and current["match_id"] not in self._drill.acknowledged.endings:
                await self.resign(current)
        return self._noted(reply, "start_match")

    async def move(self, view: Reply, action: str | None = None) -> Reply:
        """Returns the next view, which is the last if the game broke or the match had ended first."""
        drill = self._drill
        action, name = action or drill.chance.choice(view["legal_actions"]), f"Move {next(drill.move_numbers)}"
        reply = await self.ask(
            "take_action", match_id=view["match_id"], action=action, expected_revision=view["revision"], rationale=name
        )
        self._noted(reply, f"{name} of {view['match_id']}")
        if reply["ok"] or reply["error"]["code"] == "game_error":  # The move that broke a game is kept as pending.
            drill.acknowledged.note_move(view, action, name)
        return reply

    async def resign(self, view: Reply) -> Reply:
        return self._noted(await self.ask("leave_match", match_id=view["match_id"]), "leave_match")

    def _noted(self, reply: Reply, what: str) -> Reply:
        self._drill.acknowledged.note_view(reply if reply.get("done") else _accepted(reply, what))
        return reply

    def _store_draft(self, source: str) -> str:
        with closing(Store(sqlite_url(self._drill.server.data / "arena.db"))) as store, Worker() as worker:
            table = store.tables.find("agent_key", self._key)
            assert table is not None
            return Drafts(store.environments, worker).create(table, source).id

    async def _send_after_outages(self, tool: str, arguments: dict[str, Any]) -> Reply | None:
        """None if the server was killed after it had been sent the request, and before it answered."""
        while True:
            outage_end = self._drill.outage_end
            reply = await self._send(f"/api/tools/{tool}", arguments)
            outage_end = outage_end or self._drill.outage_end
            if reply is None or outage_end is None or tool not in _WRITES or not _says_nothing_changed(reply):
                return reply
            self._drill.report.count("moves_refused_whole" if tool == "take_action" else "other_calls_refused_whole")
            await outage_end.wait()

    async def _send(self, path: str, arguments: dict[str, Any]) -> Reply | None:
        server = self._drill.server
        wire, reached = await self._connected()
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await wire.ask(path, self._key, arguments)
        except TimeoutError:
            raise BrokenError(f"{path} got no answer in {TIMEOUT_SECONDS} s.") from None
        except (OSError, EOFError):
            if server.running is reached:
                raise BrokenError(f"The server hung up on {path}. Its log ends: {server.log_tail}") from None
            return None
        except ValueError:
            raise BrokenError(f"The answer to {path} is not JSON. The log ends: {server.log_tail}") from None
        finally:
            self._used_at = time.monotonic()

    async def _connected(self) -> tuple[Wire, Running]:
        """Returns only while that server lives, so a request to a dead one is never counted as in flight."""
        server = self._drill.server
        while True:
            running = await server.when_up()
            if self._wire and self._reached is running and time.monotonic() < self._used_at + _IDLE_SECONDS:
                return self._wire, running
            if self._wire:
                self._wire.close()
                self._drill.wires.discard(self._wire)
            try:
                self._wire, self._reached, self._used_at = await Wire.to(running), running, time.monotonic()
                self._drill.wires.add(self._wire)
            except OSError as error:
                if server.running is running:
                    raise BrokenError(f"No connection: {error}. The server's log ends: {server.log_tail}") from None


def _says_nothing_changed(reply: Reply) -> bool:
    error = reply.get("error", {})
    return error.get("code") == "unavailable" and "Nothing changed" in error["message"]


def _accepted(reply: Reply | None, what: str) -> Reply:
    assert reply is not None
    if not reply["ok"]:
        refusal = UnavailableError if reply["error"]["code"] == "unavailable" else BrokenError
        raise refusal(f"{what} was refused ({reply['error']['code']}): {reply['error']['message']}")
    return reply
