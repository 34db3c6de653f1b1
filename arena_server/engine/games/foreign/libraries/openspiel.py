"""An OpenSpiel game in progress. A record is the actions that were applied, those of chance included."""

import copy
import math
from collections.abc import Sequence
from typing import Any, Self

import pyspiel

from arena_server import limits
from arena_server.engine.games.foreign.libraries import openspiel_events, openspiel_text, openspiel_views
from arena_server.engine.games.foreign.libraries.chance import Chance
from arena_server.engine.games.foreign.names import GameName
from arena_server.engine.sandbox.calls import GameError

_NO_CHOICE = 0  # What OpenSpiel's own drivers pass for a seat that sits out a joint move.


def parameters(name: GameName) -> dict[str, Any]:
    values = {key: parameters(value) if isinstance(value, GameName) else value for key, value in name.values.items()}
    return {"name": name.offer.game, **values}


class OpenSpielState:
    def __init__(self, name: GameName) -> None:
        values = parameters(name)
        self._name = name
        self._game = pyspiel.load_game(values.pop("name"), values)
        self._seats = range(self._game.num_players())
        self.state = self._game.new_initial_state()
        self._events: tuple[openspiel_events.Event, ...] = ()
        self._moved = False
        self.drew = False

    def facts(self) -> dict[str, Any]:
        kind = self._game.get_type()
        is_open = kind.information == pyspiel.GameType.Information.PERFECT_INFORMATION
        return {
            "players": len(self._seats),
            # Some games run past the length that they declare, and cutting one short would lose its rewards.
            "max_steps": min(limits.MAX_STEPS, max(1000, 2 * self._game.max_game_length())),
            "simultaneous": kind.dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS,
            "visibility": {"*": "everyone" if is_open else "nobody"},
        }

    def copy(self) -> Self:
        copied = copy.copy(self)
        copied.state = self.state.clone()
        return copied

    def deal(self, key: str) -> str:
        return _record(self._draw(key))

    def step(self, choices: Sequence[int | None], key: str) -> tuple[str, list[float]]:
        # Whatever the deal itself paid goes with the first move.
        before = self.state.returns() if self._moved else [0.0] * len(self._seats)
        self._moved = True
        if self.state.is_simultaneous_node():
            actions = [_NO_CHOICE if choice is None else choice for choice in choices]
        else:
            actions = [choice for choice in choices if choice is not None]
        self.apply(actions)
        return _record(actions + self._draw(key)), self._rewards(before)

    def redo(self, record: str) -> None:
        actions = [int(action) for action in record.split(",") if action]
        while actions:
            self._moved |= not self.state.is_chance_node()
            self.apply([actions.pop(0) for _ in range(len(self._seats) if self.state.is_simultaneous_node() else 1)])

    def apply(self, actions: Sequence[int]) -> None:
        """One move or one draw, or each seat's part of a joint move."""
        game = self._name.innermost.offer.game
        if self.state.is_simultaneous_node():
            self.state.apply_actions(actions)
        elif game in openspiel_events.ANNOUNCERS:
            before, self.state = self.state, self.state.child(actions[0])
            self._events += openspiel_events.events_of(game, before, actions[0], self.state)
        else:
            self.state.apply_action(actions[0])

    def legal(self) -> list[list[int]]:
        state = self.state
        if state.is_terminal():
            return [[] for _ in self._seats]
        movers = self._seats if state.is_simultaneous_node() else [state.current_player()]
        legal: list[list[int]] = [state.legal_actions(seat) if seat in movers else [] for seat in self._seats]
        if not any(legal):
            raise GameError("legal_actions", "turns", "gave no seat a move, though the game is not over")
        return legal

    def labels(self, seat: int, actions: Sequence[int]) -> list[str]:
        return openspiel_text.labels(self._name, self.state, seat, actions)

    def view(self, seat: int) -> dict[str, Any]:
        return openspiel_views.view(self._name, self.state, seat, self._events)

    def first_view(self, seat: int) -> dict[str, Any]:
        return openspiel_text.view(self._name, self.state, seat)

    def _draw(self, key: str) -> list[int]:
        chance, drawn = Chance(key), []
        while self.state.is_chance_node():
            drawn.append(chance.choice(*zip(*self.state.chance_outcomes(), strict=True)))
            self.apply(drawn[-1:])
        self.drew = bool(drawn)
        return drawn

    def _rewards(self, before: Sequence[float]) -> list[float]:
        """A step may be many of the library's. Should `rewards()` miss part of it, the returns decide."""
        gains = [now - then for now, then in zip(self.state.returns(), before, strict=True)]
        stated: list[float] = self.state.rewards()
        agree = all(math.isclose(reward, gain, abs_tol=1e-9) for reward, gain in zip(stated, gains, strict=True))
        return [reward + 0.0 for reward in (stated if agree else gains)]  # No -0.0.


def _record(actions: Sequence[int]) -> str:
    return ",".join(map(str, actions))
