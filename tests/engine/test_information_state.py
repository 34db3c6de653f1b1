import orjson

from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState
from tests.support.bots import info_state_after
from tests.support.games import GUESSING_GAME, game_source, shipped_source


def test_a_seat_does_not_count_moves_that_it_never_saw(worker):
    game = JavaScriptGame.load(worker, GUESSING_GAME)
    plays = (["heads"], ["tails"], ["fiddle", "fiddle", "tails"])
    assert len({info_state_after(game, 0, moves, seat=1)[0].key for moves in plays}) == 1
    assert len({info_state_after(game, 0, moves, seat=0)[0].key for moves in plays}) == 3


def test_a_seat_remembers_its_own_action_when_its_view_forgets_it(worker):
    game = JavaScriptGame.load(worker, game_source())
    (first, _), (second, _) = (info_state_after(game, 0, [action, "a"], seat=0) for action in "ab")
    assert first.view == second.view
    assert first.key != second.key
    assert [moment["action"] for moment in second.history()] == ["b", None, None]


def test_only_an_open_game_shows_the_other_seats_move(worker):
    for visibility, keys in (({"*": "everyone"}, 2), ({"n": "everyone"}, 1)):
        game = JavaScriptGame.load(worker, game_source({"visibility": visibility}))
        assert len({info_state_after(game, 0, [action], seat=1)[0].key for action in "ab"}) == keys


def test_a_recall_survives_json(worker):
    game = JavaScriptGame.load(worker, shipped_source("goofspiel"))
    info_state, _ = info_state_after(game, 0, [["1", "2"], ["3", "1"]], seat=1)
    sent = orjson.loads(orjson.dumps(info_state.entries()))
    assert InfoState.of(1, sent).key == info_state.key
