"""What `--with-state` and `--split-by` add to an episode's rows. Neither is part of the match, or ever stored."""

from collections.abc import Iterable, Iterator

from arena_server.data.episodes.archive import Episode
from arena_server.data.episodes.differences import MismatchError
from arena_server.data.episodes.verify import state_of, verified_turns
from arena_server.data.exports.code import CodeFinder
from arena_server.data.exports.counts import Tally
from arena_server.data.exports.formats import ExportSpec
from arena_server.engine.games.foreign.names import is_foreign
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.state import Game


def with_additions(episodes: Iterable[Episode], spec: ExportSpec, code: CodeFinder, tally: Tally) -> Iterator[Episode]:
    """A file that is converted keeps what it has, unless `spec` says otherwise."""
    for episode in episodes:
        if spec.split_by == "deal":
            episode["split_by"] = "deal"
        elif spec.split_by == "match":
            episode.pop("split_by", None)
        if spec.with_state:
            try:
                _add_states(code.game(episode["environment"]), episode)
            except (MismatchError, GameError):
                tally.left_out["no_replay"] += 1
                continue
            if is_foreign(game_id := episode["environment"]["id"]):
                tally.notes.setdefault(game_id, "Its state stays inside its own library, so `state` is null.")
        yield episode


def _add_states(game: Game, episode: Episode) -> None:
    """A replay from the seed gives them. Only a finished match has an episode row, so none is of a live match."""
    before = None
    for steps, _, position in verified_turns(game, episode):
        for step in steps:
            step["state"] = before
        before = state_of(game, position)


def without_additions(episode: Episode) -> Episode:
    steps = [{key: value for key, value in step.items() if key != "state"} for step in episode["steps"]]
    return {key: value for key, value in episode.items() if key != "split_by"} | {"steps": steps}
