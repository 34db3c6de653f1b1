"""Tells a link preview or a prefetch from a visit, as far as a request says which it is."""

import re

from starlette.datastructures import Headers

_PURPOSE_HEADERS = ("sec-purpose", "purpose", "x-purpose", "x-moz")
# Not plain "bot", which is what a person here may well call their own script.
_FETCHERS = re.compile(
    r"preview|crawler|spider|compatible;|\+https?://"
    r"|slack|discord|telegrambot|twitterbot|facebookexternalhit|facebot|meta-external|whatsapp|linkedinbot|skype"
    r"|mattermost|rocket\.chat|synapse|mastodon|cardyb|redditbot|applebot|googlebot|google-|viber|kakaotalk-scrap"
    r"|iframely|embedly|ms-office|microsoft office",
    re.IGNORECASE,
)


def is_preview(headers: Headers) -> bool:
    return any(name in headers for name in _PURPOSE_HEADERS) or bool(_FETCHERS.search(headers.get("user-agent", "")))
