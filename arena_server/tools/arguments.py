"""The base of every tool's arguments, and the arguments that several tools share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from arena_server import limits
from arena_server.errors import ArenaError

Identifier = Annotated[str, Field(max_length=400)]
Count = Annotated[int, Field(ge=0, le=2**53)]
RevisionNumber = Annotated[int, Field(ge=1, le=2**31 - 1)]
Seed = int | Annotated[str, Field(max_length=limits.SEED_CHARS)]

EnvironmentId = Annotated[Identifier | None, Field(description="A game's id. Default: the table's current game.")]
MatchId = Annotated[Identifier | None, Field(description="A match's id. Default: the table's current match.")]
Label = Annotated[
    Annotated[str, Field(max_length=limits.LABEL_CHARS)] | None,
    Field(description="A name for your seat, such as your model's. The other seats, the log and the ladder show it."),
]


class _PlainSchema(GenerateJsonSchema):
    """Some clients stumble on `anyOf` with null and on null defaults. Leaving an argument out says the same."""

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
    def _read_as_json_schema_does(cls, given: Any) -> Any:
        """Null means left out, and 3.0 is an integer."""
        if not isinstance(given, dict):
            return given
        whole = {name: int(value) for name, value in given.items() if isinstance(value, float) and value.is_integer()}
        return {name: value for name, value in (given | whole).items() if value is not None}

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        schema = cls.model_json_schema(schema_generator=_PlainSchema)
        return {key: value for key, value in schema.items() if key not in ("title", "description")}

    @classmethod
    def parse(cls, given: Any) -> "Arguments":
        if not isinstance(given, dict):
            raise ArenaError("invalid_arguments", "The arguments must be a JSON object. Send {} for none.")
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            errors = invalid.errors(include_input=False)[:5]
        # A seed that is too long a text is also no integer, which is beside the point.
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
