"""A JavaScript game taken one choice or one draw at a time, as OpenSpiel takes a game."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, Self

from arena_server.engine import seeds
from arena_server.engine.games.javascript import JavaScriptGame
from arena_server.engine.games.rules import Rules
from arena_server.engine.information_state import InfoState, following
from arena_server.engine.state import Held, Move, Position, Turn, joint_move

# A wider draw takes several chance nodes, each of which narrows it to one of this many parts.
CHANCE_OUTCOMES = 256
_SEED = seeds.chosen_seed("openspiel")
_SEED_ARGUMENTS = 2**31
_CALLS_KEPT = 2**15


@dataclass(frozen=True, slots=True, eq=False)
class HistoryNode:
    """A position, and the choices and draws made since. Immutable, so that cloning a state copies nothing."""

    returns: tuple[float, ...]
    position: Position | None = None  # None until init has made all its draws.
    info_states: tuple[InfoState, ...] = ()
    held: Held = ()
    draws: tuple[int, ...] = ()
    undrawn: range | None = None  # At a chance node, the values that the next draw may still take.
    stepped: bool = False  # Whether the last choice or draw completed a step.

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # A long game's chain of information states would overflow pickle's stack.
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return _unpickled, ({**values, "info_states": [info_state.entries() for info_state in self.info_states]},)

    @property
    def over(self) -> bool:
        return self.position is not None and self.position.over

    def parts(self) -> list[range]:
        """A chance node's outcomes."""
        assert self.undrawn is not None
        size = -(-len(self.undrawn) // CHANCE_OUTCOMES)
        return [self.undrawn[start : start + size] for start in range(0, len(self.undrawn), size)]

    def held_by(self, seat: int) -> str | None:
        return dict(zip(self.position.movers if self.position else (), self.held, strict=False)).get(seat)


def _unpickled(values: dict[str, Any]) -> HistoryNode:
    return HistoryNode(
        **{**values, "info_states": tuple(InfoState.of(*each) for each in enumerate(values["info_states"]))}
    )


class Transitions:
    """Leads from one node to the next. With `draws_seed`, init's seed argument is the first draw."""

    def __init__(self, game: JavaScriptGame, players: int, *, draws_seed: bool) -> None:
        self._game = game
        self._rules = Rules(game.meta, players)
        self._draws_seed = draws_seed
        self._attempt = lru_cache(_CALLS_KEPT)(self._run)

    def opening(self) -> HistoryNode:
        node = HistoryNode((0.0,) * self._rules.players)
        return replace(node, undrawn=range(_SEED_ARGUMENTS)) if self._draws_seed else self._resumed(node)

    def chosen(self, node: HistoryNode, action: str) -> HistoryNode:
        return self._resumed(replace(node, held=(*node.held, action), stepped=False))

    def drawn(self, node: HistoryNode, part: range) -> HistoryNode:
        if len(part) > 1:
            return replace(node, undrawn=part)
        return self._resumed(replace(node, draws=(*node.draws, part[0])))

    def _resumed(self, node: HistoryNode) -> HistoryNode:
        """Once all have chosen, calls init or step with the draws so far, to learn its result or its next draw."""
        meta, players, before = self._game.meta, self._rules.players, node.position
        if before is None:
            move, after = None, self._attempt(None, "", 0, node.draws)
        elif (move := joint_move(meta, players, before.movers, node.held)) is None:
            return node
        else:
            after = self._attempt(before.state, move, before.turn + 1, node.draws)
        if isinstance(after, range):
            return replace(node, undrawn=after)
        returns = tuple(total + reward for total, reward in zip(node.returns, after.rewards, strict=True))
        known = enumerate(node.info_states or [None] * players)
        info_states = tuple(following(meta, info_state, Turn(move, after), seat) for seat, info_state in known)
        return HistoryNode(returns, after, info_states, stepped=before is not None)

    def _run(self, state: str | None, move: Move, turn: int, draws: tuple[int, ...]) -> Position | range:
        if state is not None:
            call = self._rules.step_call(state, move, _SEED, turn, draws)
        elif self._draws_seed:
            argument, draws = draws[0], draws[1:]
            call = self._rules.init_call(_SEED, draws, argument)
        else:
            call = self._rules.init_call(_SEED, draws)
        # A fault after a draw that OpenSpiel has not chosen yet may not happen once it has, so it is ignored.
        made = self._game.sandbox.run(self._game.program, [call._replace(inspect=True)])[0].draws
        if len(made) > len(draws):
            return range(made[len(draws)][0])
        return self._game.position_after(self._rules, call, turn)
