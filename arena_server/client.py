"""Takes a seat on a remote ArenaMCP server. This module is public (see docs/client.md) and needs only httpx2."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urlsplit

import httpx2 as httpx

__all__ = ["Client", "ClientError", "Match", "Turn"]

Reply = dict[str, Any]

_ADDRESS = re.compile(r"(?P<base>https?://[^\s?#@]+?)(?:/mcp/(?P<key>[\w-]+)|/join/(?P<invite>[\w-]+))?/*", re.ASCII)
_SECRET_PATH = re.compile(r"[^/]/(mcp|join|table)/")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_LONGEST_PAUSE = 2.0


class ClientError(Exception):
    """`code` is one of the server's, `unreachable` or `outcome_unknown`. `details` is the rest of the reply."""

    def __init__(self, code: str, message: str, details: Reply | None = None) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = details or {}

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def _parse(address: str) -> tuple[str, str | None, str | None]:
    """The server's address, the agent's key and the invite's code. An error quotes nothing, since it may be secret."""
    found = _ADDRESS.fullmatch(str(address).strip())
    if found and not _SECRET_PATH.search(found["base"]):
        with suppress(ValueError, httpx.InvalidURL):
            if httpx.URL(found["base"]).host and urlsplit(found["base"]).port != 0:
                return found["base"], found["key"], found["invite"]
    wanted = "a server's address, a table's MCP address or an invite link, beginning with http:// or https://"
    raise ClientError("invalid_arguments", f"The client cannot use that address. Give {wanted}.")


class _Connection:
    """Sends a request until it is answered, or until sending it again could do it twice."""

    def __init__(self, base_url: str, retry_seconds: float) -> None:
        parts = urlsplit(base_url)
        self.name = f"{parts.scheme}://{parts.netloc}"
        self.key = ""
        self._retry_seconds = retry_seconds
        self._has_answered = False
        self.http = httpx.Client(
            base_url=base_url,
            timeout=httpx.Timeout(70, connect=10),  # The server answers every call within a minute.
            limits=httpx.Limits(keepalive_expiry=2),  # Sooner than the server closes an idle connection.
            trust_env=parts.hostname not in _LOOPBACK,
        )

    def send(self, method: str, path: str, body: Reply | None = None, *, repeatable: bool = True) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        try:
            request = self.http.build_request(method, path, json=body, headers=headers)
        except (TypeError, ValueError) as invalid:
            raise ClientError("invalid_arguments", f"The arguments must be plain JSON values: {invalid}.") from None
        give_up_at, pause = None, 0.05
        while True:
            asked_to_wait = 0.0
            try:
                response = self.http.send(request)
            except httpx.RequestError as failure:
                cause, in_doubt = type(failure).__name__, not isinstance(failure, _NEVER_SENT)
                error = ClientError("unreachable", f"{self.name} does not answer ({cause}). Is the server running?")
                # This is most likely a wrong address, which a retry will not fix.
                if not (in_doubt or self._has_answered):
                    give_up_at = 0.0
            else:
                self._has_answered = True
                if response.is_success:
                    return response
                cause, in_doubt = f"HTTP {response.status_code}", response.is_server_error
                error = self._refusal(response)
                if not in_doubt and response.status_code != httpx.codes.TOO_MANY_REQUESTS:
                    raise error
                asked_to_wait = _retry_after(response)
            now = time.monotonic()
            give_up_at = now + self._retry_seconds if give_up_at is None else give_up_at
            if in_doubt and not repeatable:
                problem = f"{path.rpartition('/')[2]} failed ({cause}), perhaps after it took effect"
                raise ClientError("outcome_unknown", f"{problem}. Look before you send it again.")
            if now + asked_to_wait >= give_up_at:
                raise error
            time.sleep(max(asked_to_wait, min(pause, give_up_at - now)))
            pause = min(2 * pause, _LONGEST_PAUSE)

    def reply(self, method: str, path: str, body: Reply | None = None, *, repeatable: bool = True) -> Reply:
        response = self.send(method, path, body, repeatable=repeatable)
        reply = _json_object(response)
        if reply.get("ok") is not True:
            raise self._refusal(response)
        return reply

    def _refusal(self, response: httpx.Response) -> ClientError:
        match _json_object(response):
            case {"ok": False, "error": {"code": str(code), "message": str(message)}, **details}:
                return ClientError(code, message.replace(self.key, "<key>") if self.key else message, details)
        problem = f"{self.name} did not answer as an ArenaMCP server does (HTTP {response.status_code})"
        return ClientError("unreachable", f"{problem}. Give its address, a table's MCP address or an invite link.")


def _retry_after(response: httpx.Response) -> float:
    seconds = response.headers.get("retry-after", "")
    return float(seconds) if seconds.isascii() and seconds.isdigit() else 0.0


def _json_object(response: httpx.Response) -> Reply:
    try:
        value = response.json()
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


