"""Seeded games between random seats, one of which may search."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from arena_server.agents.solving.budget import Budget
from arena_server.engine import seeds
from arena_server.engine.information_state import InfoState
from arena_server.engine.state import Game, Position, move_of

_MOST_GAMES = 2000
_FEWEST_GAMES = 30
# A unit is a step of a game with a small state. Counting work, and not seconds, makes a sample repeat.
_WORK = 12_000
_CHARS_PER_UNIT = 400

Choose = Callable[[InfoState, random.Random], str]


@dataclass
class Played:
    returns: list[float]
    length: int = 0
    truncated: bool = False
    pays_midway: bool = False
    by_chance: bool = False
    work: float = 0.0
    legal: set[str] = field(default_factory=set)

    @property
    def winner(self) -> int | None:
        best = max(self.returns)
        return self.returns.index(best) if self.returns.count(best) == 1 and len(self.returns) > 1 else None

    def add(self, position: Position) -> None:
        self.returns = [total + reward for total, reward in zip(self.returns, position.rewards, strict=True)]
        self.length = position.turn
        self.truncated = not position.terminal
        self.pays_midway |= any(position.rewards) and not position.terminal
        self.by_chance |= position.by_chance
        self.work += 1 + len(position.state) / _CHARS_PER_UNIT


def play(
    game: Game, players: int, name: str, budget: Budget, seat: int = 0, choose: Choose | None = None
) -> Played | None:
    """`choose` plays `seat`, and the others play at random. None if time ran out first."""
    meta, seed, chooser = game.meta, seeds.chosen_seed(name), random.Random(name)
    position = game.start(seed, players)
    recall = InfoState.opening(meta, position, seat)
    played = Played([0.0] * players, by_chance=position.by_chance)
    while not position.terminal and position.turn < meta.max_steps:
        played.legal.update(*position.legal_actions)
        choices = [chooser.choice(mask) if mask else None for mask in position.legal_actions]
        if choose and choices[seat] is not None:
            choices[seat] = choose(recall, chooser)
        if budget.seconds_left <= 0:
            return None
        move = move_of(meta, choices)
        position = game.advance(position, move, seed)
        played.add(position)
        if choose:
            recall = recall.after(meta, move, position)
    return played


def random_games(game: Game, players: int, budget: Budget, effort: float = 1.0) -> Iterator[Played]:
    """Ends early only if the budget's time runs out."""
    work = 0.0
    for number in range(round(_MOST_GAMES * effort)):
        done = max(number / _MOST_GAMES, min(work / _WORK, number / _FEWEST_GAMES)) / effort
        if done >= 1 or (played := play(game, players, f"random/{number}", budget)) is None:
            return
        budget.progress("Playing at random", done)
        work += played.work
        yield played
