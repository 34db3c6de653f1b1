"""Generated matches go through the referee, the archive and Parquet, and must load as the contract says."""

import io
import warnings

from hypothesis import given
from hypothesis import strategies as st

from arena_dataset import UnfinishedWarning, episodes, load, transitions
from arena_server.data.episodes.archive import archive_lines
from arena_server.data.exports.parquet import write_parquet
from arena_server.data.selfplay.batch import unsaved_episode
from arena_server.engine.decision import Decision
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.match import Ending, Pin, Seat
from arena_server.engine.referee import new_match
from arena_server.engine.seeds import chosen_seed
from tests.properties.plans import Play, assert_logged, assert_rows_hold, plans
from tests.properties.support import examples

TUPLE = ("obs", "legal", "action", "reward", "next_obs", "done")


def played(game, plan, chooser):
    pin = Pin.of(game, "planned", 1, game.program.code_hash, validated=False)
    seats = [Seat("agent") for _ in range(plan.players)]
    referee = new_match(game, pin, seats, chosen_seed(chooser.randrange(100)), seed_chosen=True)
    play = Play(plan, [observation["word"] for observation in referee.match.position.observations])
    while not play.end_reason:
        seat = chooser.choice(play.awaited)
        if chooser.randrange(15) == 14:
            play.end(*chooser.choice([("resigned", seat), ("timeout", seat), ("abandoned", None)]))
            referee.end(Ending(play.end_reason, 0, play.ended_by))
        else:
            action = chooser.choice(play.actions(seat))
            referee.act(seat, Decision(action, "naïve\u2028"), seats[seat].revision, "http", 0)
            play.choose(seat, action, "naïve\u2028")
    return unsaved_episode(referee.match), play


@examples(30)
@given(plans(), st.randoms(use_true_random=True), st.integers(0, 3))
def test_the_loader_gives_the_contracts_transitions(worker, plan, chooser, seat):
    game = JavaScriptGame.load(worker, plan.source)
    logged, plays = zip(*(played(game, plan, chooser) for _ in range(3)), strict=True)
    archive = b"".join(archive_lines(logged))
    for episode, play in zip(episodes(io.BytesIO(archive), unfinished=True), plays, strict=True):
        assert_logged(episode, play)
    write_parquet(logged, parquet := io.BytesIO())

    expected = [one for play in plays for one in play.transitions()]
    finished = [play for play in plays if play.end_reason in ("terminal", "max_steps")]
    tuples = [tuple(map(one.get, TUPLE)) for play in finished for one in play.transitions()]
    for content in (archive, parquet.getvalue()):
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            assert_rows_hold(transitions(io.BytesIO(content), unfinished=True), expected)
            own = [tuple(map(one.get, TUPLE)) for one in expected if one["seat"] == seat]
            assert list(load(io.BytesIO(content), seat=seat, unfinished=True)) == own
            assert list(load(io.BytesIO(content))) == tuples
        if content is archive:  # Parquet has no row of a match that had no step.
            counts = [int(str(one.message).split()[2]) for one in warned if one.category is UnfinishedWarning]
            assert sum(counts) == len(plays) - len(finished)
