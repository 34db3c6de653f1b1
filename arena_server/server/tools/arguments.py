"""The base of every tool's arguments, and the arguments that several tools share."""

from copy import deepcopy
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from arena_server import limits
from arena_server.errors import ArenaError
from arena_server.server.tools.coercion import coerce_arguments

Identifier = Annotated[str, Field(max_length=400)]
Count = Annotated[int, Field(ge=0, le=2**53)]
RevisionNumber = Annotated[int, Field(ge=1, le=2**31 - 1)]
FunctionName = Annotated[str, Field(pattern=r"^[A-Za-z_$][A-Za-z0-9_$]{0,99}$")]
Seed = int | Annotated[str, Field(max_length=limits.SEED_CHARS)]
TalkText = Annotated[str, Field(json_schema_extra={"maxLength": limits.MESSAGE_CHARS})]  # `talk.say` words the refusal.
# Its types are spelled out, since some clients send an argument that has none as text.
_SCALARS = [{"type": name} for name in ("string", "number", "boolean")]
_LIST = {"type": "array", "items": {"anyOf": [*_SCALARS, {"type": "object"}]}}
INPUT_SCHEMA = {"anyOf": [*_SCALARS, _LIST, {"type": "object"}]}
Input = Annotated[Any, WithJsonSchema(INPUT_SCHEMA)]

EnvironmentId = Annotated[Identifier | None, Field(description="A game's id. Default: the table's current game.")]
MatchId = Annotated[Identifier | None, Field(description="A match's id. Default: the table's current match.")]
Label = Annotated[
    Annotated[str, Field(max_length=limits.LABEL_CHARS)] | None,
    Field(description="A name for your seat, such as your model's. The other seats, the log and the ladder show it."),
]


def _inclusive(schema: JsonSchemaValue, step: int) -> JsonSchemaValue:
    if "exclusiveMinimum" in schema:
        schema["minimum"] = schema.pop("exclusiveMinimum") + step
    if "exclusiveMaximum" in schema:
        schema["maximum"] = schema.pop("exclusiveMaximum") - step
    return schema


@cache
def _schema_of(arguments: type[BaseModel]) -> dict[str, Any]:
    return arguments.model_json_schema(schema_generator=_PlainSchema)


class _PlainSchema(GenerateJsonSchema):
    """Only what every client accepts. Validation uses the model, which is stricter.

    Some clients reject null defaults and optional arguments as `anyOf` with null. Gemini rejects exclusive bounds, and
    Google's SDK fails on `additionalProperties: false`.
    """

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().model_schema(schema)
        return {key: described[key] for key in ("type", "properties", "required") if key in described}

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return _inclusive(super().int_schema(schema), 1)

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return _inclusive(super().float_schema(schema), 0)

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return (
            self.generate_inner(schema["schema"]) if schema.get("default") is None else super().default_schema(schema)
        )

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Arguments(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _coerce(cls, given: Any) -> Any:
        return coerce_arguments(given, _schema_of(cls)) if isinstance(given, dict) else given

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        return deepcopy(_schema_of(cls))

    @classmethod
    def parse(cls, given: Any) -> "Arguments":
        if not isinstance(given, dict):
            raise ArenaError("invalid_arguments", "The arguments must be a JSON object. Send {} for none.")
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            errors = invalid.errors(include_input=False)[:5]
        # A seed that is too long also fails as an integer, and that second error would mislead.
        long = {error["loc"][0] for error in errors if error["type"] == "string_too_long"}
        errors = [error for error in errors if error["type"] != "int_type" or error["loc"][0] not in long]
        problems = " ".join(dict.fromkeys(cls._explain(error) for error in errors))
        too_large = all(error["type"] in ("string_too_long", "too_long") for error in errors)
        raise ArenaError("too_large" if too_large else "invalid_arguments", f"{problems} Correct it and call again.")

    @classmethod
    def _explain(cls, error: Any) -> str:
        if not error["loc"]:
            return f"{error['msg'].removeprefix('Value error, ')}."
        name = str(error["loc"][0])[:60] + "".join(f"[{part}]" for part in error["loc"][1:] if isinstance(part, int))
        if error["type"] == "extra_forbidden":
            return f"{name} is not an argument of this tool, which takes {', '.join(cls.model_fields) or 'none'}."
        if error["type"] == "missing":
            return f"{name} is required. {cls.model_fields[name].description or ''}".strip()
        return f"{name}: {error['msg']}."


class InEnvironment(Arguments):
    environment: EnvironmentId = None


class InMatch(Arguments):
    match_id: MatchId = None
