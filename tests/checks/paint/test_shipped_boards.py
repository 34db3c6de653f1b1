import random

import pytest

from arena_server import assets
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.inputs import random_move
from arena_server.engine.seeds import chosen_seed
from tests.checks.paint.reading import control, shape_at, text_entry, text_of
from tests.support.games import KUHN

SOURCES = {path.stem: path.read_text() for path in sorted(assets.ENVIRONMENTS.glob("*.js"))} | {"plain_kuhn": KUHN}
SEED = chosen_seed(3)


@pytest.fixture(scope="module", autouse=True)
def _stopped_clock(page):
    """Painting skips work when it runs late. Here it must do all of it, however busy the machine is."""
    page.add_init_script("performance.now = () => 0")


@pytest.fixture
def paint_after(paint, worker):
    def painted(name, moves, seat):
        game = JavaScriptGame.load(worker, SOURCES[name])
        position = game.start(SEED, 2)
        for move in moves:
            position = game.advance(position, move, SEED)
        board = game.render(position.observations[seat])
        return paint(board.html, board.css, position.legal_actions[seat])

    return painted


def test_a_connect_four_position_can_be_read_back(paint_after):
    answer = paint_after("connect_four", "3324415", 1)
    letters = {"#fffdf9": ".", "#e5483a": "R", "#f7c531": "Y"}
    # Left of each centre, which holds the dot that marks the last move.
    rows = [
        "".join(letters[shape_at(answer, 122 + 74 * column, 69 + 74 * row)["colour"]] for column in range(7))
        for row in range(6)
    ]
    assert rows == [".......", ".......", ".......", ".......", "...YR..", ".YRRYR."]
    assert (shape_at(answer, 138, 69)["element"], shape_at(answer, 138, 69)["count"]) == ("span.hole", 35)
    assert shape_at(answer, 508, 435)["element"] == "span.hole.red.last::after"
    assert control(answer, "3")["label"] == "Column 3: red, yellow"


def test_crosses_and_noughts_differ_in_colour_and_form(paint_after):
    answer = paint_after("tic_tac_toe", "40", 0)
    assert shape_at(answer, 360, 247)["colour"] == "#c4382c"
    assert shape_at(answer, 206, 93)["element"] == "button.ui-cell"
    assert shape_at(answer, 169, 93)["colour"] == "#1f62b8"
    assert [entry["count"] for entry in answer["colours"] if entry["kind"] == "stroke"] == [1, 1]
    assert [entry["action"] for entry in answer["controls"] if not entry["enabled"]] == ["0", "4"]


def test_a_poker_table_shows_its_words_and_chips(paint_after):
    answer = paint_after("kuhn_poker", ["bet"], 1)
    assert all(words in text_of(answer) for words in ("OPPONENT", "Pot 3", "Fold", "Call 1"))
    assert text_entry(answer, "Call 1")["background"] == "#f5cf66"
    assert [entry["count"] for entry in answer["colours"] if entry["colour"] == "#d0382c"] == [3]


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.sweep("liars_dice")
def test_no_phase_or_theme_of_a_sound_game_draws_a_warning(paint, worker, name):
    game, chooser = JavaScriptGame.load(worker, SOURCES[name]), random.Random(2)
    positions = [game.start(SEED, game.meta.usual_seat_count)]
    while not (position := positions[-1]).terminal:
        positions.append(game.advance(position, random_move(game, position, chooser), SEED))
    for position in [*positions[: -1 : 1 + len(positions) // 4], positions[-1]]:
        for seat, observation in enumerate(position.observations):
            board = game.render(observation)
            for theme in ("light", "dark"):
                assert paint(board.html, board.css, position.legal_actions[seat], theme)["warnings"] == []
