"""What sampling can say, in a few seconds, of a game that is too large to solve."""

from contextlib import suppress
from typing import Any

from arena_server.agents.solving.balance import random_play
from arena_server.agents.solving.budget import Budget, OutOfTimeError, TooLargeError
from arena_server.agents.solving.graph import Graph
from arena_server.agents.solving.sampled_games import random_games
from arena_server.agents.solving.size import LARGEST_ESTIMATE, Beam
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.state import Game

# Both samples are counted, and end sooner than this unless the game or the machine is slow.
_SIZING_SECONDS = 2.0
_PLAYING_SECONDS = 4.0
_BEAM = 4
_EFFORT = 0.25


def _sampled_size(game: JavaScriptGame, players: int) -> tuple[float, bool]:
    """With whether the sample reached the tree's end."""
    nodes = 1.0
    with suppress(OutOfTimeError, TooLargeError):
        for deeper in Beam(Graph(game, players, Budget(seconds=_SIZING_SECONDS)), _BEAM, merge_draws=False).sizes():
            nodes = deeper
        return nodes, True
    return nodes, False


def estimate(game: Game, players: int, known_nodes: float = 1.0) -> dict[str, Any]:
    """Another library's game is sized by `known_nodes` alone."""
    nodes, whole = _sampled_size(game, players) if isinstance(game, JavaScriptGame) else (known_nodes, True)
    games = list(random_games(game, players, Budget(seconds=_PLAYING_SECONDS), _EFFORT))
    return {
        "nodes": float(f"{nodes:.2g}"),
        "nodes_is_lower_bound": not whole or nodes >= LARGEST_ESTIMATE,
        "random": random_play(games) if len(games) > 1 else None,
    }
