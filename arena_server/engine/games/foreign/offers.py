"""The games on offer and their parameters, as the TOML files beside this one list them."""

import tomllib
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, Literal

LIBRARIES = {"openspiel": "OpenSpiel", "pettingzoo": "PettingZoo", "textarena": "TextArena"}


@dataclass(frozen=True)
class Parameter:
    """With no `range`, `choices`, `pattern` or `game`, it is true or false."""

    default: bool | int | float | str | None = None
    range: list[float] | None = None
    choices: list[int | str] | None = None
    pattern: str | None = None
    game: bool = False
    required: bool = False

    @property
    def expected(self) -> str:
        if self.range:
            return f"{self.range[0]:g} to {self.range[1]:g}"
        if self.choices:
            return " or ".join(map(str, self.choices))
        if self.pattern:
            return f"text that matches {self.pattern}"
        return "a game, such as matrix_pd()" if self.game else "True or False"


@dataclass(frozen=True)
class Offer:
    library: str
    game: str
    title: str
    rules: str
    players: int | None = None
    view: Literal["observation", "information"] = "observation"
    parameters: dict[str, Parameter] = field(default_factory=dict)
    # The rest are for TextArena, which does not state them itself.
    variants: list[str] = field(default_factory=list)
    is_variant: bool = False
    talks: bool = False
    hidden_turns: bool = False
    max_steps: int = 2000

    @property
    def id(self) -> str:
        return f"{self.library}:{self.game}"

    @property
    def name(self) -> str:
        return f"{self.title} ({LIBRARIES[self.library]})"

    @property
    def takes_text(self) -> bool:
        return self.library == "textarena"

    @property
    def wraps_a_game(self) -> bool:
        return any(parameter.game for parameter in self.parameters.values())


@cache
def _listing(library: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{library}.toml").read_text("utf-8"))


@cache
def offers(library: str) -> dict[str, Offer]:
    found = {}
    for game, entry in _listing(library)["games"].items():
        parameters = {key: Parameter(**rule) for key, rule in entry.get("parameters", {}).items()}
        found[game] = offer = Offer(library, game, **{**entry, "parameters": parameters})
        for suffix in offer.variants:
            name = f"{game}-{suffix}"
            found[name] = replace(offer, game=name, title=f"{offer.title}, {suffix}", variants=[], is_variant=True)
    return found


def left_out(library: str) -> dict[str, str]:
    """Each registered game that is refused, or a pattern for several, with the reason."""
    return dict(_listing(library)["left_out"])


def why_left_out(library: str, game: str) -> str | None:
    """The last pattern that matches, so that a family's own reason comes before that of a suffix."""
    return next((why for pattern, why in reversed(left_out(library).items()) if fnmatchcase(game, pattern)), None)


def search(query: str) -> list[Offer]:
    """Those that start from their id alone, and whose id or name holds every word. A game's rules list its variants."""
    words = query.lower().split()
    found = [
        offer
        for library in LIBRARIES
        for offer in offers(library).values()
        if not (offer.wraps_a_game or offer.is_variant)
        and all(word in f"{offer.id} {offer.name}".lower() for word in words)
    ]
    return sorted(found, key=lambda offer: offer.name.lower())
