"""What each game's rules let a seat know, one draw or move at a time. Nothing here reads a view.

All games: a seat knows its own moves and whose turn it is, and anything may be shown once the match is over.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import chess


@dataclass
class Step:
    """A draw or a move. `taken` holds its seat and action after those of all earlier ones. Draws have seat -1."""

    before: object
    after: object
    taken: list

    def __post_init__(self):
        self.number, (self.mover, self.action) = len(self.taken) - 1, self.taken[-1]

    @cached_property
    def seats(self):
        return self.after.num_players()

    @cached_property
    def moves(self):
        return [(seat, action) for seat, action in self.taken if seat >= 0]

    @cached_property
    def truth(self):
        return str(self.after)

    def drawn(self, numbers):
        return sorted(self.taken[number][1] for number in numbers)

    def lines(self, *starts):
        return [line for line in self.truth.split("\n") if line.startswith(starts)]


def always(step, seat):
    return True


def never(step, seat):
    return False


@dataclass(frozen=True)
class Public:
    """Whether a seat sees a draw, whether it sees another's move, and what else it is told of either."""

    draw: Callable = never
    move: Callable = always
    told: Callable = never

    def sees(self, step, seat):
        return step.mover == seat or (self.draw if step.mover < 0 else self.move)(step, seat)


def round_the_table(step, seat, first=0, cards=None):
    """Cards go to the seats in order from draw `first`. Draws before and after those are face up."""
    place = step.number - first
    return not 0 <= place < (cards or step.seats) or place % step.seats == seat


def one_each(step, seat):
    return round_the_table(step, seat)


def dice(step, seat):
    each = step.after.get_game().get_parameters()["numdice"]
    return step.number // each == seat


def dummy(step, seat):
    """Dummy, who sits after the opening leader, lays its cards down after that lead."""
    leader = next((mover for mover, action in step.moves if action < 52), None)
    return leader is not None and step.drawn(range((leader + 1) % 4, 52, 4))


def crazy_eights_draw(step, seat):
    dealt = step.seats * (7 if step.seats == 2 else 5)
    if step.moves:
        return step.moves[-1][0] == seat
    return not 0 < step.number <= dealt or (step.taken[0][1] - 52 + step.number) % step.seats == seat


def cribbage_draw(step, seat):
    def hand(text):
        return set(re.search(f"P{seat} Hand:.*", text)[0].split())

    return "Phase: Play" in step.truth or hand(step.truth) != hand(str(step.before))


def cribbage_count(step, seat):
    """The crib is turned up when the last card has been played."""
    was = str(step.before)
    return "Phase: Play" in was and "Phase: Card" in step.truth and re.search("Crib:.*", was)[0]


def dou_dizhu_draw(step, seat):
    """The first draw picks which card is dealt face up."""
    return step.number == 0 or step.number - 1 == step.taken[0][1] or (step.number - 1) % 3 == seat


def dou_dizhu_kitty(step, seat):
    """The landlord takes the three cards that were not dealt."""
    bids = [(action, mover) for mover, action in step.moves if 0 < action < 4]
    closed = bids and (bids[-1][0] == 3 or [action for _, action in step.moves[-2:]] == [0, 0])
    return bool(closed) and bids[-1][1] == seat and step.drawn(range(1, 52))


def euchre_draw(step, seat):
    return not 0 < step.number <= 20 or (step.taken[0][1] + step.number - 1) % 4 == seat


def euchre_move(step, seat):
    """The one secret move is the dealer's discard, which is a card straight after the choice of trumps."""
    return not (step.action < 24 and 24 < step.moves[-2][1] < 29)


def gin_rummy_draw(step, seat):
    return step.moves[-1][0] == seat if step.moves else step.number // 10 in (seat, 2)


def go_fish_told(step, seat):
    """Its own hand, every hand's size and books, and the ranks that are still in play."""
    *hands, pool = step.truth.split("\n")[2:]
    sizes = [(sum(map(int, hand.partition(":")[0][1::2])), hand.partition(":")[2]) for hand in hands]
    return hands[seat], sizes, set(re.findall("[a-z]", "".join(hands) + pool))


def go_fish_draw(step, seat):
    """A draw of the rank just asked for is shown, since it earns another turn."""
    was = str(step.before).split("\n")
    ranks = step.after.get_game().max_chance_outcomes()
    return was[0] == "Fish" and (int(was[1]) == seat or step.action == step.moves[-1][1] % ranks)


def hanabi_told(step, seat):
    """Everything but its own cards, of which it has only the hints."""
    table, _, hands = step.truth.partition("Hands:")
    hands = hands.split("-----")
    hands[seat] = re.sub(r"\w\w \|\|", "", hands[seat])
    return table, hands


