"""A match as data. It is stored as JSON, so a new field needs a default and an old one keeps its meaning."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from arena_server.engine.decision import Decision
from arena_server.engine.state import Game, Position

EndReason = Literal["terminal", "max_steps", "resigned", "timeout", "forfeited", "abandoned", "game_error"]


class StepRecord(NamedTuple):
    match_id: str
    number: int
    seat: int
    seat_revision: int
    interface: str
    turn_reward: float  # The seat's own. In a joint move, the documents have it only on the last row.
    document: str


@dataclass(kw_only=True)
class HeldDecision(Decision):
    """A seat's decision, from its arrival until the step that applies it."""

    revision: int
    interface: str
    latency_ms: int
    messages_before: int | None = None


@dataclass(frozen=True)
class Message:
    number: int  # From 1.
    index: int  # How many step rows came before it.
    seat: int
    text: str
    interface: str


@dataclass
class Seat:
    kind: str  # human, agent, open or a bot's name
    table_id: str | None = None
    player_id: str | None = None
    person_id: str | None = None  # The person at the seat's table, who could read an agent's view too.
    label: str | None = None
    # A label that came with a move. Showing it before the end would show that the move was made.
    late_label: str | None = None
    interface: str | None = None
    invite: str | None = None
    audience: str | None = None  # Whom an open seat is announced to: the gallery, or one table's person.
    rematch_invite: str | None = None
    seated_at: float = 0.0
    revision: int = 1
    total_reward: float = 0.0
    held: HeldDecision | None = None
    model: str | None = None
    policy: dict[str, Any] | None = None  # Its name, version and code hash.
    fallbacks: int = 0
    since_last_turn: list[dict[str, Any]] = field(default_factory=list)
    messages_said: int = 0
    spoke_at: list[float] = field(default_factory=list)  # Its messages of the last minute.
    # Traits of a seat that the server plays, from the agent registry.
    instant: bool = False  # The referee draws its move at once.
    counts_as_agent: bool = False

    def shares_table_with(self, other: "Seat") -> bool:
        mine, theirs = {self.table_id, self.person_id}, {other.table_id, other.person_id}
        return other is not self and bool(mine & theirs - {None})

    @property
    def is_server_played(self) -> bool:
        return self.kind not in ("human", "agent", "open")

    @property
    def in_background(self) -> bool:
        """The server plays it, and takes time to choose."""
        return self.is_server_played and not self.instant

    @property
    def player_type(self) -> str | None:
        if self.is_server_played:
            return "agent" if self.counts_as_agent or self.model else "bot"
        return None if self.kind == "open" else self.kind


@dataclass(frozen=True)
class Pin:
    """The code that a match was started with, and the parts of its `meta` that decide what a seat sees."""

    id: str
    revision: int
    name: str
    code_hash: str
    validated: bool
    engine: str
    is_open: bool
    hidden_turns: bool

    @classmethod
    def of(cls, game: Game, environment_id: str, revision: int, code_hash: str, *, validated: bool) -> "Pin":
        meta = game.meta
        return cls(
            environment_id, revision, meta.name, code_hash, validated, game.engine, meta.is_open, meta.hidden_turns
        )


@dataclass(frozen=True)
class Fault:
    function: str
    message: str


@dataclass(frozen=True)
class Ending:
    reason: EndReason
    at: float
    by: int | None = None
    fault: Fault | None = None


@dataclass
class Match:
    id: str
    environment: Pin
    host_table: str
    seed: str
    seed_chosen: bool
    move_seconds: float | None
    seats: list[Seat]
    position: Position
    started_at: float
    turn_started_at: float
    length: int = 0
    ending: Ending | None = None
    rematch_id: str | None = None
    rematch_of: str | None = None
    study: str | None = None
    condition: str | None = None
    imported_row: dict[str, Any] | None = None  # The episode row as another server wrote it, which exports repeat.
    has_input: bool = False  # Some seat has played one.
    talk: bool = False
    messages: list[Message] = field(default_factory=list)  # The latest. The store has them all.
    version: int = 0
    unsaved_steps: list[StepRecord] = field(default_factory=list)
    unsaved_messages: list[Message] = field(default_factory=list)
    ending_saved: bool = False

    @property
    def tables(self) -> set[str]:
        return {self.host_table} | {seat.table_id for seat in self.seats if seat.table_id}

    @property
    def last_message(self) -> int:
        return self.messages[-1].number if self.messages else 0

    @property
    def awaited(self) -> list[int]:
        """The seats that may move and have not chosen yet."""
        return [] if self.ending else [seat for seat in self.position.movers if not self.seats[seat].held]

    @property
    def awaited_instant(self) -> int | None:
        return next((seat for seat in self.awaited if self.seats[seat].instant), None)

    @property
    def awaited_in_background(self) -> int | None:
        return next((seat for seat in self.awaited if self.seats[seat].in_background), None)

    @property
    def awaits_server(self) -> bool:
        return any(self.seats[seat].is_server_played for seat in self.awaited)
