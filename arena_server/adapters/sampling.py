"""Seeded playouts from which a codec is inferred. They are counted, never timed, so they depend only on the code."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import orjson

from arena_server.engine.meta import Meta
from arena_server.engine.play import play
from arena_server.engine.quick_step import QuickStepper
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.state import Game, Move, Position, move_of
from arena_server.engine.step_cache import StepCache

_FEWEST_PLAYOUTS = 8
_MOST_PLAYOUTS = 600
# A step's cost, in characters of state and views: one of this size doubles it.
_STEP_CHARS = 600
# Uniform play seldom reaches the longest bidding or the fullest column. A player with fixed preferences does.
_STYLES = ("uniform", "first", "favourites", "uniform", "last", "favourites")


@dataclass
class Sample:
    playouts: int = 0
    # Each playout's distinct observations, after its number.
    observations: list[tuple[int, Any]] = field(default_factory=list)
    actions: set[str] = field(default_factory=set)


def _draw(*key: object) -> int:
    """A hash, since `random` does not promise the same choices in every version of Python."""
    return int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=6).digest())


def _choose(legal: list[str], playout: int, turn: int, seat: int) -> str:
    style = _STYLES[playout % len(_STYLES)]
    draw = _draw(playout, turn, seat)
    if style == "uniform" or draw % 16 == 0:  # Preferences alone might never end the game.
        return legal[draw // 16 % len(legal)]
    if style == "favourites":
        return max(legal, key=lambda action: _draw(playout, seat, action))
    return legal[0 if style == "first" else -1]


def _move(meta: Meta, playout: int, position: Position) -> Move:
    by_seat = enumerate(position.legal_actions)
    return move_of(meta, [_choose(legal, playout, position.turn, seat) if legal else None for seat, legal in by_seat])


def sample(game: Game, players: int, effort: int) -> Sample:
    """Plays until about `effort` small steps' worth is spent."""
    found, steps = Sample(), StepCache(QuickStepper(game, players))
    spent = 0.0
    while found.playouts < _MOST_PLAYOUTS and spent < effort * (4 if found.playouts < _FEWEST_PLAYOUTS else 1):
        seed = chosen_seed(f"codec {found.playouts}")
        distinct: dict[bytes, Any] = {}
        for _, position in play(steps, seed, steps.start(seed, players), partial(_move, game.meta, found.playouts)):
            texts = [orjson.dumps(observation) for observation in position.observations]
            distinct.update(zip(texts, position.observations, strict=True))
            found.actions.update(*position.legal_actions)
            spent += 1 + (sum(map(len, texts)) + 8 * sum(map(len, position.legal_actions))) / _STEP_CHARS
            if spent > 8 * effort:
                break
        found.observations += [(found.playouts, observation) for observation in distinct.values()]
        found.playouts += 1
    return found


def in_natural_order(actions: set[str]) -> list[str]:
    """So that "bid 2" comes before "bid 10"."""

    def key(action: str) -> tuple[list[Any], str]:
        parts = re.split(r"([0-9]+)", action)
        return [int(part) if place % 2 else part for place, part in enumerate(parts)], action

    return sorted(actions, key=key)
