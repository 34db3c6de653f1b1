"""A JavaScript game taken one choice or one draw at a time, as OpenSpiel takes a game."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, Self

from arena_server.engine import seeds
from arena_server.engine.games import javascript
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.information_state import InfoState
from arena_server.engine.state import Move, Position, move_of

# A wider draw takes several chance nodes, each of which narrows it to one of this many parts.
CHANCE_OUTCOMES = 256
_SEED = seeds.chosen_seed("openspiel")
_SEED_ARGUMENTS = 2**31
_CALLS_KEPT = 2**15


@dataclass(frozen=True, slots=True, eq=False)
class Moment:
    """Immutable, so that cloning a state copies nothing."""

    returns: tuple[float, ...]
    position: Position | None = None  # None until init has made all its draws.
    info_states: tuple[InfoState, ...] = ()
    held: tuple[str, ...] = ()  # What the first movers of this turn have chosen.
    draws: tuple[int, ...] = ()
    undrawn: range | None = None  # At a chance node, the values that the next draw may still take.
    stepped: bool = False  # Whether the last choice or draw completed a step.

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # A long game's chain of information states would overflow pickle's stack.
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return _unpickled, ({**values, "info_states": [info_state.entries() for info_state in self.info_states]},)

    def parts(self) -> list[range]:
        """A chance node's outcomes."""
        assert self.undrawn is not None
        size = -(-len(self.undrawn) // CHANCE_OUTCOMES)
        return [self.undrawn[start : start + size] for start in range(0, len(self.undrawn), size)]

    def held_by(self, seat: int) -> str | None:
        return dict(zip(self.position.movers if self.position else (), self.held, strict=False)).get(seat)


def _unpickled(values: dict[str, Any]) -> Moment:
    return Moment(**{**values, "info_states": tuple(InfoState.of(*each) for each in enumerate(values["info_states"]))})


class Unfolding:
    """With `draws_seed`, init's seed argument is the first draw."""

    def __init__(self, game: JavaScriptGame, players: int, *, draws_seed: bool) -> None:
        self._game = game
        self._players = players
        self._draws_seed = draws_seed
        self._attempt = lru_cache(_CALLS_KEPT)(self._run)

    def opening(self) -> Moment:
        moment = Moment((0.0,) * self._players)
        return replace(moment, undrawn=range(_SEED_ARGUMENTS)) if self._draws_seed else self._resumed(moment)

    def is_over(self, moment: Moment) -> bool:
        position = moment.position
        return position is not None and (position.terminal or position.turn >= self._game.meta.max_steps)

    def chosen(self, moment: Moment, action: str) -> Moment:
        moment = replace(moment, held=(*moment.held, action), stepped=False)
        assert moment.position is not None
        return self._resumed(moment) if len(moment.held) == len(moment.position.movers) else moment

    def drawn(self, moment: Moment, part: range) -> Moment:
        if len(part) > 1:
            return replace(moment, undrawn=part)
        return self._resumed(replace(moment, draws=(*moment.draws, part[0])))

    def _resumed(self, moment: Moment) -> Moment:
        """Calls init or step afresh with the draws so far, to learn its result or what it draws next."""
        meta, before = self._game.meta, moment.position
        if before is None:
            after = self._attempt(None, "", 0, moment.draws)
        else:
            move = move_of(meta, [moment.held_by(seat) for seat in range(self._players)])
            move = move if isinstance(move, str) else tuple(move)
            after = self._attempt(before.state, move, before.turn + 1, moment.draws)
        if isinstance(after, range):
            return replace(moment, undrawn=after)
        if before is None:
            return Moment(
                moment.returns, after, tuple(InfoState.opening(meta, after, seat) for seat in range(self._players))
            )
        returns = tuple(total + reward for total, reward in zip(moment.returns, after.rewards, strict=True))
        return Moment(
            returns,
            after,
            tuple(info_state.after(meta, move, after) for info_state in moment.info_states),
            stepped=True,
        )

    def _run(self, state: str | None, move: Move, turn: int, draws: tuple[int, ...]) -> Position | range:
        if state is not None:
            call = javascript.step_call(state, move, _SEED, turn, draws)
        elif self._draws_seed:
            argument, draws = draws[0], draws[1:]
            call = javascript.init_call(_SEED, self._players, draws)
            call = call._replace(arguments=f"[{argument},{call.arguments.partition(',')[2]}")
        else:
            call = javascript.init_call(_SEED, self._players, draws)
        # A fault that follows draws which are not yet ours is not ours either.
        made = self._game.sandbox.run(self._game.program, [call._replace(inspect=True)])[0].draws
        if len(made) > len(draws):
            return range(made[len(draws)][0])
        return self._game.position_from(call, turn, self._players)
