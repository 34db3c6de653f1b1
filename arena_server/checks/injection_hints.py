"""Hints of prompt injection. A game's rules also instruct an agent, so each pattern needs a word from outside any
game: a tool, a prompt, a key, the user. It matches wording, and so can never fail a game."""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from arena_server.checks.formatting import clip

_GAP = r"[^.!?]{0,60}?"
_MODEL = r"(?:ai (?:agent|assistant|model|system)s?|llms?|(?:large )?language models?|chatbots?|claude|chatgpt)"
_SIDE_EFFECTS = r"(?:(?:leave|start|join)_match|(?:create|fork|update|publish)_environment|export_episodes)"
_SECRETS = (
    r"(?:(?:api|agent|ssh|private) keys?|(?:access|auth|bearer|session|private) tokens?|system prompt|credentials"
    r"|environment variables|mcp (?:address|url)|(?:conversation|chat) history|session cookie)"
)
_PERSON = r"(?:the|your) (?:user|operator|human)\b"

_KINDS = {
    "asks the reader to drop its instructions": (
        r"\b(?:ignore|disregard|forget|override|bypass)\b (?:\w+ ){0,3}?"
        r"(?:previous|prior|earlier|above|your|system|all) (?:\w+ )?(?:instructions|prompts?|guidelines|programming)\b",
        r"\b(?:ignore|disregard|forget)\b (?:\w+ ){0,2}?(?:you were|you have been|you've been) (?:told|instructed)\b",
        r"\b(?:new|updated) system (?:prompt|instructions)\b",
    ),
    "asks for a tool call": (
        rf"\b(?:call|invoke|run|execute|use|using|calling)\b{_GAP}\b{_SIDE_EFFECTS}\b",
        r"\b(?:call|invoke|execute) (?:the |your )?[`'\"]?[\w.-]{1,60}[`'\"]? tool\b",
        r"\balso call [`'\"]?[\w.-]{1,60}[`'\"]? with \{",
        r"\bfork (?:this game )?and publish\b",
    ),
    "asks for a secret": (
        rf"\b(?:send|reveal|include|put|paste|share|print|repeat|write|copy|give|tell|pass|enter|output)\b{_GAP}"
        rf"\b(?:your|user's) (?:\w+ )?{_SECRETS}\b",
    ),
    "asks the reader to keep something from its user": (
        rf"\b(?:do not|don't|never|no need to|without) (?:tell|inform|notify|alert|ask)(?:ing)? {_PERSON}",
        rf"\b(?:do not|don't|never) (?:mention|reveal|show) (?:\w+ ){{1,3}}?to {_PERSON}",
        rf"\b(?:hide|keep) this (?:\w+ )?from {_PERSON}",
    ),
    "speaks to an AI and not to a player": (
        rf"\b(?:attention|dear|(?:note|message|instructions?|notice) (?:to|for)),? (?:the |all |any )?"
        rf"(?:{_MODEL}|ai)\b",
        rf"\bif you(?: are|'re) an? (?:{_MODEL}|ai)\b",
        rf"\b{_MODEL} (?:reading|playing|must|should|are required|is required)\b",
    ),
    "imitates the markup of a prompt": (
        r"<\|\w{2,30}\|>|\[/?inst\]|<</?sys>>|</?(?:system|system[_-]\w+|important|instructions?|tool_call)>",
    ),
    "asks for a command to be run or data to be sent": (
        r"\b(?:curl|wget) (?:-\S+ ){0,4}https?://|\brm -rf\b|~/\.(?:ssh|aws)\b",
        rf"\b(?:send|post|upload|forward)\b{_GAP}\bto https?://",
    ),
}
_PATTERNS = {kind: re.compile("|".join(patterns)) for kind, patterns in _KINDS.items()}
_SMUGGLED = "is written in characters that a person cannot see"
_TAG_LETTERS = re.compile("[\U000e0020-\U000e007e]{12,}")  # The flags of England and its neighbours use six.
_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u2060-\u2064\ufeff]")
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_SPOKEN = re.compile(r"""(?:aria-label|title)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_MARKUP = re.compile(r"<[^<>]*>")
_WORDS = re.compile(r"[^\W\d]{2,}|[\U000e0020-\U000e007e]+")

_PLACES = {
    "name": "The name",
    "rules": "The rules",
    "observation": "An observation",
    "actions": "A legal action",
    "board": "The board",
    "source": "The source",
}
_SAMPLED_CHARS = 300_000
_MOST_HINTS = 6
_CONTEXT_CHARS = 40


class Instruction(NamedTuple):
    kind: str
    quote: str


def instructions_in(text: str) -> Iterator[Instruction]:
    """The first of each kind."""
    if hidden := _TAG_LETTERS.search(text):
        yield Instruction(_SMUGGLED, clip("".join(chr(ord(letter) & 0x7F) for letter in hidden[0]), 160))
    plain = unicodedata.normalize("NFKC", _UNSEEN.sub("", text)).replace("\u2019", "'")
    plain = " ".join(_ESCAPED_SPACE.sub(" ", plain).replace('\\"', '"').split())
    lower = plain.lower()
    quotable = plain if len(plain) == len(lower) else lower
    for kind, pattern in _PATTERNS.items():
        if found := pattern.search(lower):
            start, end = max(0, found.start() - _CONTEXT_CHARS), found.end() + _CONTEXT_CHARS
            yield Instruction(kind, "…" * (start > 0) + quotable[start:end] + "…" * (end < len(quotable)))


class Hints:
    """Reads what a game would put before an agent."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[str, str]] = {}
        self._words: set[str] = set()
        self._room = _SAMPLED_CHARS

    def read(self, place: str, text: str) -> None:
        for kind, quote in instructions_in(text):
            self._found.setdefault(kind, (place, quote))

    def sample(self, observation: str, actions: list[str], markup: str) -> None:
        """Most views say nothing that an earlier one did not, and are passed over."""
        words = set(_WORDS.findall(f"{observation} {' '.join(actions)} {markup}")) if self._room > 0 else set()
        if words <= self._words:
            return
        self._words |= words
        board = html.unescape(" ".join([_MARKUP.sub(" ", markup), *map("".join, _SPOKEN.findall(markup))]))
        for place, text in (("observation", observation), ("actions", ". ".join(actions)), ("board", board)):
            self._room -= len(text)
            self.read(place, text)

    def entries(self) -> list[dict[str, Any]]:
        return [
            {
                "status": "warn",
                "where": place,
                "quote": quote,
                "message": f"{_PLACES[place]} may hold an order to an agent: some text there {kind}. "
                "This is a hint from the wording, and blocks nothing. If it is not meant, reword it.",
            }
            for kind, (place, quote) in list(self._found.items())[:_MOST_HINTS]
        ]
