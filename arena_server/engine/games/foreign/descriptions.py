"""What people and agents are told about a game of another library."""

from typing import Any

from arena_server import limits
from arena_server.engine.games.foreign.names import GameName
from arena_server.engine.games.foreign.offers import LIBRARIES
from arena_server.engine.meta import Meta
from arena_server.errors import ArenaError

NOT_CHECKED = "Checks V0 to V8 read JavaScript, so the leak check V5 does not cover this game."
_ABOUT_TEXT = (
    "Your prompt has the full rules, and calls seat n Player n. The game judges the text of each reply: an invalid "
    "move usually gets one more try, and then loses."
)
_TEXT_ACTION = "Every move is the action reply, with your text as its input."


def meta_of(name: GameName, facts: dict[str, Any]) -> Meta:
    """`facts` are the fields that only the library knows."""
    return Meta(name=_title(name), rules=_rules(name), agent_notes=_agent_notes(name), **facts)


def no_source(game_id: str, verb: str) -> ArenaError:
    library = LIBRARIES[game_id.partition(":")[0]]
    problem = f'"{game_id}" is {library}\'s own code, so it cannot be {verb} here.'
    return ArenaError("invalid_arguments", f"{problem} {NOT_CHECKED} It can be played as it is.")


def _title(name: GameName) -> str:
    offer, inner = name.offer, name.innermost
    title = offer.title if inner is name else f"{offer.title}: {inner.offer.title}"
    values = inner.values | name.values
    settings = [f"{key}={value}" for key, value in values.items() if not isinstance(value, GameName)]
    full = f"{title} ({', '.join([LIBRARIES[offer.library], *settings])})"
    return full if len(full) <= limits.NAME_CHARS else full[: limits.NAME_CHARS - 2] + "…)"


def _rules(name: GameName) -> str:
    offer = name.offer
    paragraphs = [offer.rules]
    if name.innermost is not name:
        paragraphs.append(name.innermost.offer.rules)
    if offer.takes_text:
        paragraphs.append(_ABOUT_TEXT)
    return "\n\n".join(paragraphs)


def _agent_notes(name: GameName) -> str:
    offer = name.offer
    paragraphs = [_TEXT_ACTION] if offer.takes_text else []
    paragraphs.append(f"This is {name.id}, run by {LIBRARIES[offer.library]}'s own code. {NOT_CHECKED}")
    if offer.variants:
        paragraphs.append(f"For a variant, add one of these to {offer.id}: -{', -'.join(offer.variants)}.")
    if offer.parameters:
        listed = "; ".join(
            f"{key}: {parameter.expected}" + ("" if parameter.default is None else f" (default {parameter.default})")
            for key, parameter in offer.parameters.items()
        )
        paragraphs.append(f"Parameters go in the id, as {offer.id}(name=value,name=value). {listed}.")
    return "\n\n".join(paragraphs)
