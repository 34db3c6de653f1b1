"""Chooses the JavaScript engine for search and training."""

from functools import lru_cache
from importlib.util import find_spec

import orjson

from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.sandbox.calls import Call, Engine, Program
from arena_server.engine.sandbox.own_worker import OwnWorker
from arena_server.engine.source.portability import engine_dependent_features
from arena_server.errors import ArenaError

# This process's own, for work that keeps nothing in the engine between requests.
SHARED_V8 = OwnWorker("v8")


def fastest_engine(game: JavaScriptGame) -> Engine:
    """V8 where it is installed, for trusted code that plays there as it does on QuickJS."""
    if not game.trusted or find_spec("py_mini_racer") is None:
        return "quickjs"
    traits = orjson.dumps(game.playout_traits(game.meta.usual_seat_count)).decode()
    return "v8" if _plays_alike_on_v8(game.program, traits) else "quickjs"


@lru_cache(maxsize=64)
def _plays_alike_on_v8(program: Program, traits: str) -> bool:
    if engine_dependent_features(program.source):
        return False
    quickjs = OwnWorker()
    try:
        ours, theirs = (worker.run(program, [Call("trial", traits)])[0] for worker in (quickjs, SHARED_V8))
    except ArenaError:  # V8 cannot start under a limit on the address space.
        return False
    finally:
        quickjs.close()
    return not ours.error and ours == theirs
