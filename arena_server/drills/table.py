"""A client that does as the manual says: it sends again what got no answer, and writes down what did."""

import asyncio
import time
from typing import Any, Self

from arena_server.bench.wire import Running, Wire
from arena_server.drills.drill import Drill
from arena_server.drills.report import BrokenError
from arena_server.drills.server import PATIENCE_SECONDS

Reply = dict[str, Any]

_IDLE_SECONDS = 30  # Sooner than the server closes an idle connection.
_RETRY_SECONDS = 0.1


class Table:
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

    async def send(self, tool: str, **arguments: Any) -> Reply | None:
        """Once. None if the server was killed after it had been sent the request, and before it answered."""
        return await self._send(f"/api/tools/{tool}", arguments)

    async def ask(self, tool: str, **arguments: Any) -> Reply:
        """Until it is answered, with a refusal or not."""
        resent = False
        while (reply := await self.send(tool, **arguments)) is None or self._refused_for_the_disk(tool, reply):
            if reply is not None:
                await asyncio.sleep(_RETRY_SECONDS)
            elif tool == "take_action":
                self._drill.report.count("moves_in_flight_at_a_kill")
                resent = True
        if reply.get("duplicate") and resent:
            self._drill.report.count("of_those_saved_before_the_kill")
        elif reply.get("duplicate"):
            self._drill.report.find("A move that had been refused, or never sent, was answered as a duplicate.")
        return reply

    async def call(self, tool: str, **arguments: Any) -> Reply:
        return _accepted(await self.ask(tool, **arguments), tool)

    async def start(self, environment: str, seats: list[str], **options: Any) -> Reply:
        """A start cannot be sent twice. If its answer is lost, the match that it may have made is resigned."""
        ledger = self._drill.ledger
        while True:
            reply = await self.send("start_match", environment=environment, seats=seats, **options)
            if reply is None:
                current = await self.ask("get_observation")
                if current["ok"] and current["match_id"] not in ledger.endings:
                    await self.resign(current)
            elif self._refused_for_the_disk("start_match", reply):
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                ledger.note_view(_accepted(reply, "start_match"))
                return reply

    async def move(self, view: Reply, action: str | None = None) -> Reply:
        """Returns the next view, which is the last if another seat had ended the match first."""
        drill = self._drill
        action, name = action or drill.chance.choice(view["legal_actions"]), f"Move {next(drill.move_numbers)}"
        reply = await self.ask(
            "take_action", match_id=view["match_id"], action=action, expected_revision=view["revision"], rationale=name
        )
        if reply["ok"] or reply["error"]["code"] != "match_over":
            _accepted(reply, f"{name} of {view['match_id']}")
            drill.ledger.note_move(view, action, name)
        drill.ledger.note_view(reply)
        return reply

    async def resign(self, view: Reply) -> Reply:
        reply = await self.ask("leave_match", match_id=view["match_id"])
        self._drill.ledger.note_view(reply if reply.get("done") else _accepted(reply, "leave_match"))
        return reply

    def _refused_for_the_disk(self, tool: str, reply: Reply) -> bool:
        if reply["ok"] or not self._drill.disk_is_full or tool in ("get_observation", "wait_for_turn"):
            return False
        if not is_refusal_to_save(reply):
            return False
        self._drill.report.count("writes_refused")
        return True

    async def _send(self, path: str, arguments: dict[str, Any]) -> Reply | None:
        server = self._drill.server
        wire, reached = await self._connected()
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await wire.ask(path, self._key, arguments)
        except TimeoutError:
            raise BrokenError(f"{path} got no answer in {PATIENCE_SECONDS} s.") from None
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


def is_refusal_to_save(reply: Reply) -> bool:
    return (
        not reply["ok"] and reply["error"]["code"] == "unavailable" and "Nothing changed" in reply["error"]["message"]
    )


def _accepted(reply: Reply | None, what: str) -> Reply:
    assert reply is not None
    if not reply["ok"]:
        raise BrokenError(f"{what} was refused ({reply['error']['code']}): {reply['error']['message']}")
    return reply
