"""A recruiting site's id for a participant, and the address that takes them back to the site."""

import re
from collections.abc import Sequence
from urllib.parse import quote, urlsplit

from arena_server.data.store.studies import Participant, Study
from arena_server.errors import ArenaError

# A placeholder that the site did not fill in, such as {{%PROLIFIC_PID%}}, would make everyone the same person.
_SITE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,199}")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}")
_URL_CHARS = 2000


def site_id_among(values: Sequence[str]) -> str:
    """A site may add its parameter to a link that has it already."""
    ids = {value.strip() for value in values if _SITE_ID.fullmatch(value.strip())}
    if len(ids) != 1:
        problem = "This link does not say who you are."
        raise ArenaError("invalid_arguments", f"{problem} Open the study from the site where you signed up for it.")
    return ids.pop()


def check_recruiting(participant_param: str | None, completion_url: str | None) -> None:
    if participant_param is not None and not re.fullmatch(r"[A-Za-z0-9_.-]{1,100}", participant_param):
        raise ArenaError("invalid_arguments", "--participant-param takes a parameter's name, such as PROLIFIC_PID.")
    if completion_url is None:
        return
    if not _is_web_address(completion_url):
        raise ArenaError("invalid_arguments", "--completion-url takes a whole address that starts with https://.")
    known = {"{code}", "{participant}"} if participant_param else {"{code}"}
    if unknown := set(_PLACEHOLDER.findall(completion_url)) - known:
        advice = "Only {code} is filled in, and {participant} with --participant-param."
        raise ArenaError("invalid_arguments", f"--completion-url has {min(unknown)}. {advice}")


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_plain = len(url) <= _URL_CHARS and url.isprintable() and " " not in url
    return is_plain and parts.scheme in ("http", "https") and bool(parts.hostname) and "{" not in parts.netloc


def return_address(study: Study, participant: Participant) -> str | None:
    """It may hold the site's own completion code, so it is only for someone who has finished."""
    url = study.completion_url
    return url and url.replace("{code}", participant.code).replace("{participant}", quote(participant.site_id or ""))
