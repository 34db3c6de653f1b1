"""Reads a client's name for a game. The libraries get only the checked values, and never the text itself."""

import difflib
import re
from dataclasses import dataclass
from typing import TypeAlias

from arena_server.engine.games.foreign.offers import LIBRARIES, Offer, Parameter, offers, why_left_out
from arena_server.errors import ArenaError

_LONGEST_NAME = 400
_CALL = re.compile(r"([\w-]+)\s*(?:\((.*)\))?", re.ASCII)
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,9}")
_NUMBER = re.compile(r"-?[0-9]{1,9}(\.[0-9]{1,4})?")
_EXAMPLES = {
    "openspiel": "go(board_size=9,komi=5.5)",
    "pettingzoo": "go_v6(board_size=9,komi=5.5)",
    "textarena": "LiarsDice-v0(players=3)",
}
_FLAGS = {"true": True, "false": False}

Value: TypeAlias = "bool | int | float | str | GameName"


@dataclass(frozen=True)
class GameName:
    """`values` holds the parameters that differ from their defaults, in order, so one game has one id."""

    offer: Offer
    values: dict[str, Value]

    @property
    def id(self) -> str:
        return f"{self.offer.id}({self.settings})" if self.values else self.offer.id

    @property
    def settings(self) -> str:
        return ",".join(f"{key}={value}" for key, value in self.values.items())

    @property
    def innermost(self) -> "GameName":
        """The game that this one wraps, or else itself."""
        return next((value for value in self.values.values() if isinstance(value, GameName)), self)

    def __str__(self) -> str:
        """As OpenSpiel writes a game inside another."""
        return f"{self.offer.game}({self.settings})"


def is_foreign(name: str) -> bool:
    return name.startswith(tuple(f"{library}:" for library in LIBRARIES))


def parse(name: str) -> GameName:
    library, _, text = name.partition(":")
    if library not in LIBRARIES or len(name) > _LONGEST_NAME:
        raise _malformed("openspiel")
    # PettingZoo's own registry puts the family first.
    return _game(library, text.removeprefix("classic/") if library == "pettingzoo" else text, nested=False)


def _malformed(library: str) -> ArenaError:
    example = f"{library}:{_EXAMPLES[library]}"
    return ArenaError("invalid_arguments", f"Give a registered name and any plain parameters, such as {example}.")


def _game(library: str, text: str, *, nested: bool) -> GameName:
    game = text.partition("(")[0].strip()
    if reason := why_left_out(library, game):
        raise ArenaError("invalid_arguments", f"{library}:{game[:60]} is not offered. {reason} Choose another game.")
    call = _CALL.fullmatch(text.strip())
    if not call:
        raise _malformed(library)
    offer = _offer(library, call[1])
    if nested and offer.wraps_a_game:
        raise ArenaError("invalid_arguments", f"{offer.id} wraps a game, so it cannot be wrapped itself.")
    values: dict[str, Value] = {}
    for setting in _split(call[2] or ""):
        key, equals, given = (part.strip() for part in setting.partition("="))
        if not equals or key in values:
            raise _malformed(library)
        values[key] = _value(offer, key, given)
    for key, parameter in offer.parameters.items():
        if parameter.required and key not in values:
            raise ArenaError("invalid_arguments", f"{offer.id} needs the parameter {key}: {parameter.expected}.")
    return GameName(offer, {key: values[key] for key in sorted(values) if values[key] != offer.parameters[key].default})


def _offer(library: str, game: str) -> Offer:
    offered = offers(library)
    if offer := offered.get(game):
        return offer
    close = difflib.get_close_matches(game, offered, n=3)
    hint = f" Did you mean {' or '.join(offered[one].id for one in close)}?" if close else ""
    listing = f'list_environments with the query "{library}" has them all.'
    raise ArenaError("not_found", f'No {LIBRARIES[library]} game "{game[:60]}" is offered.{hint} {listing}')


def _split(text: str) -> list[str]:
    """At the commas that are outside any brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts if text.strip() else []


def _value(offer: Offer, key: str, given: str) -> Value:
    parameter = offer.parameters.get(key)
    if parameter is None:
        known = ", ".join(offer.parameters) or "none"
        raise ArenaError("invalid_arguments", f'{offer.id} takes no parameter "{key[:40]}" here. It takes {known}.')
    value = _game(offer.library, given, nested=True) if parameter.game else _plain(parameter, given)
    if value is None:
        raise ArenaError("invalid_arguments", f"{key} of {offer.id} must be {parameter.expected}.")
    return value


def _plain(parameter: Parameter, given: str) -> bool | int | float | str | None:
    if parameter.range:
        low, high = parameter.range
        form = _WHOLE_NUMBER if isinstance(low, int) else _NUMBER
        return type(low)(given) + 0 if form.fullmatch(given) and low <= float(given) <= high else None  # No -0.0.
    if parameter.choices:
        return next((choice for choice in parameter.choices if str(choice) == given), None)
    if parameter.pattern:
        return given if re.fullmatch(parameter.pattern, given) else None
    return _FLAGS.get(given.lower())
