"""The search of a JavaScript game, which is one request to the prelude's search.js."""

import random
from typing import Any

import orjson

from arena_server.agents.search.beliefs import Worlds
from arena_server.agents.search.findings import Findings, Task
from arena_server.engine.games.engine_choice import SHARED_V8, fastest_engine
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState
from arena_server.engine.sandbox.calls import Call

_FEWEST_SAMPLED, _MOST_SAMPLED = 8, 256
_WORLD_CHARS = 6_000_000  # As in search.js. They are all in the engine's heap at once.


def search_in_engine(
    game: JavaScriptGame, players: int, worlds: Worlds, info_state: InfoState, chooser: random.Random, task: Task
) -> Findings:
    request: dict[str, Any] = {**task._asdict(), "seat": info_state.seat, "seed": chooser.getrandbits(30)}
    if game.samples_states:
        request["history"] = [orjson.dumps(entry).decode() for entry in info_state.history()]
        request["count"] = max(_FEWEST_SAMPLED, min(task.simulations // 4, _MOST_SAMPLED))
    else:
        belief = worlds.around(info_state)
        fitting = _WORLD_CHARS * len(belief.worlds) // belief.chars
        count = 1 if len(belief.worlds) == 1 else min(belief.total, task.simulations, fitting)
        request["worlds"] = [(world.state, world.turn) for world in belief.stream(chooser, count)]
    sandbox = SHARED_V8 if task.simulations > 1 and fastest_engine(game) == "v8" else game.sandbox
    call = Call("search", orjson.dumps([game.playout_traits(players), request]).decode())
    return Findings.of(**sandbox.run(game.program, [call])[0].parsed())
