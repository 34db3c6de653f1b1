import random
from html.parser import HTMLParser

import pytest

from arena_server.engine.games.foreign import names
from arena_server.engine.games.foreign.boards import chess
from arena_server.engine.games.foreign.boards.layouts import LAYOUTS
from arena_server.engine.markup import sanitise
from tests.engine.games.foreign.support import OPENSPIEL, PETTINGZOO, after, load, positions

DRAWN = [name for name in OPENSPIEL + PETTINGZOO if name.partition(":")[2] in {*LAYOUTS, *chess.GAMES}]
VARIANTS = [
    "openspiel:chinese_checkers(players=6)",
    "openspiel:clobber(columns=4,rows=11)",
    "openspiel:hex(num_cols=3,num_rows=5,swap=True)",
    "openspiel:mnk(k=3,m=5,n=3)",
]


class Markup(HTMLParser):
    def __init__(self, board):
        super().__init__()
        self.elements = []
        self.feed(sanitise(board).html)

    def handle_starttag(self, tag, attributes):
        self.elements.append(dict(attributes))

    def values(self, attribute):
        return [element[attribute] for element in self.elements if attribute in element]

    def reachable(self):
        """The actions whose controls show at once, or after picks that can themselves be reached."""
        found, picks, needs = set(), {None}, None
        for _ in range(3):
            for element in self.elements:
                is_chooser = "chooser" in element.get("class", "")
                needs = element.get("data-after") if is_chooser or "class" in element else needs
                if needs in picks:
                    found.add(element.get("data-action"))
                    picks.add(element.get("data-pick"))
        return found


def test_every_layout_belongs_to_a_game():
    assert len(DRAWN) == len(LAYOUTS) + len(chess.GAMES)


@pytest.mark.parametrize("name", DRAWN + VARIANTS)
def test_a_grid_is_found_and_every_legal_action_can_be_clicked(name):
    game = load(name)
    for position in positions(game, turns=36):
        for seat in position.movers if position.turn % 7 < 2 else []:
            markup = Markup(game.render(position.observations[seat]))
            assert sum("square" in look for look in markup.values("class")) >= 9
            if name == "openspiel:morpion_solitaire":
                continue  # A move is a whole line, and there are too many for buttons.
            assert set(position.legal_actions[seat]) <= markup.reachable()


@pytest.mark.parametrize("name", DRAWN + VARIANTS)
def test_the_cell_that_is_clicked_is_the_cell_that_changes(name):
    game, short, chooser = load(name), names.parse(name).offer.game, random.Random(0)
    layout = LAYOUTS.get(short)
    if short in ("connect_four", "connect_four_v3", "kriegspiel", "rbc") or (
        layout and not (layout.place or layout.route)
    ):
        return  # A disc falls, a try may fail, or there is nothing to click.
    checked = 0
    for position in positions(game, turns=4):
        seat = position.movers[0]
        action = chooser.choice(position.legal_actions[seat])
        if short == "pentago":  # A quadrant's centre stays where it is.
            action = next(one for one in position.legal_actions[seat] if one[:2] in ("b2", "e2", "b5", "e5"))
        before = Markup(game.render(position.observations[seat]))
        following = Markup(game.render(game.advance(position, action, "seed").observations[seat]))
        control = next(one for one in before.elements if one.get("data-action") == action)
        if "aria-label" in control and position.legal_actions[seat]:
            cell = control["aria-label"].rpartition(" to ")[2]
            changed = set(before.values("aria-label")) ^ set(following.values("aria-label"))
            assert any(label.startswith(cell) and ", " in label[len(cell.split(", ")[0]) :] for label in changed)
        checked += "aria-label" in control or short in ("battleship", "pentago")
    assert checked


@pytest.mark.parametrize(("name", "white"), [("openspiel:chess", 1), ("pettingzoo:chess_v6", 0)])
def test_chess_is_seen_from_the_seats_own_side(name, white):
    game = load(name)
    seen = after(game, []).observations
    for seat, corners in (
        (white, ("a8, black rook", "h1, white rook")),
        (1 - white, ("h1, white rook", "a8, black rook")),
    ):
        squares = [label for label in Markup(game.render(seen[seat])).values("aria-label") if ", " in label]
        assert (squares[0], squares[-1], len(squares)) == (*corners, 32)


@pytest.mark.parametrize(
    "name", ["openspiel:chess", "openspiel:crazyhouse", "pettingzoo:chess_v6", "openspiel:dark_chess"]
)
def test_chess_shows_check_unless_the_pieces_are_hidden(name):
    game, moves = load(name), ["e2e4", "f7f6", "d1h5", "g7g6"]
    for count in (2, 3, 4):
        for seen in after(game, moves[:count]).observations:
            board, is_shown = game.render(seen), count == 3 and "dark" not in name
            assert ("e8, black king, in check" in Markup(board).values("aria-label")) == is_shown
            assert ("Black is in check" in board.html) == is_shown


@pytest.mark.parametrize("piece", ["queen", "rook", "bishop", "knight"])
def test_a_promoted_piece_is_drawn_and_gives_check_in_crazyhouse(piece):
    game, promotion = load("openspiel:crazyhouse"), "c7d8" + piece.replace("kn", "n")[0]
    position = after(game, ["a2a4", "b7b5", "a4b5", "h7h6", "b5b6", "h6h5", "b6c7", "h5h4", promotion])
    labels = Markup(game.render(position.observations[0])).values("aria-label")
    assert f"d8, white {piece}" in labels
    assert ("e8, black king, in check" in labels) == (piece in ("queen", "rook"))


def test_a_games_text_is_never_markup():
    seen = {"seat": 0, "text": "<b>1</b>", "controls": ['"><i>'], "last_move": "<u>"}
    markup = Markup(load("openspiel:nim").render(seen))
    assert markup.values("data-action") == ['"><i>']
    assert not any(tag in load("openspiel:nim").render(seen).html for tag in ("<b>", "<i>", "<u>"))
