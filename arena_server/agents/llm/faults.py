"""What can go wrong with an endpoint, in our own words.

An endpoint's error text can repeat the key, or the prompt and with it a seat's secrets. So it is read here to tell one
fault from another, and goes no further.
"""

import re
import time
from collections.abc import Iterable
from email.utils import parsedate_to_datetime

from arena_server.agents.fallback_causes import PROMPT_FILTERED, PROMPT_TOO_LONG
from arena_server.errors import ArenaError


class ModelError(Exception):
    """`reason` may be shown to anyone. `advice` is for the operator."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.advice = advice


class TransientError(ModelError):
    """Another try may go better."""

    def __init__(self, reason: str, advice: str, retry_after: float | None = None) -> None:
        super().__init__(reason, advice)
        self.retry_after = retry_after


class RejectedError(ModelError):
    """The endpoint would not take the request in this form."""


class SeedRejectedError(RejectedError):
    pass


class TooLongError(ModelError):
    """The prompt does not fit the model's context."""


_TOO_LONG = re.compile(r"context.(length|size|window)|(prompt|input) is too long|too many tokens")
_FILTERED = re.compile(r"content_filter|content_policy_violation|violating our usage policy")
_FORMAT = re.compile(r"response_format|schema|grammar|json_object|json mode")
_BAD_KEY = re.compile(r"api.?key")
_NO_MODEL = re.compile(r"model.{0,220}(not found|not exist)|(invalid|unknown|not a valid) model|model_not_found")


def stopping() -> ArenaError:
    return ArenaError("unavailable", "The server is stopping, so the model's move was not made.")


def refusal(status: int, body: bytes, retry_after: str | None, settings: Iterable[str]) -> ModelError:
    """The fault behind an HTTP status. `settings` are the request's fields that the operator chose."""
    said = body.decode(errors="replace").lower()
    http = f"(HTTP {status})"
    malformed = status in (400, 422)
    if malformed and _FILTERED.search(said):
        return ModelError(f"{PROMPT_FILTERED} {http}", "Relax it, or seat another model.")
    if status == 413 or ((malformed or status == 500) and _TOO_LONG.search(said)):
        advice = "Give it a longer context (for Ollama, extra.options.num_ctx), or seat another model."
        return TooLongError(f"{PROMPT_TOO_LONG} {http}", advice)
    if malformed and re.search(r"\bseed\b", said):
        return SeedRejectedError(f"the endpoint rejected the request {http}", _blame(said, settings))
    about_format = (malformed or status in (500, 501)) and _FORMAT.search(said)
    if about_format or (malformed and not _BAD_KEY.search(said) and not _NO_MODEL.search(said)):
        return RejectedError(f"the endpoint rejected the request {http}", _blame(said, settings))
    if status in (401, 403, 407) or (malformed and _BAD_KEY.search(said)):
        advice = "Put a key that may use this model in the variable that key_variable names, and start again."
        return ModelError(f"the endpoint refused access {http}", advice)
    if status < 500 and _NO_MODEL.search(said):
        advice = "Correct `model`, or fetch the model (for Ollama, with `ollama pull`)."
        return ModelError(f"the endpoint does not have the model {http}", advice)
    if status == 402 or (status == 429 and "insufficient_quota" in said):
        return ModelError(f"the account has no credit left {http}", "Add credit, or use another key.")
    if status == 429:
        advice = "Play fewer matches at once, or raise `retries`."
        return TransientError(f"the endpoint's rate limit was reached {http}", advice, _seconds(retry_after))
    if status in (408, 409, 425) or status >= 500:
        return TransientError(f"the endpoint failed {http}", "Look at the endpoint's own log.", _seconds(retry_after))
    if 300 <= status < 400:
        advice = "Redirects are not followed, to keep the key in one place. Set `url` to the final address."
        return ModelError(f"the endpoint redirected the request {http}", advice)
    advice = "Check `provider`, `url` and `model`. An OpenAI-compatible url mostly ends in /v1, and Ollama's does not."
    return ModelError(f"the endpoint has no chat API at that address {http}", advice)


def _blame(said: str, settings: Iterable[str]) -> str:
    named = [setting for setting in settings if setting.lower() in said]
    if named:
        return f"Its answer mentions {', '.join(named)}: change or remove that in the file of models."
    return "Check `model`, `temperature` and `extra`, and look at the endpoint's own log."


def _seconds(retry_after: str | None) -> float | None:
    """The header holds seconds or a date."""
    if retry_after is None:
        return None
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
