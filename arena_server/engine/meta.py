"""A game's `meta`, checked and with its defaults filled in."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.json_schema import SkipJsonSchema

from arena_server import limits
from arena_server.engine.sandbox.calls import GameError

Seat = Annotated[int, Field(ge=0, lt=limits.SEATS)]
SeatCount = Annotated[int, Field(ge=1, le=limits.SEATS)]
Audience = Literal["everyone", "nobody", "owner", "others"] | list[Seat]
Utility = Literal["zero_sum", "cooperative", "general"]
Talk = Literal["optional", "always", "never"]

_EXPECTED = {
    "name": f"text of 1 to {limits.NAME_CHARS} characters",
    "rules": f"text of at most {limits.RULES_CHARS} characters",
    "players": f"a number from 1 to {limits.SEATS}, or [min, max]",
    "max_steps": f"a whole number from 1 to {limits.MAX_STEPS}",
    "simultaneous": "true or false",
    "hidden_turns": "true or false",
    "visibility": '"revealed", or an object from dotted state paths to "everyone", "nobody", "owner", "others" or '
    "a list of seats",
    "deducible": "a list of dotted state paths",
    "actions": "a list of distinct strings",
}

# Release 0.1.0 ignored these keys, so a game with other values there must still load. V4 warns of them.
LATER_KEYS = {
    "utility": '"zero_sum", "cooperative" or "general"',
    "talk": '"optional", "always" or "never"',
    "agent_notes": f"text of at most {limits.RULES_CHARS} characters",
}


class Meta(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)

    name: str = Field("Untitled game", min_length=1, max_length=limits.NAME_CHARS)
    rules: str = Field("", max_length=limits.RULES_CHARS)
    players: SeatCount | Annotated[list[SeatCount], Field(min_length=2, max_length=2)] = 2
    max_steps: int = Field(1000, ge=1, le=limits.MAX_STEPS)
    simultaneous: bool = False
    hidden_turns: bool = False
    visibility: dict[str, Audience] | Literal["revealed"] | None = None
    deducible: list[str] = []
    actions: list[str] | None = None
    utility: Utility | None = None
    agent_notes: str = Field("", max_length=limits.RULES_CHARS)
    talk: Talk = "optional"
    # Whether the source defines `action_inputs`, and `bot_action`.
    has_inputs: bool = False
    has_house_bot: bool = False
    # What was written under the keys of `LATER_KEYS` and could not be used.
    ignored: SkipJsonSchema[dict[str, Any]] = Field({}, exclude=True)

    @field_validator("players")
    @classmethod
    def _range_ascends(cls, players: int | list[int]) -> int | list[int]:
        if isinstance(players, list) and players[0] > players[1]:
            raise ValueError("min is above max")
        return players

    @field_validator("visibility")
    @classmethod
    def _rules_are_usable(cls, rules: Any) -> Any:
        for path, audience in rules.items() if isinstance(rules, dict) else ():
            segments = path.split(".")
            if "" in segments or any("[" in segment for segment in segments):
                raise ValueError(f'"{path}" is not a dotted path such as "hands.$seat" or "deck.0"')
            if audience in ("owner", "others") and "$seat" not in segments:
                raise ValueError(f'"{path}" needs a $seat in it to say who the owner is')
        return rules

    @field_validator("actions")
    @classmethod
    def _actions_are_distinct(cls, actions: list[str] | None) -> list[str] | None:
        if actions and len(set(actions)) < len(actions):
            raise ValueError("an id appears twice")
        return actions

    @property
    def seat_counts(self) -> range:
        fewest, most = self.players if isinstance(self.players, list) else (self.players, self.players)
        return range(fewest, most + 1)

    @property
    def usual_seat_count(self) -> int:
        """Two where the game allows it, else the nearest count."""
        return min(self.seat_counts, key=lambda count: abs(count - 2))

    @property
    def declared_paths(self) -> dict[str, Audience]:
        return self.visibility if isinstance(self.visibility, dict) else {}

    @property
    def rules_for_agents(self) -> str:
        return "\n\n".join(filter(None, (self.rules, self.agent_notes)))

    @property
    def is_open(self) -> bool:
        return self.visibility == {"*": "everyone"}


def parse_meta(declared: Any, functions: Collection[str] = ()) -> Meta:
    fields = {} if declared is None else declared
    if isinstance(fields, dict):
        ignored = {key: fields[key] for key in LATER_KEYS if key in fields and not _is_usable(key, fields[key])}
        usable = {key: value for key, value in fields.items() if key not in ignored}
        fields = usable | {"has_inputs": "action_inputs" in functions, "has_house_bot": "bot_action" in functions}
        fields["ignored"] = ignored
    try:
        return Meta.model_validate(fields)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        if not first["loc"]:
            raise GameError("meta", "meta", "must be an object") from None
        field = str(first["loc"][0])
        reason = f": {first['ctx']['error']}" if first["type"] == "value_error" else ""
        raise GameError(
            "meta", "meta", f"has a malformed `{field}`, which must be {_EXPECTED[field]}{reason}"
        ) from None


def _is_usable(key: str, value: Any) -> bool:
    try:
        Meta.model_validate({key: value})
    except ValidationError:
        return False
    return True
