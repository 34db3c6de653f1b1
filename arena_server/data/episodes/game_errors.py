"""Checks that a match that ended with game_error fails again when it is replayed."""

from arena_server.data.episodes.archive import Episode
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game, Position, move_in

_POSSIBLE_CAUSES = "It may have run out of time or memory where it was played, or the ending may be false."


def why_unconfirmed(game: Game, episode: Episode, last: Position) -> str | None:
    """None if the episode claims no failure, or if the game does fail there. `last` is where its replay ended.

    This is not a mismatch: the row does not say what the error was, and some errors depend on the machine.
    """
    if episode["end_reason"] != "game_error":
        return None
    players, pending = len(episode["seats"]), episode["pending_actions"] or ()
    try:
        if not last.movers:
            last = game.start(episode["seed"], players)
            reason = f"the game starts here. {_POSSIBLE_CAUSES}"
        elif [row["seat"] for row in pending] == last.movers:
            game.advance(last, move_in(game.meta, players, pending), episode["seed"])
            return f"its pending move plays here. {_POSSIBLE_CAUSES}"
        else:
            reason = "no whole move is pending and every board renders. A fault in a bot's search leaves no trace."
        for observation in last.observations:
            game.render(observation)
    except GameError:
        return None
    return reason
