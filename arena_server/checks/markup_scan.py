"""Reads a board's markup: what the sanitiser would strip, which controls can be reached, and what text shows."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import nh3

from arena_server.checks.formatting import clip
from arena_server.engine import markup
from arena_server.engine.state import Board

# Possessive, so that no markup can make a scan slow.
_TAG = re.compile(r"""<(/?)([a-zA-Z][^\s/<>]*+)((?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+)>""")
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_FETCH = re.compile(r"""@import|url\(\s*+["']?+\s*+(?!#)[^)]{0,40}\)?""", re.I)
_ACCIDENT = re.compile(r"undefined|NaN|\[object Object\]")

_TAGS = {tag.lower() for tag in markup.HTML_TAGS | markup.SVG_TAGS}
_ATTRIBUTES = {attribute.lower() for attribute in markup.ATTRIBUTES}
# Stripped too, but the board looks and plays the same without them.
_NEEDLESS_TAGS = {"html", "head", "body"}
_NEEDLESS_ATTRIBUTES = {"xmlns", "xmlns:xlink", "version", "focusable", "draggable", "alt", "name", "for", "translate"}
_SPOKEN_ATTRIBUTES = ("aria-label", "title")
_ADVICE = {
    "style": "Return the styles in css, not in a <style> element.",
    "script": "Remove the script: a board is only markup, and a control is an element with data-action.",
    "img": "Draw pictures with inline SVG, CSS or emoji.",
    "image": "Draw pictures with inline SVG, CSS or emoji.",
}
_NO_FETCH = "Draw it with inline SVG, gradients or system fonts; only url(#id) works."


class Stripped(NamedTuple):
    what: str
    repair: str
    clue: str


class MissingValue(NamedTuple):
    """A word that JavaScript printed for a missing value. It is `shown` unless it is only in a class or a style."""

    word: str
    context: str
    shown: bool


class Scan(NamedTuple):
    stripped: Stripped | None
    controls: frozenset[str]
    # Controls behind a data-after that no data-pick opens.
    locked: frozenset[str]
    missing_value: MissingValue | None


def scan(board: Board) -> Scan:
    clean = markup.sanitise(board).html
    controls, locked = _controls(clean)
    return Scan(next(_stripped(board), None), controls, locked, _missing_value(clean, board.css))


def has_tag_or_attribute(text: str, name: str) -> bool:
    """As a browser would parse it, with nothing stripped."""
    tags = set(markup.HTML_TAGS | markup.SVG_TAGS)
    with_it, without = (nh3.clean(text, tags=tags | kept, attributes={"*": kept}) for kept in ({name}, set[str]()))
    return with_it != without


@lru_cache(4096)
def _attributes(text: str) -> dict[str, str]:
    found = reversed(_ATTRIBUTE.findall(text))
    return {name.lower(): html.unescape("".join(values)) for name, *values in found}


def _stripped(board: Board) -> Iterator[Stripped]:
    for closing, tag, attributes in dict.fromkeys(_TAG.findall(_COMMENT.sub("", board.html))):
        tag = tag.lower()
        if closing or tag in _NEEDLESS_TAGS:
            continue
        if tag not in _TAGS:
            advice = _ADVICE.get(tag, "Use plain layout elements, inline SVG, and buttons with data-action.")
            yield Stripped(f"the tag <{clip(tag, 30)}>, which the board strips", advice, f"<{tag}")
        for name, value in _attributes(attributes).items():
            if not _is_kept(tag, name, value):
                advice = (
                    'Mark a control with data-action="<action id>" in its place.'
                    if name.startswith("on")
                    else "Remove it, or get its effect from css."
                )
                yield Stripped(
                    f"the attribute {clip(name, 30)} on <{clip(tag, 30)}>, which the board strips", advice, name
                )
            elif not name.startswith(("data-", "aria-", "title")) and (fetch := _FETCH.search(value)):
                yield Stripped(f"{fetch[0]} in an attribute, which never loads", _NO_FETCH, "url")
    if fetch := _FETCH.search(_CSS_COMMENT.sub("", board.css)):
        yield Stripped(f"{fetch[0]} in its css, which never loads", _NO_FETCH, fetch[0].partition("(")[0])


def _is_kept(tag: str, name: str, value: str) -> bool:
    if name in ("href", "xlink:href"):
        return tag == "use" and value.startswith("#")
    return name in _ATTRIBUTES or name in _NEEDLESS_ATTRIBUTES or name.startswith(tuple(markup.ATTRIBUTE_PREFIXES))


def _controls(clean: str) -> tuple[frozenset[str], frozenset[str]]:
    """Sanitised markup closes every element, so a stack gives each one the picks that it waits for."""
    waiting: list[frozenset[str]] = [frozenset()]
    actions: list[tuple[str, frozenset[str]]] = []
    picks: list[tuple[str, frozenset[str]]] = []
    for closing, tag, text in _TAG.findall(clean):
        if closing:
            del waiting[max(1, len(waiting) - 1) :]
            continue
        attributes = _attributes(text) if "data-" in text else {}
        needs = waiting[-1] | {attributes["data-after"]} if "data-after" in attributes else waiting[-1]
        actions += [(attributes["data-action"], needs)] if "data-action" in attributes else []
        picks += [(attributes["data-pick"], needs)] if "data-pick" in attributes else []
        waiting += [] if tag in markup.VOID_TAGS else [needs]
    opened: set[str] = set()
    while newly := {pick for pick, needs in picks if needs <= opened} - opened:
        opened |= newly
    reached = frozenset(action for action, needs in actions if needs <= opened)
    return reached, frozenset(action for action, _ in actions) - reached


def _missing_value(clean: str, css: str) -> MissingValue | None:
    if not _ACCIDENT.search(clean + css):
        return None
    tags = [_attributes(text) for _, _, text in _TAG.findall(clean)]
    spoken = [attributes.get(name, "") for attributes in tags for name in _SPOKEN_ATTRIBUTES]
    printed = re.findall(r"""content\s*+:\s*+["'][^"']*+""", css)
    for text, shown in [(" ".join([_TAG.sub(" ", clean), *spoken, *printed]), True), (f"{clean} {css}", False)]:
        if found := _ACCIDENT.search(text):
            return MissingValue(found[0], " ".join(text[max(0, found.start() - 30) : found.end() + 30].split()), shown)
    return None
