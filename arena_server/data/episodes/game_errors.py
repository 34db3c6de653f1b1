"""Whether a match that is said to have ended by a fault of its game fails again."""

from arena_server.data.episodes.archive import Episode
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game, Position, move_of

_ELSEWHERE = "It may have run out of time or memory where it was played, or the ending may be false."


def doubt_about_failure(game: Game, episode: Episode, last: Position) -> str | None:
    """None if the episode claims no failure, or if the game does fail there. `last` is where its replay ended.

    A doubt is no mismatch: the row does not say what the fault was, and some faults belong to the machine.
    """
    if episode["end_reason"] != "game_error":
        return None
    players = len(episode["seats"])
    chosen = {row["seat"]: row["action"] for row in episode["pending_actions"] or ()}
    try:
        if not last.movers:
            last = game.start(episode["seed"], players)
            doubt = f"the game starts here. {_ELSEWHERE}"
        elif list(chosen) == last.movers:
            game.advance(last, move_of(game.meta, [chosen.get(seat) for seat in range(players)]), episode["seed"])
            return f"its pending move plays here. {_ELSEWHERE}"
        else:
            doubt = "no whole move is pending and every board renders. A fault in a bot's search leaves no trace."
        for observation in last.observations:
            game.render(observation)
    except GameError:
        return None
    return doubt
