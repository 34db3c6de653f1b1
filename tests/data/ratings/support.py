"""Finished matches written straight into a store. They stand in for play where a test needs exact results."""

import itertools
import secrets

import orjson

from arena_server.data.episodes.records import to_record
from arena_server.data.store.matches import Arrival, ResultRecord
from arena_server.engine.decision import FALLBACK_PREFIX
from arena_server.engine.match import Ending, Match, Pin, Seat, StepRecord
from arena_server.engine.state import Position

_clock = itertools.count(1_700_000_000)


# As release 0.1.0 wrote them.
NONSENSE = 'the reply held no JSON object with an "action".'
OUTAGE = "the endpoint failed (HTTP 503)."
SLOW = "no whole reply came within 60 s."


def seat(player_id, total_reward, **fields):
    """`fallbacks` are reasons."""
    kind = {"h": "human", "a": "agent", "l": "agent", "b": "bot"}[player_id[0]] if player_id else None
    interface = {"human": "human_ui", "agent": "mcp"}.get(kind, kind)
    usual = {
        "player_type": kind,
        "label": None,
        "model": None,
        "interface": interface,
        "fallbacks": (),
    }
    return {**usual, "forfeited": False, "player_id": player_id, "total_reward": total_reward, **fields}


def record(store, *seats, game="kuhn_poker", revision=1, ending="terminal", at=None, table=None, moves=(), **flags):
    """`moves` are (interface, latency) pairs."""
    match_id, at = "m" + secrets.token_hex(16), at or next(_clock) + 0.25
    flags = {"shared_table": False, "seed_chosen": False, "validated": True, "has_secrets": True, **flags}
    results = [
        ResultRecord(match_id, number, **one, **flags)._replace(fallbacks=len(one["fallbacks"]))
        for number, one in enumerate(seats)
    ]
    rows = [{"seat": 0, "interface": route, "latency_ms": latency, "fallback": None} for route, latency in moves]
    for number, one in enumerate(seats):
        fallback = {"seat": number, "interface": "llm", "latency_ms": None, "fallback": True}
        rows += [fallback | {"rationale": FALLBACK_PREFIX + reason} for reason in one["fallbacks"]]
    steps = [
        StepRecord(match_id, n, row["seat"], n, row["interface"], 0.0, orjson.dumps(row).decode())
        for n, row in enumerate(rows)
    ]
    pin = Pin(game, revision, "", "", flags["validated"], "", is_open=not flags["has_secrets"], hidden_turns=False)
    kinds = [Seat(one["player_type"] or "open") for one in seats]
    legal = [[] for _ in seats]
    position = Position("null", 0, [None] * len(seats), legal, [0.0] * len(seats), terminal=False)
    whole = Match(match_id, pin, "", "", False, None, kinds, position, at - 1, at, len(steps), Ending(ending, at))
    match = to_record(whole, None)
    assert store.matches.save(match, steps, results, table and Arrival(table.id, {"match_id": match_id}))
    return match_id
