"""Seats that the server plays. A bot gets its seat's view and nothing else of the match."""

import random
from collections.abc import Callable, Mapping
from typing import Any

Bot = Callable[[Mapping[str, Any], random.Random], str]


def play_at_random(view: Mapping[str, Any], chooser: random.Random) -> str:
    action: str = chooser.choice(view["legal_actions"])
    return action


BOTS: dict[str, Bot] = {"random": play_at_random}