def is_passing(step):
    return step.taken[0][1] != 0 and len(step.moves) <= 12


def hearts_received(step, seat):
    giver = (seat - step.taken[0][1]) % 4
    return is_passing(step) and len(step.moves) == 12 and {card for mover, card in step.moves if mover == giver}


def repeated_leduc_draw(step, seat):
    run = next((back for back, (mover, _) in enumerate(reversed(step.taken)) if mover >= 0), len(step.taken))
    return "Round: 2" in str(step.before) or run - 1 == seat


_SKAT_DEAL = "000111222ss000011112222000111222"


def skat_taken_up(step, seat):
    return step.mover == seat and step.action > 32 and step.drawn([9, 10])


def skat_move(step, seat):
    return step.action >= 32 or sum(card < 32 for _, card in step.moves) > 2


def role(step, seat):
    """An innocent learns only that, and an imposter the whole team."""
    team = step.taken[0][1]
    return team >> seat & 1 and team


def battleship_shot(step, seat):
    """Whether the other's sea has one more hit, and how many of its ships are afloat."""
    sea = "".join(re.findall(r"\|(.*)\|", step.truth.split("'s board")[2 - seat]))
    return sum(map(str.isupper, sea)), is_shot(step, seat) and len(set(filter(str.islower, sea)))


def is_shot(step, seat):
    return "shoot" in step.before.action_to_string(step.mover, step.action)


def was_taken(step, seat):
    """A seat learns whether the cell that it tried was free."""
    return step.mover == seat and step.action in [action for _, action in step.moves[:-1]]


def latent_move(step, seat):
    """A seat's move uncovers the other's last one."""
    return step.mover == seat and step.moves[:-1]


def phantom_go_umpire(step, seat):
    """All hear whether a try stood and which stones it took. The mover learns what is on the point that it tried."""
    was, now = (
        "".join(re.findall(r"\d ([+XO]+)", text.partition("Observation")[0])) for text in (str(step.before), step.truth)
    )
    size = round(len(now) ** 0.5)
    row, column = divmod(step.action, size)
    taken = [point for point, stone in enumerate(was) if stone != "+" == now[point]]
    return row == size, was == now, taken, step.mover == seat and row < size and was[(size - 1 - row) * size + column]


def own_pieces(board, seat):
    return {square: piece for square, piece in board.piece_map().items() if piece.color == seat}


def dark_chess_sight(step, seat):
    board = chess.Board(step.truth)
    board.ep_square, board.turn = board.ep_square if board.turn == seat else None, bool(seat)
    reached = {move.to_square: board.piece_at(move.to_square) for move in board.pseudo_legal_moves}
    return own_pieces(board, seat), reached, board.has_pseudo_legal_en_passant()


