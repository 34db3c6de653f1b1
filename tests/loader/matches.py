"""Small archives, written by hand."""

import json


def match(moves, end_reason="terminal", match_id="m1", seats=2):
    """`moves` are (seat, rewards) or (seat, rewards, turn). Step n shows its seat `"<seat>@<n>"`."""
    steps = [
        {
            "type": "step",
            "match_id": match_id,
            "index": index,
            "turn": turn[0] if turn else index,
            "seat": seat,
            "observation": f"{seat}@{index}",
            "legal_actions": [f"a{index}"],
            "action": f"a{index}",
            "rewards": rewards,
            "interface": ["human_ui", "mcp", "bot"][seat],
        }
        for index, (seat, rewards, *turn) in enumerate(moves)
    ]
    episode = {
        "type": "episode",
        "schema_version": 1,
        "match_id": match_id,
        "environment": {"id": "game", "revision": 1, "code_hash": "c"},
        "seats": [{"player_type": "agent", "shared_table": False}] * seats,
        "seed_chosen": False,
        "returns": [sum(step["rewards"][seat] for step in steps) for seat in range(seats)],
        "length": len(steps),
        "end_reason": end_reason,
        "final_observations": [f"{seat}@end" for seat in range(seats)],
    }
    return "".join(json.dumps(row) + "\n" for row in [episode, *steps])


WIN = match([(0, [0, 0]), (1, [0, 0]), (0, [1, -1])])
EXPECTED = [
    ("0@0", ["a0"], "a0", 0.0, "0@2", False),
    ("1@1", ["a1"], "a1", -1.0, "1@end", True),
    ("0@2", ["a2"], "a2", 1.0, "0@end", True),
]
