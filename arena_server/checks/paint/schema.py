"""The description of a painted board. A page sends it and is not trusted, so every size is bounded."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from arena_server import limits

# Painters trim their answers to 30,000 bytes. The rest is room for the keys that validation fills in.
LARGEST_ANSWER_BYTES = 48_000
GRID_ROWS = 200
CONTROLS = 400
LABEL_CHARS = 80

_Pixels = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]
_Box = Annotated[list[_Pixels], Field(min_length=4, max_length=4)]
_Hex = Annotated[str, Field(pattern=r"^#[0-9a-f]{6}$")]
_Words = Annotated[str, Field(max_length=LABEL_CHARS)]
_Id = Annotated[str, Field(max_length=limits.ACTION_CHARS)]


class _Colour(BaseModel):
    colour: _Hex
    name: _Words
    background: _Hex


class ShapeColour(_Colour):
    kind: Literal["fill", "gradient", "stroke", "line"]
    symbol: Annotated[str, Field(min_length=1, max_length=4)]
    element: _Words
    count: Annotated[int, Field(ge=1, le=1_000_000)]
    boxes: Annotated[list[_Box], Field(max_length=8)]


class TextColour(_Colour):
    kind: Literal["text"]
    contrast: Annotated[float, Field(ge=1, le=21)]
    texts: Annotated[list[_Words], Field(max_length=100)]


class Control(BaseModel):
    action: _Id | None
    pick: _Id | None
    after: _Id | None
    label: _Words
    box: _Box | None
    enabled: bool
    visible: bool | None
    covered: bool | None
    off_board: bool | None


class Paint(BaseModel):
    painted: bool
    width: _Pixels | None
    height: _Pixels | None
    grid: Annotated[list[Annotated[str, Field(max_length=400)]], Field(max_length=GRID_ROWS)]
    colours: (
        Annotated[list[Annotated[ShapeColour | TextColour, Field(discriminator="kind")]], Field(max_length=120)] | None
    )
    controls: Annotated[list[Control], Field(max_length=CONTROLS)]
    warnings: Annotated[list[Annotated[str, Field(max_length=600)]], Field(max_length=40)]

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        if len(self.model_dump_json().encode()) > LARGEST_ANSWER_BYTES:
            raise ValueError(f"the description is larger than {LARGEST_ANSWER_BYTES} bytes")
        return self
