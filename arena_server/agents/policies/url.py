"""A policy that answers over HTTP. Only the operator can name its address, which no message repeats."""

import json
import os
import time
from functools import cache
from typing import Any

import httpx2 as httpx
import orjson

from arena_server.agents.policies.code import PolicyCode
from arena_server.agents.policies.turns import ANSWER_BYTES, ForfeitError, Turn

_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@cache
def _client(_process_id: int, *, through_proxies: bool) -> httpx.Client:
    return httpx.Client(trust_env=through_proxies, limits=httpx.Limits(keepalive_expiry=2))


def ask_url(code: PolicyCode, turn: Turn) -> Any:
    try:
        try:
            body = _post(code, turn)
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
            body = _post(code, turn)  # It may have closed an idle connection just as this was sent.
        return json.loads(body)
    except httpx.TimeoutException:
        raise ForfeitError(f"took more than {code.move_seconds:g} s for a move") from None
    except httpx.HTTPError as error:
        raise ForfeitError(f"could not be reached ({type(error).__name__})") from None
    except (ValueError, RecursionError):
        raise ForfeitError("answered with a body that is not JSON") from None


def _post(code: PolicyCode, turn: Turn) -> bytes:
    client = _client(os.getpid(), through_proxies=httpx.URL(code.source).host not in _LOOPBACK)
    body, deadline = b"", time.monotonic() + code.move_seconds
    request = {"content": orjson.dumps(turn), "headers": _HEADERS, "timeout": code.move_seconds}
    with client.stream("POST", code.source, **request) as response:  # type: ignore[arg-type]
        if not response.is_success:
            raise ForfeitError(f"answered with HTTP {response.status_code}")
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > ANSWER_BYTES:
                raise ForfeitError(f"answered with more than {ANSWER_BYTES:,} bytes")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("The body came too slowly")
    return body
