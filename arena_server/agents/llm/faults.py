"""What can go wrong with an endpoint, in our own words.

An endpoint's error text can repeat the key, or the prompt and with it a seat's secrets. So it is read here to tell one
fault from another, and goes no further than the file that the operator's `log` names.
"""

import re
import time
from collections.abc import Iterable
from email.utils import parsedate_to_datetime

from arena_server.agents.fallback_causes import PROMPT_FILTERED, PROMPT_TOO_LONG, REPLY_CUT, REPLY_REFUSED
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


_TOO_LONG = re.compile(
    r"context.(length|size|window)|(prompt|input)( \(\d+ tokens\))? is too long|too many tokens"
    r"|maximum model length|exceeds the maximum number of tokens"
)
_FILTERED = re.compile(
    r"content.?filter|content_policy_violation|violating our usage policy"
    r"|content management policy|responsibleaipolicyviolation|response was filtered"
)
# A firewall's page is a 403 as well, so these are only the words of OpenRouter's moderation and guardrails.
_MODERATED = re.compile(r'flagged_input|requires moderation|content_policy_violation|"request blocked: ')
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance.(is too low|exhausted)|credits are depleted"
    r"|specified (workspace )?api usage limits|spend_limit_(reached|exceeded)|budget limit exceeded"
)
_DAILY_QUOTA = re.compile(r'"quotaid":\s*"\w{0,80}perday')
_RETRY_DELAY = re.compile(r'"retrydelay":\s*"([0-9.]+)s"')
_FORMAT = re.compile(r"response_format|schema|grammar|json_object|json mode")
_BAD_KEY = re.compile(r"api.?key")
_NO_MODEL = re.compile(
    r"model.{0,220}(not found|not exist|no longer available)|(invalid|unknown|not a valid) model|model_not_found"
    r'|not_found_error.{0,40}"model: '
)
_SEE_THE_LOG = "Look at the endpoint's own log, or set `log` to keep what it says."


def stopping() -> ArenaError:
    return ArenaError("unavailable", "The server is stopping, so the model's move was not made.")


def cut_reply() -> ModelError:
    """It is not retried, since another try has the same limit and is paid for in full."""
    limits = "max_tokens, max_completion_tokens, generationConfig.maxOutputTokens, or options.num_predict and num_ctx"
    return ModelError(REPLY_CUT, f"Have it think less, or raise the provider's limit in `extra`: {limits}.")


def refused_reply() -> ModelError:
    return ModelError(REPLY_REFUSED, "Look in the game's text for what it objects to, or seat another model.")


def filtered_prompt(http: str = "(HTTP 200)") -> ModelError:
    return ModelError(f"{PROMPT_FILTERED} {http}", "Relax it, or seat another model.")


def broken_off() -> ModelError:
    return TransientError("the endpoint failed in mid-reply", _SEE_THE_LOG)


def refusal(status: int, body: bytes, retry_after: str | None, settings: Iterable[str]) -> ModelError:
    """The fault behind an HTTP status. `settings` are the request's fields that the operator chose."""
    said = body.decode(errors="replace").lower()
    delay = _RETRY_DELAY.search(said)
    wait = _seconds(retry_after or (delay[1] if delay else None))
    return _models_own(status, said) or _of_the_account(status, said, wait) or _other(status, said, wait, settings)


def _models_own(status: int, said: str) -> ModelError | None:
    http = f"(HTTP {status})"
    malformed = status in (400, 422)
    if (malformed and _FILTERED.search(said)) or (status == 403 and _MODERATED.search(said)):
        return filtered_prompt(http)
    if malformed and "max_tokens_exceeded" in said:
        return cut_reply()
    if status == 413 or ((malformed or status == 500) and _TOO_LONG.search(said)):
        advice = "Give it a longer context (Ollama's extra.options.num_ctx, vLLM's --max-model-len), or seat another."
        return TooLongError(f"{PROMPT_TOO_LONG} {http}", advice)
    return None


def _of_the_account(status: int, said: str, wait: float | None) -> ModelError | None:
    http = f"(HTTP {status})"
    if status == 402 and "in_flight_budget" in said:
        advice = "Play fewer matches at once, or add credit."
        return TransientError(f"the account's credit is held for other requests {http}", advice, wait)
    if status == 402 or (status in (400, 403, 429) and _NO_CREDIT.search(said)):
        advice = "Add credit, raise the spending limit, or use another key."
        return ModelError(f"the account has no credit left {http}", advice)
    if status == 429 and _DAILY_QUOTA.search(said):
        return ModelError(f"the account's daily quota is used up {http}", "Wait for the next day, or raise the quota.")
    if status == 429:
        advice = "Play fewer matches at once, or raise `retries`."
        return TransientError(f"the endpoint's rate limit was reached {http}", advice, wait)
    if status == 400 and "failed_precondition" in said:
        advice = "Check that the account has billing set up, and that the provider serves this region."
        return ModelError(f"the endpoint refused access {http}", advice)
    return None


def _other(status: int, said: str, wait: float | None, settings: Iterable[str]) -> ModelError:
    http = f"(HTTP {status})"
    malformed = status in (400, 422)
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
    if status in (408, 409, 425) or status >= 500:
        return TransientError(f"the endpoint failed {http}", _SEE_THE_LOG, wait)
    if 300 <= status < 400:
        advice = "Redirects are not followed, to keep the key in one place. Set `url` to the final address."
        return ModelError(f"the endpoint redirected the request {http}", advice)
    advice = "Check `provider`, `url` and `model`. Most urls end in /v1, Gemini's in /v1beta, and Ollama's in neither."
    return ModelError(f"the endpoint has no chat API at that address {http}", advice)


def _blame(said: str, settings: Iterable[str]) -> str:
    named = [setting for setting in settings if setting.lower() in said]
    if named:
        return f"Its answer mentions {', '.join(named)}: change or remove that in the file of models."
    return f"Its answer names none of the settings. {_SEE_THE_LOG}"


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