class Client:
    """A table's agent. An MCP address names its table; a server's address or an invite link gets a new one."""

    def __init__(self, address: str, *, label: str | None = None, retry_seconds: float = 60) -> None:
        base_url, key, self.invite = _parse(address)
        self._connection = _Connection(base_url, retry_seconds)
        self.page_url: str | None = None
        self._label = label
        try:
            tools = self._connection.reply("GET", "/api/tools")["tools"]
            table = {"agent_key": key} if key else self._connection.reply("POST", "/api/tables")
        except ClientError:
            self.close()
            raise
        self._repeatable = {tool["name"] for tool in tools if tool["annotations"]["idempotentHint"]}
        self._connection.key, self.page_url = table["agent_key"], table.get("page_url")
        self.mcp_url = f"{base_url}/mcp/{table['agent_key']}"

    def __repr__(self) -> str:
        return f"<Client of {self._connection.name}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Its matches stay live."""
        self._connection.http.close()

    def call(self, tool: str, /, **arguments: Any) -> Reply:
        """Calls any tool, and returns its reply or raises its error."""
        if not re.fullmatch(r"\w+", tool, re.ASCII):
            raise ClientError("not_found", "That is not a tool's name. GET /api/tools lists them.")
        repeatable = tool in self._repeatable or (tool == "leave_match" and bool(arguments.get("match_id")))
        return self._connection.reply("POST", f"/api/tools/{tool}", arguments, repeatable=repeatable)

    def start(self, environment: str, seats: Sequence[str] | None = None, **options: Any) -> "Match":
        """`options` are the other arguments of `start_match`, such as `seed`, `move_seconds` and `talk`."""
        arguments = {"label": self._label, **options}
        return Match(self, self.call("start_match", environment=environment, seats=seats, **arguments))

    def join(self, invite: str | None = None) -> "Match":
        """Takes a code or a link. The default is the link that this client was given as its address."""
        if not (invite or self.invite):
            raise ClientError("invalid_arguments", "join needs an invite's code or link.")
        return Match(self, self.call("join_match", code=invite or self.invite, label=self._label))

    def resume(self, match_id: str | None = None) -> "Match":
        """A match in which this agent already has a seat. The default is its current one."""
        return Match(self, self.call("get_observation", match_id=match_id))


class Match:
    """One seat of a match. `view` is the latest seat view."""

    def __init__(self, client: Client, reply: Reply) -> None:
        self.view = reply
        self.id: str = reply["match_id"]
        self.seat: int | None = reply["seat"]
        self.environment: str = reply["environment"]
        self.rules: str = reply["rules"]
        self.invites: list[str] = [invite["url"] for invite in reply.get("invites", [])]
        self._client = client
        self._attempts = 0

    def __repr__(self) -> str:
        return f"<Match of {self.environment}, seat {self.seat}, {self.end_reason or 'live'}>"

    @property
    def done(self) -> bool:
        return bool(self.view["done"])

    @property
    def returns(self) -> list[float | None]:
        """By seat. The others' are None until the end."""
        return list(self.view["returns"])

    @property
    def end_reason(self) -> str | None:
        reason: str | None = self.view["end_reason"]
        return reason

    def turns(self) -> Iterator["Turn"]:
        """Waits for each of this seat's turns, until the match ends. A turn whose move was refused comes again."""
        while not self.done:
            if not self.view["your_turn"]:
                self._call("wait_for_turn")
                continue
            attempts = self._attempts
            view = self.view
            extras = {name: view[name] for name in ("inputs", "since_last_turn", "messages") if name in view}
            yield Turn(view["observation"], list(view["legal_actions"]), view["revision"], self, **extras)
            if attempts == self._attempts and not self.done:
                raise ClientError("invalid_arguments", "The turn was not played. Call turn.act, or leave the loop.")

    def say(self, text: str) -> None:
        """To every seat, in a match with talk."""
        self._call("say", text=text)

    def resign(self) -> None:
        self._call("leave_match")

    def export_url(self) -> str:
        return str(self._client.call("export_episodes", match_id=self.id)["url"])

    def export(self) -> str:
        """The finished match as JSONL."""
        return self._client._connection.send("GET", f"/api/episodes?match_id={self.id}").text

    def _act(self, revision: int, **move: Any) -> bool:
        self._attempts += 1
        try:
            self._call("take_action", expected_revision=revision, label=self._client._label, **move)
        except ClientError as error:
            if error.code != "match_over" or not self.done:
                raise
            return False
        return True

    def _call(self, tool: str, **arguments: Any) -> None:
        try:
            self.view = self._client.call(tool, match_id=self.id, **arguments)
        except ClientError as error:
            if "revision" in error.details:  # A refused move comes with the current view.
                self.view = error.details
            raise


@dataclass(frozen=True)
class Turn:
    observation: Any
    legal_actions: list[str]
    revision: int
    _match: Match = field(repr=False)
    inputs: dict[str, Any] = field(default_factory=dict)
    since_last_turn: list[Reply] = field(default_factory=list)
    messages: list[Reply] = field(default_factory=list)

    def act(
        self,
        action: str,
        input: Any = None,  # noqa: A002
        *,
        rationale: str | None = None,
        confidence: int | None = None,
    ) -> bool:
        """Plays once, however often it is sent. False if the match ended first, by a resignation or the clock."""
        given = {} if input is None else {"input": input}  # An older server knows no such argument.
        return self._match._act(self.revision, action=action, rationale=rationale, confidence=confidence, **given)
