"""An Arena game as a `pyspiel.Game`. Seats that move at once choose in turn, unseen, as OpenSpiel's solvers need."""

from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import orjson
import pyspiel

from arena_server import limits
from arena_server.adapters.errors import BrokenGameError, IllegalActionError, UsageError
from arena_server.adapters.loading import LoadedGame
from arena_server.adapters.openspiel_nodes import CHANCE_OUTCOMES, HistoryNode, Transitions
from arena_server.adapters.openspiel_properties import Properties, guess_properties
from arena_server.agents.solving.seed_use import uses_seed_argument
from arena_server.data.catalog.resolver import is_file
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.meta import Meta
from arena_server.engine.sandbox.calls import GameError
from arena_server.engine.sandbox.own_worker import OwnWorker

_CHANCE_NODES = 1_000_000
_PARAMETERS = {"game": "kuhn_poker", "players": 0, "guess": True}
_Kind = pyspiel.GameType


def _game_type(meta: Meta, properties: Properties) -> Any:
    sees_all = meta.is_open and not meta.simultaneous
    return _Kind(
        short_name="arena",
        long_name=meta.name,
        dynamics=_Kind.Dynamics.SEQUENTIAL,
        chance_mode=_Kind.ChanceMode.DETERMINISTIC
        if properties.deterministic
        else _Kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=_Kind.Information.PERFECT_INFORMATION if sees_all else _Kind.Information.IMPERFECT_INFORMATION,
        utility=_Kind.Utility.ZERO_SUM if properties.zero_sum else _Kind.Utility.GENERAL_SUM,
        reward_model=_Kind.RewardModel.TERMINAL if properties.pays_at_end else _Kind.RewardModel.REWARDS,
        max_num_players=meta.seat_counts[-1],
        min_num_players=meta.seat_counts[0],
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_PARAMETERS,
    )


@lru_cache(maxsize=16)  # OpenSpiel loads a game anew for every state that it deserialises.
def _prepared(spec: GameSpec, players: int, guess: bool) -> tuple[Transitions, Properties]:
    game = JavaScriptGame.load(OwnWorker(), spec.source)
    draws_seed = uses_seed_argument(game, players)
    properties = guess_properties(game, players, draws_seed=draws_seed) if guess else Properties()
    return Transitions(game, players, draws_seed=draws_seed), properties


class ArenaGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        parameters = {**_PARAMETERS, **(parameters or {})}
        loaded = LoadedGame.named(unquote(parameters["game"]), parameters["players"] or None)
        self.codec = loaded.codec
        meta, players = loaded.game.meta, loaded.codec.players
        try:
            self.transitions, self.properties = _prepared(loaded.spec, players, parameters["guess"])
            self.opening = self.transitions.opening()
        except GameError as error:
            raise BrokenGameError.of(error) from None
        facts = pyspiel.GameInfo(
            num_distinct_actions=len(self.codec.actions),
            max_chance_outcomes=0 if self.properties.deterministic else CHANCE_OUTCOMES,
            num_players=players,
            min_utility=self.properties.lowest,
            max_utility=self.properties.highest,
            utility_sum=0.0 if self.properties.zero_sum else None,
            max_game_length=meta.max_steps * (players if meta.simultaneous else 1),
        )
        super().__init__(_game_type(meta, self.properties), facts, parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        return ArenaGame, (self.get_parameters(),)

    def new_initial_state(self) -> "ArenaState":
        return ArenaState(self)

    def max_chance_nodes_in_history(self) -> int:
        return 0 if self.properties.deterministic else _CHANCE_NODES

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer":
        kind = kind or pyspiel.IIGObservationType(perfect_recall=False)
        if parameters or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise UsageError("An Arena game has only each seat's observation and its information state.")
        return _Observer(self.codec.size, perfect_recall=kind.perfect_recall)


class ArenaState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel copies and pickles every attribute, so the game is reached through `get_game`."""

    def __init__(self, game: ArenaGame) -> None:
        super().__init__(game)
        self.node: HistoryNode = game.opening
        self.chance_nodes = 0

    def current_player(self) -> int:
        node = self.node
        if node.undrawn is not None:
            return int(pyspiel.PlayerId.CHANCE)
        assert node.position is not None
        return int(pyspiel.PlayerId.TERMINAL) if self.is_terminal() else node.position.movers[len(node.held)]

    def is_terminal(self) -> bool:
        return self.node.over

    def chance_outcomes(self) -> list[tuple[int, float]]:
        whole = len(self.node.undrawn or ())
        return [(outcome, len(part) / whole) for outcome, part in enumerate(self.node.parts())]

    def returns(self) -> list[float]:
        return list(self.node.returns)

    def rewards(self) -> list[float]:
        node = self.node
        return list(node.position.rewards) if node.position and node.stepped else [0.0] * len(node.returns)

    def _legal_actions(self, player: int) -> list[int]:
        assert self.node.position is not None
        return sorted(map(self.get_game().codec.index, self.node.position.legal_actions[player]))

    def _apply_action(self, action: int) -> None:
        game, node = self.get_game(), self.node
        if action not in self.legal_actions():
            raise IllegalActionError(f"{action} is not among this state's legal_actions().")
        try:
            if node.undrawn is None:
                after = game.transitions.chosen(node, game.codec.actions[action])
            else:
                after = game.transitions.drawn(node, node.parts()[action])
        except GameError as error:
            raise BrokenGameError.of(error) from None
        if after.undrawn is not None:
            game.properties.check_draw()
            if self.chance_nodes + 1 >= _CHANCE_NODES:
                raise UsageError(f"This game has drawn more than the {_CHANCE_NODES:,} times that OpenSpiel was told.")
        game.properties.check_returns(after.returns, over=after.over)
        self.chance_nodes += node.undrawn is not None
        self.node = after

    def _action_to_string(self, player: int, action: int) -> str:
        return f"draw {action}" if player == pyspiel.PlayerId.CHANCE else str(self.get_game().codec.actions[action])

    def __str__(self) -> str:
        """The whole state, secrets included, as in OpenSpiel's own games."""
        node = self.node
        lines = [f"turn {node.position.turn}: {node.position.state}" if node.position else "init"]
        lines += [f"chosen: {list(node.held)}"] * bool(node.held)
        lines += [f"drawn: {list(node.draws)}, next in {node.undrawn}"] * bool(node.undrawn)
        return "\n".join(lines)


class _Observer:
    def __init__(self, size: int, *, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self.tensor = None if perfect_recall else np.zeros(size, np.float32)
        self.dict = {} if perfect_recall else {"observation": self.tensor}

    def set_from(self, state: ArenaState, player: int) -> None:
        if self.tensor is None:
            raise UsageError("An Arena game's information state is a string. For numbers, use observation_tensor.")
        position = state.node.position
        self.tensor[:] = state.get_game().codec.encode(position.observations[player]) if position else 0

    def string_from(self, state: ArenaState, player: int) -> str:
        node = state.node
        if node.position is None:
            return ""
        seen = orjson.dumps(node.position.observations[player]).decode()
        if not self._perfect_recall:
            return seen
        held = node.held_by(player)
        return f"{node.info_states[player].key} {seen}" + ("" if held is None else f" {held}")


def openspiel_game(game: str | PathLike[str], *, players: int | None = None, guess: bool = True) -> ArenaGame:
    """`game` is a file or an id. With `guess`, a sample of play decides its type and the bounds of its returns."""
    if not isinstance(game, str | PathLike):
        raise UsageError(f'game must be a path or an id such as "kuhn_poker", not a {type(game).__name__}.')
    if players is not None and not (isinstance(players, int) and 1 <= players <= limits.SEATS):
        raise UsageError(f"players must be a whole number from 1 to {limits.SEATS}.")
    name = game if isinstance(game, str) and not is_file(game) else str(Path(game).absolute())
    # In a game string, commas and brackets are syntax, and digits alone are a number.
    quoted = f"%{ord(name[0]):02X}{quote(name[1:])}" if name[:1].isdecimal() and name.isascii() else quote(name)
    return ArenaGame({"game": quoted, "players": players or 0, "guess": bool(guess)})


pyspiel.register_game(_game_type(Meta(name="An Arena game", players=[1, limits.SEATS]), Properties()), ArenaGame)
