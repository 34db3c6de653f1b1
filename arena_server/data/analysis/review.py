"""The analysis of one match, as the server's job for the page's Review."""

from typing import Any

from arena_server.agents.solving.budget import Progress
from arena_server.data.analysis.exact import ExactJudge
from arena_server.data.analysis.games import GameAnalysis, solved
from arena_server.data.analysis.settings import Settings
from arena_server.data.episodes.archive import Episode
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.worker import Worker
from arena_server.errors import ArenaError

Document = dict[str, Any]


def review(
    spec: list[Any], episode: Episode, known: Document | None, search_seconds: float, progress: Progress
) -> Document:
    """`spec` has a GameSpec's fields. `known` is what an earlier review of this game gave as `to_keep`."""
    seats = len(episode["seats"])
    with Worker() as worker:
        try:
            game = GameSpec(*spec).load(worker)
            if known:
                solution = known.get("refusal") or ExactJudge.from_document(game, known)
            else:
                solution = solved(game, seats, lambda _stage, _done: progress("Solving the game", 0.0))
            analysis = GameAnalysis(game, seats, solution, Settings(sample=episode["length"]))
            analysis.add(episode)
            analysis.finish(progress, search_seconds)
        except GameError as error:
            raise ArenaError("game_error", f"The game is at fault: {error}.") from None
    to_keep = None if known else {"refusal": solution} if isinstance(solution, str) else solution.document()
    return {"review": {**analysis.described(), "decisions": analysis.decisions}, "to_keep": to_keep}
