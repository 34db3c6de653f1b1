"""TextArena used as its own manual says. These run in a filtered process of their own."""

import random
import socket
import sys

import numpy as np

from arena_server.engine.games.foreign.libraries.textarena import TextArenaState, library
from arena_server.engine.games.foreign.names import GameName
from arena_server.engine.games.foreign.offers import Offer


def registry():
    return list(library().envs.registration.ENV_REGISTRY)


def play(game, players, key, replies):
    """Who moved, each seat's messages, the rewards if it ended, and whether NumPy's global generator was used."""
    ta, numpy_before = library(), repr(np.random.get_state()[1:3])
    random.seed(int(key, 16))
    env = bare = ta.make(game)
    while isinstance(bare, ta.Wrapper):
        bare = bare.env
    env.reset(num_players=players, seed=int(key, 16))
    movers, heard, done = [], [[] for _ in range(players)], False
    for reply in replies:
        mover, messages = bare.get_observation()
        movers.append(mover)
        heard[mover] += messages
        done, _ = env.step(reply)
    return {
        "movers": movers,
        "heard": [list(map(_sender_and_text, heard[seat] + bare.state.observations[seat])) for seat in range(players)],
        "rewards": [env.close()[0][seat] for seat in range(players)] if done else None,
        "reason": bare.state.game_info[0].get("reason"),
        "used_numpy": repr(np.random.get_state()[1:3]) != numpy_before,
    }


def _sender_and_text(message):
    """By type, since some games mix up the order."""
    return [next(part for part in message if isinstance(part, kind)) for kind in (int, str)]


def tak(replies):
    """Both views and the last rewards, from our own state. Tak is left out, but no offered game is known to raise."""
    state = TextArenaState(GameName(Offer("textarena", "Tak-v0", "Tak", "", players=2), {}))
    state.deal("0")
    rewards = [state.reply(reply)[1] for reply in replies]
    return {"views": [state.view(0), state.view(1)], "legal": state.legal(), "rewards": rewards[-1:]}


def ways_out():
    """What a game could reach for, and the error that each gives."""
    ta, errors = library(), {}
    tries = {
        "download": lambda: sys.modules["nltk"].download,
        "word game": lambda: ta.make("Wordle-v0"),
        "model client": lambda: __import__("openai"),
        "socket": socket.socket,
    }
    for name, attempt in tries.items():
        try:
            attempt()
        except Exception as error:
            errors[name] = type(error).__name__
    return errors
