"""Finished matches written straight into a store. They stand in for play where a test needs exact results."""

import itertools
import secrets

import orjson

from arena_server.store.matches import Arrival, MatchRecord, ResultRecord, StepRecord

_clock = itertools.count(1_700_000_000)


def seat(player_id, total_reward, **fields):
    kind = {"h": "human", "a": "agent", "l": "agent", "b": "bot"}[player_id[0]] if player_id else None
    interface = {"human": "human_ui", "agent": "mcp"}.get(kind, kind)
    usual = {"player_type": kind, "label": None, "model": None, "interface": interface, "fallbacks": 0}
    return {**usual, "forfeited": False, "player_id": player_id, "total_reward": total_reward, **fields}


def record(store, *seats, game="kuhn_poker", revision=1, ending="terminal", at=None, table=None, moves=(), **flags):
    """`moves` are (interface, latency) pairs."""
    match_id, at = "m" + secrets.token_hex(16), at or next(_clock) + 0.25
    flags = {"shared_table": False, "seed_chosen": False, "validated": True, "has_secrets": True, **flags}
    results = [ResultRecord(match_id, number, **one, **flags) for number, one in enumerate(seats)]
    steps = [
        StepRecord(match_id, n, 0, n, route, 0.0, orjson.dumps({"interface": route, "latency_ms": latency}).decode())
        for n, (route, latency) in enumerate(moves)
    ]
    match = MatchRecord(match_id, 1, game, revision, "{}", len(steps), ending, None, at - 1, at)
    assert store.matches.save(match, steps, results, table and Arrival(table.id, {"match_id": match_id}))
    return match_id
