import pytest

from arena_server.data.episodes.archive import archive_lines
from arena_server.data.episodes.game_errors import why_unconfirmed
from arena_server.data.episodes.verify import verified_turns
from arena_server.data.selfplay.batch import unsaved_episode
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.match import HeldDecision, Pin, Seat
from arena_server.engine.referee import blank_position, new_match
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.seeds import chosen_seed
from tests.support.exports import run
from tests.support.games import game_source


def broken_at(place, game):
    """A match that ends as a game_error there, whether or not the game fails."""
    pin = Pin.of(game, "game", 1, game.program.code_hash, validated=False)
    referee = new_match(game, pin, [Seat("agent"), Seat("agent")], chosen_seed(1), seed_chosen=True)
    if place == "init":
        referee.match.position = blank_position(2)
    elif place == "step":
        referee.match.seats[0].held = HeldDecision("a", revision=1, interface="http", latency_ms=0)
    referee.fail(GameError(place, "time", "ran out of time"))
    return unsaved_episode(referee.match)


@pytest.mark.parametrize(
    ("place", "doubt"), [("init", "the game starts here"), ("step", "move plays here"), ("render", "board renders")]
)
def test_a_failure_is_confirmed_only_by_failing_again(worker, place, doubt):
    found = []
    for source in (game_source(**{place: "throw 1;"}), game_source()):
        game = JavaScriptGame.load(worker, source)
        episode = broken_at(place, game)
        *_, last = verified_turns(game, episode)
        found.append(why_unconfirmed(game, episode, last.position))
    assert found[0] is None
    assert doubt in found[1]


def test_verify_names_an_ending_that_it_could_not_confirm(worker, tmp_path):
    (tmp_path / "game.js").write_text(game_source())
    episode = broken_at("step", JavaScriptGame.load(worker, game_source()))
    (archive := tmp_path / "a.jsonl").write_bytes(b"".join(archive_lines([episode])))
    ran = run("verify", archive, "--game", tmp_path / "game.js", "--data", tmp_path, "--json")
    assert (ran.status, ran.json["unconfirmed"]) == (0, 1)
    assert ran.json["reasons"][0].startswith(f"{archive}:1: game_error is not confirmed: its pending move plays here")
