"""Plays at random. Usage: python random_agent.py [SERVER_URL | MCP_ADDRESS | INVITE_LINK]"""

import random
import sys

from arena_server.client import Client

with Client(sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000", label="random_agent.py") as client:
    match = client.join() if client.invite else client.start("kuhn_poker", ["agent", "random"])
    for turn in match.turns():
        turn.act(random.choice(turn.legal_actions), rationale="Any move will do.", confidence=1)
    print("Returns:", match.returns)
    print("Data:", match.export_url())
