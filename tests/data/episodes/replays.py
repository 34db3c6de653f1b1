"""A match's positions, from its step rows."""

from arena_server.engine.games.foreign.game import as_logged
from arena_server.engine.play import replay_rows


def replayed_positions(game, seed, players, steps):
    game = as_logged(game, steps)
    return [turn.position for turn in replay_rows(game, seed, game.start(seed, players), steps)]