def lines_of_check(board):
    king, found = board.king(board.turn), []
    diagonals = chess.SquareSet(chess.BB_DIAG_ATTACKS[king][0])
    for at in board.checkers():
        if at in diagonals:
            is_long = 2 * len(diagonals & chess.ray(king, at)) > len(diagonals)
            found.append("Long-diagonal" if is_long else "Short-diagonal")
        else:
            found.append("File" if at % 8 == king % 8 else "Rank" if at // 8 == king // 8 else "Knight")
    return sorted(found)


def kriegspiel_umpire(step, seat):
    """Whether a try stood, what was captured and where, the checks, and how many captures the pawns could make."""
    was, now = chess.Board(str(step.before)), chess.Board(step.truth)
    lost = [
        (at, piece.piece_type == chess.PAWN)
        for at, piece in own_pieces(was, now.turn).items()
        if now.piece_at(at) != piece
    ]
    tries = sum(map(now.is_capture, now.generate_legal_moves(from_mask=now.pawns)))
    return own_pieces(now, seat), was == now, lost, lines_of_check(now), tries


def blind_chess_result(step, seat):
    """Its own pieces, the window that it sensed, and whether a move captured."""
    was, now = chess.Board(str(step.before)), chess.Board(step.truth)
    row, column = divmod(step.action, 6)
    has_sensed = step.mover == seat and step.number % 2 == 0
    window = has_sensed and [now.piece_at(8 * (row + up) + column + on) for up in range(3) for on in range(3)]
    return own_pieces(now, seat), window, len(now.piece_map()) < len(was.piece_map())


def goofspiel_winner(step, seat):
    return step.lines("Win sequence", "Points")


def square_ahead(step, seat):
    """Seats are drawn alike, so this allows for what either has in front of it, and for the shared reward."""
    grid = step.truth.split("\n")[3:11]
    facing = {"^": (-1, 0), "v": (1, 0), "<": (0, -1), ">": (0, 1)}
    ahead = [
        (
            row,
            column,
            dict(enumerate(dict(enumerate(grid)).get(row + facing[mark][0], ""))).get(column + facing[mark][1]),
        )
        for row, line in enumerate(grid)
        for column, mark in enumerate(line)
        if mark in facing
    ]
    return ahead, step.lines("Total rewards")


PUBLIC = {
    "bargaining": Public(told=lambda step, seat: step.lines("Pool", f"P{seat} vals")),
    "battleship": Public(move=is_shot, told=battleship_shot),
    "blackjack": Public(draw=lambda step, seat: step.number != 2),
    "bridge": Public(draw=lambda step, seat: step.number % 4 == seat, told=dummy),
    "coin_game": Public(draw=one_each),
    "colored_trails": Public(
        move=lambda step, seat: seat == 2,
        told=lambda step, seat: (
            step.truth.split("\n")[1:5],
            step.lines("Pos", "P2", f"P{seat}", *["P0", "P1"] * (seat == 2)),
        ),
    ),
    "coop_box_pushing": Public(move=never, told=square_ahead),
    "coop_to_1p": Public(told=lambda step, seat: re.findall(r"p\d:a\d", step.truth)),
    "coordinated_mp": Public(draw=always, move=never),
    "crazy_eights": Public(draw=crazy_eights_draw),
    "cribbage": Public(
        draw=cribbage_draw, move=lambda step, seat: "Phase: Play" in str(step.before), told=cribbage_count
    ),
    "dark_chess": Public(move=never, told=dark_chess_sight),
    "dark_hex": Public(move=never, told=was_taken),
    "dark_hex_ir": Public(move=never, told=was_taken),
    "deep_sea": Public(draw=always),
    "dou_dizhu": Public(draw=dou_dizhu_draw, told=dou_dizhu_kitty),
    "euchre": Public(draw=euchre_draw, move=euchre_move),
    "first_sealed_auction": Public(draw=one_each, move=never),
    "gin_rummy": Public(draw=gin_rummy_draw),
    "go_fish": Public(draw=go_fish_draw, told=go_fish_told),
    "goofspiel": Public(draw=always, move=never, told=goofspiel_winner),
    "hanabi": Public(told=hanabi_told),
    "hearts": Public(
        draw=lambda step, seat: round_the_table(step, seat, first=1, cards=52),
        move=lambda step, seat: not is_passing(step),
        told=hearts_received,
    ),
    "kriegspiel": Public(move=never, told=kriegspiel_umpire),
    "kuhn_poker": Public(draw=one_each),
    "latent_ttt": Public(move=never, told=latent_move),
    "leduc_poker": Public(draw=one_each),
    "lewis_signaling": Public(draw=lambda step, seat: seat == 0),
    "liars_dice": Public(draw=dice),
    "liars_dice_ir": Public(draw=dice),
    "oh_hell": Public(
        draw=lambda step, seat: step.number < 2 or round_the_table(step, seat, 2, step.seats * step.taken[0][1])
    ),
    "phantom_go": Public(move=never, told=phantom_go_umpire),
    "phantom_ttt": Public(move=never, told=was_taken),
    "phantom_ttt_ir": Public(move=never, told=was_taken),
    "rbc": Public(move=never, told=blind_chess_result),
    "repeated_leduc_poker": Public(
        draw=repeated_leduc_draw, told=lambda step, seat: "finished" in step.truth and step.truth
    ),
    "sheriff": Public(move=lambda step, seat: step.number > 0),
    "skat": Public(draw=lambda step, seat: _SKAT_DEAL[step.number] == str(seat), move=skat_move, told=skat_taken_up),
    "social_deduction": Public(draw=lambda step, seat: step.number > 0, told=role),
    "solitaire": Public(draw=always),  # A card is drawn only when it is turned up.
    "spades": Public(draw=lambda step, seat: step.number % 4 == seat),
    "tiny_bridge_2p": Public(draw=one_each),
    "tiny_bridge_4p": Public(draw=one_each),
    "tiny_hanabi": Public(draw=one_each),
    "trade_comm": Public(
        move=lambda step, seat: step.number < 3, told=lambda step, seat: divmod(step.taken[0][1], 10)[seat]
    ),
    "universal_poker": Public(draw=one_each),
}


def pending_in_turn(inner):
    """In the turn-based wrapper a choice is held until the last seat's, and then the inner game's rules apply."""

    def told(step, seat):
        if step.mover < step.seats - 1:
            return None
        return inner.told(step, seat) if inner else list(step.moves)

    return Public(draw=inner.draw if inner else always, move=never, told=told)
