"""Each PettingZoo classic in words. Their own observations are arrays, with numbers for actions."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

from arena_server.engine.games.foreign import chess_text
from arena_server.engine.games.foreign.libraries import openspiel_events
from arena_server.engine.games.foreign.libraries.pettingzoo import PettingZooState
from arena_server.engine.games.foreign.libraries.protocol import VIEW_VERSION
from arena_server.engine.games.foreign.names import GameName

_GO_COLUMNS = "abcdefghjklmnopqrst"
_SUITS = str.maketrans("SHDC", "♠♥♦♣")


def _marks(cells: Sequence[int], width: int) -> str:
    text = "".join(".xo"[cell] for cell in cells)
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


def _listed(items: Iterable[Any]) -> str:
    return " ".join(map(str, items))


class TicTacToe(PettingZooState):
    """The library numbers the cells down each column."""

    def action_names(self) -> list[str]:
        return [f"({cell % 3},{cell // 3})" for cell in range(9)]

    def view(self, seat: int) -> dict[str, Any]:
        return {"text": _marks([self.env.board.squares[3 * (cell % 3) + cell // 3] for cell in range(9)], 3)}


class ConnectFour(PettingZooState):
    def action_names(self) -> list[str]:
        return [str(column) for column in range(7)]

    def view(self, seat: int) -> dict[str, Any]:
        return {"text": _marks(self.env.board, 7)}


class Go(PettingZooState):
    max_steps = 5000

    def prepare(self) -> None:
        """The library keeps the board's size in a global, which another match may have changed."""
        from pettingzoo.classic.go import go_base

        size = len(self.env.board_history)
        if size != go_base.N:
            self.env._overwrite_go_global_variables(size)

    def action_names(self) -> list[str]:
        size = len(self.env.board_history)
        return [f"{column}{row}" for row in range(size, 0, -1) for column in _GO_COLUMNS[:size]] + ["pass"]

    def view(self, seat: int) -> dict[str, Any]:
        board = self.env._go.board.tolist()
        lines = [f"{len(board) - n:2} {''.join('+XO'[point] for point in row)}" for n, row in enumerate(board)]
        return {"text": "\n".join([*lines, f"   {_GO_COLUMNS[: len(board)].upper()}", f"Komi: {self.env._go.komi}"])}


class Chess(PettingZooState):
    max_steps = 12_000

    def copy(self) -> Self:
        """Moves never change once made, and copying each would make a step cost as much as the match is long."""
        board, self.env.board = self.env.board, None
        try:
            copied = super().copy()
        finally:
            self.env.board = board
        copied.env.board = board.copy(stack=False)
        copied.env.board.move_stack, copied.env.board._stack = list(board.move_stack), list(board._stack)
        return copied

    def redo(self, record: str) -> None:
        """The library learns a move's number only when it lists that move, and this process may never have."""
        self.legal()
        super().redo(record)

    def legal_numbers(self, agent: str) -> list[int]:
        """`observe` would also build 111 planes."""
        from pettingzoo.classic.chess import chess_utils

        return sorted(chess_utils.legal_moves(self.env.board))

    def action_names(self) -> None:
        return None

    def labels(self, seat: int, actions: Sequence[int]) -> list[str]:
        from pettingzoo.classic.chess import chess_utils

        return [chess_utils.action_to_move(self.env.board, action, seat).uci() for action in actions]

    def view(self, seat: int) -> dict[str, Any]:
        fen = self.env.board.fen()
        return {"colour": "black" if seat else "white", "text": chess_text.diagram(fen.split(" ")[0]), "fen": fen}


class RockPaperScissors(PettingZooState):
    """The library takes the two choices in turn. Here they are one step, so neither is ever pending inside it."""

    simultaneous = True

    def action_names(self) -> list[str]:
        return [move.lower() for move in self.env._moves[:-1]]

    def legal(self) -> list[list[int]]:
        return [[] if self.is_over else list(range(len(self.action_names()))) for _ in range(2)]

    def view(self, seat: int) -> dict[str, Any]:
        lines = [f"Rounds played: {self.env.num_moves} of {self.env.max_cycles}"]
        if self.env.num_moves:
            theirs = self.action_names()[int(self.env.observe(self.env.possible_agents[seat]))]
            lines.append(f"The other seat last chose {theirs}.")
        return {"text": "\n".join(lines)}


class Hanabi(PettingZooState):
    is_open = False
    has_chance = True
    _events: tuple[openspiel_events.Event, ...] = ()

    def step(self, choices: Sequence[int | None], key: str) -> tuple[str, list[float]]:
        before = self.env.hanabi_env.game_state.clone()
        result = super().step(choices, key)
        action = next(choice for choice in choices if choice is not None)
        self._events += openspiel_events.events_of("hanabi", before, action, self.env.hanabi_env.game_state)
        return result

    def redeal(self) -> None:
        inner = self.env.hanabi_env
        inner.np_random = self.chance
        inner.game_state = inner._env.new_initial_state()
        inner.game_length = 1
        inner._execute_chance_node()
        inner._update_action_masks()
        inner._update_observations()

    def action_names(self) -> list[str]:
        inner = self.env.hanabi_env
        return [inner.game_state.action_to_string(0, action) for action in range(inner._env.num_distinct_actions())]

    def view(self, seat: int) -> dict[str, Any]:
        lines = [self.first_view(seat)["text"], *openspiel_events.latest(self._events, seat)]
        return {"text": "\n".join(lines), VIEW_VERSION: 2}

    def first_view(self, seat: int) -> dict[str, Any]:
        """OpenSpiel runs this game, and has in words what the array has in bits."""
        return {"text": self.env.hanabi_env.game_state.observation_string(seat)}


class Poker(PettingZooState):
    is_open = False
    has_chance = True

    def redeal(self) -> None:
        game = self.env.env.game
        game.np_random = self.chance
        game.dealer_id = None  # No-limit would keep the last hand's.
        self.env.reset()

    def prepare(self) -> None:
        """The library fixes the deck's order at the deal, and a position must not hold the cards still to come."""
        self.chance.shuffle(self.env.env.game.dealer.deck)

    def action_names(self) -> list[str]:
        return [_action_name(action) for action in self.env.env.actions]

    def view(self, seat: int) -> dict[str, Any]:
        table = self.env.env
        seen = table.get_state(seat)["raw_obs"]
        hand = seen["hand"] if isinstance(seen["hand"], list) else [seen["hand"]]
        public = seen.get("public_cards") or [card for card in [seen.get("public_card")] if card]
        lines = [f"Chips put in, by seat: {_listed(seen['all_chips'])}"]
        if "stakes" in seen:
            lines.append(f"Chips left, by seat: {_listed(seen['stakes'])}")
        lines += [f"Seat {mover}: {_action_name(action)}" for mover, action in table.action_recorder]
        return {"hand": list(map(_card, hand)), "public": list(map(_card, public)), "text": "\n".join(lines)}


def _action_name(action: Any) -> str:
    return str(getattr(action, "name", action)).lower()


def _card(index: str) -> str:
    return index[1] + index[0].translate(_SUITS)


_CLASSICS: dict[str, type[PettingZooState]] = {
    "chess_v6": Chess,
    "connect_four_v3": ConnectFour,
    "go_v6": Go,
    "hanabi_v5": Hanabi,
    "leduc_holdem_v4": Poker,
    "rps_v2": RockPaperScissors,
    "texas_holdem_no_limit_v6": Poker,
    "texas_holdem_v4": Poker,
    "tictactoe_v3": TicTacToe,
}


def new_classic(name: GameName) -> PettingZooState:
    return _CLASSICS[name.offer.game](name)
