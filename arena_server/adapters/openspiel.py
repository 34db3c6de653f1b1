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
from arena_server.adapters.openspiel_nodes import CHANCE_OUTCOMES, Moment, Unfolding
from arena_server.adapters.openspiel_properties import Claims, guess_claims
from arena_server.adapters.own_worker import OwnWorker
from arena_server.agents.solving.seed_use import uses_seed_argument
from arena_server.data.catalog.resolver import is_file
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.meta import Meta
from arena_server.engine.sandbox.calls import GameError

_CHANCE_NODES = 1_000_000
_PARAMETERS = {"game": "kuhn_poker", "players": 0, "guess": True}
_Kind = pyspiel.GameType


def _game_type(meta: Meta, claims: Claims) -> Any:
    sees_all = meta.is_open and not meta.simultaneous
    return _Kind(
        short_name="arena",
        long_name=meta.name,
        dynamics=_Kind.Dynamics.SEQUENTIAL,
        chance_mode=_Kind.ChanceMode.DETERMINISTIC if claims.deterministic else _Kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=_Kind.Information.PERFECT_INFORMATION if sees_all else _Kind.Information.IMPERFECT_INFORMATION,
        utility=_Kind.Utility.ZERO_SUM if claims.zero_sum else _Kind.Utility.GENERAL_SUM,
        reward_model=_Kind.RewardModel.TERMINAL if claims.pays_at_end else _Kind.RewardModel.REWARDS,
        max_num_players=meta.seat_counts[-1],
        min_num_players=meta.seat_counts[0],
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_PARAMETERS,
    )


@lru_cache(maxsize=16)  # OpenSpiel loads a game anew for every state that it deserialises.
def _studied(spec: GameSpec, players: int, guess: bool) -> tuple[Unfolding, Claims]:
    game = JavaScriptGame.load(OwnWorker(), spec.source)
    draws_seed = uses_seed_argument(game, players)
    claims = guess_claims(game, players, draws_seed=draws_seed) if guess else Claims()
    return Unfolding(game, players, draws_seed=draws_seed), claims


class ArenaGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        parameters = {**_PARAMETERS, **(parameters or {})}
        loaded = LoadedGame.named(unquote(parameters["game"]), parameters["players"] or None)
        self.codec = loaded.codec
        meta, players = loaded.game.meta, loaded.codec.players
        try:
            self.unfolding, self.claims = _studied(loaded.spec, players, parameters["guess"])
            self.opening = self.unfolding.opening()
        except GameError as error:
            raise BrokenGameError.of(error) from None
        facts = pyspiel.GameInfo(
            num_distinct_actions=len(self.codec.actions),
            max_chance_outcomes=0 if self.claims.deterministic else CHANCE_OUTCOMES,
            num_players=players,
            min_utility=self.claims.lowest,
            max_utility=self.claims.highest,
            utility_sum=0.0 if self.claims.zero_sum else None,
            max_game_length=meta.max_steps * (players if meta.simultaneous else 1),
        )
        super().__init__(_game_type(meta, self.claims), facts, parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        return ArenaGame, (self.get_parameters(),)

    def new_initial_state(self) -> "ArenaState":
        return ArenaState(self)

    def max_chance_nodes_in_history(self) -> int:
        return 0 if self.claims.deterministic else _CHANCE_NODES

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer":
        kind = kind or pyspiel.IIGObservationType(perfect_recall=False)
        if parameters or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise UsageError("An Arena game has only each seat's observation and its information state.")
        return _Observer(self.codec.size, perfect_recall=kind.perfect_recall)


class ArenaState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel copies and pickles every attribute, so the game is reached through `get_game`."""

    def __init__(self, game: ArenaGame) -> None:
        super().__init__(game)
        self.moment: Moment = game.opening
        self.chance_nodes = 0

    def current_player(self) -> int:
        moment = self.moment
        if moment.undrawn is not None:
            return int(pyspiel.PlayerId.CHANCE)
        assert moment.position is not None
        return int(pyspiel.PlayerId.TERMINAL) if self.is_terminal() else moment.position.movers[len(moment.held)]

    def is_terminal(self) -> bool:
        return bool(self.get_game().unfolding.is_over(self.moment))

    def chance_outcomes(self) -> list[tuple[int, float]]:
        whole = len(self.moment.undrawn or ())
        return [(outcome, len(part) / whole) for outcome, part in enumerate(self.moment.parts())]

    def returns(self) -> list[float]:
        return list(self.moment.returns)

    def rewards(self) -> list[float]:
        moment = self.moment
        return list(moment.position.rewards) if moment.position and moment.stepped else [0.0] * len(moment.returns)

    def _legal_actions(self, player: int) -> list[int]:
        assert self.moment.position is not None
        return sorted(map(self.get_game().codec.index, self.moment.position.legal_actions[player]))

    def _apply_action(self, action: int) -> None:
        game, moment = self.get_game(), self.moment
        if action not in self.legal_actions():
            raise IllegalActionError(f"{action} is not among this state's legal_actions().")
        try:
            if moment.undrawn is None:
                after = game.unfolding.chosen(moment, game.codec.actions[action])
            else:
                after = game.unfolding.drawn(moment, moment.parts()[action])
        except GameError as error:
            raise BrokenGameError.of(error) from None
        if after.undrawn is not None:
            game.claims.check_draw()
            if self.chance_nodes + 1 >= _CHANCE_NODES:
                raise UsageError(f"This game has drawn more than the {_CHANCE_NODES:,} times that OpenSpiel was told.")
        game.claims.check_returns(after.returns, over=game.unfolding.is_over(after))
        self.chance_nodes += moment.undrawn is not None
        self.moment = after

    def _action_to_string(self, player: int, action: int) -> str:
        return f"draw {action}" if player == pyspiel.PlayerId.CHANCE else str(self.get_game().codec.actions[action])

    def __str__(self) -> str:
        """The whole state, secrets included, as in OpenSpiel's own games."""
        moment = self.moment
        lines = [f"turn {moment.position.turn}: {moment.position.state}" if moment.position else "init"]
        lines += [f"chosen: {list(moment.held)}"] * bool(moment.held)
        lines += [f"drawn: {list(moment.draws)}, next in {moment.undrawn}"] * bool(moment.undrawn)
        return "\n".join(lines)


class _Observer:
    def __init__(self, size: int, *, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self.tensor = None if perfect_recall else np.zeros(size, np.float32)
        self.dict = {} if perfect_recall else {"observation": self.tensor}

    def set_from(self, state: ArenaState, player: int) -> None:
        if self.tensor is None:
            raise UsageError("An Arena game's information state is a string. For numbers, use observation_tensor.")
        position = state.moment.position
        self.tensor[:] = state.get_game().codec.encode(position.observations[player]) if position else 0

    def string_from(self, state: ArenaState, player: int) -> str:
        moment = state.moment
        if moment.position is None:
            return ""
        seen = orjson.dumps(moment.position.observations[player]).decode()
        if not self._perfect_recall:
            return seen
        held = moment.held_by(player)
        return f"{moment.info_states[player].key} {seen}" + ("" if held is None else f" {held}")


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


pyspiel.register_game(_game_type(Meta(name="An Arena game", players=[1, limits.SEATS]), Claims()), ArenaGame)
