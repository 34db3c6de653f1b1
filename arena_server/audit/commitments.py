"""What is fixed before a run, and the approval of exactly that."""

import secrets
import time
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, field_validator

from arena_server.audit.invariants import Invariant
from arena_server.audit.json_values import Sha256, Timestamp, Value, plain, timestamp

REVIEW_SECONDS = 600


class ToolDefinition(Value):
    """A tool as the page must register it."""

    name: str
    description: str
    input_schema: dict[str, JsonValue] | None = None
    read_only: bool = False

    @field_validator("input_schema")
    @classmethod
    def _as_a_browser_holds_it(cls, schema: dict[str, JsonValue] | None) -> Any:
        return plain(schema, large_integer=float)


class Plan(Value):
    """All that an adapter asks to have approved."""

    target: Annotated[str, Field(min_length=1)]
    tools: Annotated[tuple[ToolDefinition, ...], Field(min_length=1)]
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    invariants: tuple[Invariant, ...] = ()
    # Kinds of effect in which the routes may differ, such as page views. The invariants still apply to them.
    uncompared: tuple[str, ...] = ()
    seed: str = "0"
    settle_seconds: Annotated[float, Field(gt=0, le=24 * 3600)] = 30
    # How far the page's clock is run ahead, so that what its timers would do later is done while the audit looks.
    page_seconds: Annotated[float, Field(ge=0, le=24 * 3600)] = 3600


class Commitments(Plan):
    release: Sha256
    agent: str
    nonce: str
    browser_session: Sha256 | None  # None on the command line, where no browser approves.
    expires_at: Timestamp

    @classmethod
    def of(cls, plan: Plan, release: str, agent: str, browser_session: str | None = None) -> "Commitments":
        return cls(
            **plan.as_json(),
            release=release,
            agent=agent,
            nonce="n" + secrets.token_hex(16),
            browser_session=browser_session,
            expires_at=timestamp(time.time() + REVIEW_SECONDS),
        )


class Approval(Value):
    """`page`: Approve was pressed. `contract`: a reviewed file stood for that. `command`: the operator just ran it."""

    kind: Literal["page", "contract", "command"]
    commitments: Sha256
    approved_at: Timestamp
    contract: Sha256 | None = None  # The SHA-256 of the file.
