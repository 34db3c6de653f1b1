"""The type of every field of a row that comes from outside. Keys that a later release adds are kept."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired

import orjson
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from arena_dataset import whole_number
from arena_server import limits
from arena_server.data.episodes.archive import Episode, Row, mismatch, without_steps
from arena_server.data.episodes.differences import shown
from arena_server.engine.match import EndReason

_STRICT = with_config(ConfigDict(strict=True, extra="allow", allow_inf_nan=False))
_FIRST_YEAR, _LAST_YEAR = 1971, 9998


def _with_zone(text: str) -> str:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if moment.tzinfo and _FIRST_YEAR <= moment.year <= _LAST_YEAR:
            return text
    raise ValueError("it must be an ISO time with its zone, such as 2026-03-31T18:00:00Z")


Count = Annotated[int, Field(ge=0, le=2**53), BeforeValidator(whole_number)]
Int32 = Annotated[int, Field(ge=0, lt=2**31), BeforeValidator(whole_number)]
Name = Annotated[str, Field(max_length=400)]
Time = Annotated[str, AfterValidator(_with_zone)]
Interface = Literal["human_ui", "webmcp", "mcp", "http", "bot", "llm", "policy"]


@_STRICT
class _Environment(TypedDict):
    id: Annotated[Name, Field(min_length=1)]
    revision: Annotated[int, Field(ge=1, lt=2**31), BeforeValidator(whole_number)]
    name: Name
    code_hash: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    validated: bool


@_STRICT
class _Policy(TypedDict):
    name: Name
    version: Int32 | None
    code_hash: Name


@_STRICT
class _Seat(TypedDict):
    seat: Int32
    player_type: Literal["human", "agent", "bot"] | None
    interface: Interface | None
    label: Name | None
    player_id: Name | None
    model: Name | None
    shared_table: bool
    policy: NotRequired[_Policy | None]


@_STRICT
class _Decision(TypedDict):
    seat: Int32
    observation: Any
    legal_actions: list[str]
    action: str
    input: NotRequired[Any]
    inputs: NotRequired[Any]
    messages_before: NotRequired[Int32 | None]
    interface: Interface
    latency_ms: Count | None
    think_ms: NotRequired[Count | None]
    rationale: str | None
    confidence: Annotated[int, Field(ge=1, le=5), BeforeValidator(whole_number)] | None
    usage: NotRequired[dict[str, Any] | None]


@_STRICT
class _Step(_Decision):
    turn: Int32
    reward: float
    rewards: list[float]
    terminal: bool
    retries: Int32 | None
    fallback: bool | None


@_STRICT
class _Message(TypedDict):
    number: Int32
    index: Int32
    seat: Int32
    text: Annotated[str, Field(max_length=limits.MESSAGE_CHARS)]
    interface: Interface


@_STRICT
class _EpisodeRow(TypedDict):
    match_id: Annotated[str, Field(pattern="^[A-Za-z0-9_-]{1,100}$")]
    environment: _Environment
    seed: Annotated[str, Field(max_length=limits.SEED_CHARS)]
    seed_chosen: bool
    seats: list[_Seat]
    returns: list[float]
    end_reason: EndReason
    ended_by: Int32 | None
    pending_actions: list[_Decision] | None
    engine: Name
    study: Any
    condition: NotRequired[Name | None]
    messages: NotRequired[Annotated[list[_Message], Field(max_length=limits.SEATS * limits.MESSAGES_PER_SEAT)] | None]
    started_at: Time
    ended_at: Time


_EPISODE_ROW, _STEP = TypeAdapter(_EpisodeRow), TypeAdapter(_Step)


def check_row_types(episode: Episode) -> Episode:
    """Raises MismatchError, or returns the episode with its counts as integers and its rewards as floats."""
    episode.update(_checked(_EPISODE_ROW, without_steps(episode), episode, None))
    for index, step in enumerate(episode["steps"]):
        step.update(_checked(_STEP, step, episode, index))
    return episode


def _checked(adapter: TypeAdapter[Any], row: Row, episode: Episode, step: int | None) -> Any:
    try:
        orjson.dumps(row)
        return adapter.validate_python(row)
    except orjson.JSONEncodeError as error:
        raise mismatch(episode, step, "", None, None, f"the row holds a value that no match can ({error})") from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"]).lstrip(".")
    if first["type"] == "missing":
        raise mismatch(episode, step, field, None, None, f"the row has no {field}")
    reason = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    raise mismatch(episode, step, field, first["input"], None, f"{field} is {shown(first['input'])}, but {reason}")
