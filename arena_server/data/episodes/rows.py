"""The rows of the JSONL archive."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from arena_server.engine.match import Ending, Match, Message
from arena_server.engine.referee import held_row
from arena_server.errors import ArenaError

SCHEMA_VERSION = 1
# Of an episode with an input, so that a loader from before inputs refuses it and does not drop them.
SCHEMA_VERSION_WITH_INPUT = 2
_LATER_KEYS = ("input", "inputs", "messages_before", "think_ms", "usage")

SCHEMA: dict[str, Any] = {
    "schema_version": SCHEMA_VERSION,
    "format": "JSONL, ASCII only. Each episode row is followed by its step rows. An unused key is null.",
    "episode": {
        "type": '"episode"',
        "schema_version": "2 if a move has an input, and otherwise 1",
        "match_id": "The match's id",
        "environment": "{id, revision, name, code_hash, validated}: the code that was played",
        "seed": "Passed to start_match, it gives the same deal",
        "seed_chosen": "Whether a caller chose the seed, and so could work out the deal",
        "seats": "[{seat, player_type, interface, label, player_id, model, shared_table}], and any policy",
        "returns": "Each seat's sum of rewards",
        "length": "How many step rows follow",
        "end_reason": "terminal, max_steps, resigned, timeout, forfeited, abandoned or game_error",
        "ended_by": "The seat that resigned, ran out of time or forfeited",
        "final_observations": "Each seat's last observation",
        "pending_actions": "Choices that were made and never applied, each with what its seat saw",
        "engine": "What ran the game",
        "study": "The id of the study that the match was played in",
        "started_at": "ISO 8601, UTC",
        "ended_at": "ISO 8601, UTC",
    },
    "episode_in_study": {"condition": "The opponent that its participants were assigned: a seat word, or human"},
    "episode_with_talk": {"messages": "[{number, index, seat, text, interface}], each said after index step rows"},
    "step": {
        "type": '"step"',
        "match_id": "The match's id",
        "index": "The row's place in its match, from 0",
        "turn": "How many times step had run. The rows of a joint move share one",
        "seat": "Who decided",
        "observation": "What the seat saw when it decided",
        "legal_actions": "What it could choose from",
        "action": "The id that it chose",
        "input": "The value that it gave with that id",
        "inputs": "The schemas of the legal actions that took one",
        "messages_before": "How many messages had been said when its choice arrived, in a match with talk",
        "reward": "This seat's entry of rewards",
        "rewards": "Every seat's reward. A joint move has them on its last row, and zeros before",
        "terminal": "Whether the game ended with this row",
        "interface": "The route that the action came by: human_ui, webmcp, mcp, http, bot, llm or policy",
        "latency_ms": "From when the seat could move until its action arrived",
        "think_ms": "From when a person's page painted the turn until their click. It is the client's word, unchecked",
        "rationale": "Why, in the player's words",
        "confidence": "1 to 5, as the player gave it",
        "usage": "For a language-model seat, each of its calls: tokens, cost, model, settings and finish reason",
        "retries": "How often a language-model seat was asked again",
        "fallback": "Whether the server chose for a seat that could not",
    },
}


def require_finished(match: Match) -> Ending:
    if match.ending is None:
        raise ArenaError("forbidden", "This match is live, and its rows hold secrets. Ask again when it has ended.")
    return match.ending


def require_public(match: Match) -> None:
    """A participant knows their match's id, and must not learn from it who the opponent is or what it held."""
    require_finished(match)
    if match.study:
        raise ArenaError("forbidden", "This match is part of a study. Only the operator can see it.")


def episode_row(match: Match, messages: Sequence[Message]) -> dict[str, Any]:
    ending = require_finished(match)
    if match.imported_row is not None:
        return match.imported_row
    pin = match.environment
    return {
        "type": "episode",
        "schema_version": SCHEMA_VERSION_WITH_INPUT if match.has_input else SCHEMA_VERSION,
        "match_id": match.id,
        "environment": {name: getattr(pin, name) for name in ("id", "revision", "name", "code_hash", "validated")},
        "seed": match.seed,
        "seed_chosen": match.seed_chosen,
        "seats": [
            {
                "seat": number,
                "player_type": seat.player_type,
                "interface": seat.interface,
                "label": seat.late_label or seat.label,
                "player_id": seat.player_id,
                "model": seat.model,
                "shared_table": any(map(seat.shares_table_with, match.seats)),
                **({"policy": seat.policy} if seat.policy else {}),
            }
            for number, seat in enumerate(match.seats)
        ],
        "returns": [seat.total_reward for seat in match.seats],
        "length": match.length,
        "end_reason": ending.reason,
        "ended_by": ending.by,
        "final_observations": match.position.observations,
        "pending_actions": [_pending(match, n) for n, seat in enumerate(match.seats) if seat.held] or None,
        "engine": pin.engine,
        "study": match.study,
        **({"condition": match.condition} if match.condition else {}),
        # Left out, and not null: in a folder, the loader of 0.1.0 takes a file with this key for a chat export.
        **({"messages": list(map(asdict, messages))} if match.talk else {}),
        "started_at": timestamp(match.started_at),
        "ended_at": timestamp(ending.at),
    }


def _pending(match: Match, seat: int) -> dict[str, Any]:
    """Without the later keys that are unused, so that a match of release 0.1.0 is exported as it was then."""
    return {key: value for key, value in held_row(match, seat).items() if value is not None or key not in _LATER_KEYS}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
