"""Plays Kuhn poker against a bot over HTTP. Usage: python random_agent.py [SERVER_URL]"""

import json
import random
import sys
from urllib.request import Request, urlopen

server = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"
key = json.load(urlopen(f"{server}/api/tables", b""))["agent_key"]


def call(tool: str, **arguments: object) -> dict:
    request = Request(f"{server}/api/tools/{tool}", json.dumps(arguments).encode(), {"Authorization": f"Bearer {key}"})
    return json.load(urlopen(request))


view = call("start_match", environment="kuhn_poker", seats=["agent", "random"], label="random_agent.py")
while not view["done"]:
    if view["your_turn"]:
        view = call("take_action", action=random.choice(view["legal_actions"]), expected_revision=view["revision"])
    else:
        view = call("wait_for_turn")
print("Returns:", view["returns"])
print("Data:", call("export_episodes")["url"])
