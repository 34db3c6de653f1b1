"""Seeded games between random seats, one of which may search."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from arena_server.agents.solving.budget import Budget
from arena_server.engine import seeds
from arena_server.engine.choices import Choice
from arena_server.engine.information_state import InfoState
from arena_server.engine.inputs import random_choices
from arena_server.engine.play import play
from arena_server.engine.state import Game, Move, Position, move_of
from arena_server.engine.utility import fits

_MOST_GAMES = 2000
_FEWEST_GAMES = 30
# A unit is a step of a game with a small state. Counting work, and not seconds, makes a sample repeat.
_WORK = 12_000
_CHARS_PER_UNIT = 400

Choose = Callable[[InfoState, random.Random], Choice]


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
    def winners(self) -> list[int]:
        """The seats with the best return, such as a team. Nobody wins if all get the same."""
        best = max(self.returns)
        leaders = [seat for seat, total in enumerate(self.returns) if fits("cooperative", [total, best])]
        return leaders if len(leaders) < len(self.returns) else []

    def add(self, position: Position) -> None:
        self.returns = [total + reward for total, reward in zip(self.returns, position.rewards, strict=True)]
        self.length = position.turn
        self.truncated = position.truncated
        self.pays_midway |= any(position.rewards) and not position.terminal
        self.by_chance |= position.by_chance
        self.work += 1 + len(position.state) / _CHARS_PER_UNIT


def play_one(
    game: Game, players: int, name: str, budget: Budget, seat: int = 0, choose: Choose | None = None
) -> Played | None:
    """`choose` plays `seat`, and the others play at random. None if time ran out first."""
    meta, seed, chooser = game.meta, seeds.chosen_seed(name), random.Random(name)
    opening = game.start(seed, players)
    info_state = InfoState.opening(meta, opening, seat)
    played = Played([0.0] * players, by_chance=opening.by_chance)

    def next_move(position: Position) -> Move | None:
        played.legal.update(*position.legal_actions)
        choices = random_choices(game, position, chooser)
        if choose and choices[seat] is not None:
            choices[seat] = choose(info_state, chooser)
        return move_of(meta, choices) if budget.seconds_left > 0 else None

    for move, position in play(game, seed, opening, next_move):
        if move is not None:
            played.add(position)
            info_state = info_state.after(meta, move, position) if choose else info_state
    return played if position.over else None


def random_games(game: Game, players: int, budget: Budget, effort: float = 1.0) -> Iterator[Played]:
    """Ends early only if the budget's time runs out."""
    work = 0.0
    for number in range(round(_MOST_GAMES * effort)):
        done = max(number / _MOST_GAMES, min(work / _WORK, number / _FEWEST_GAMES)) / effort
        if done >= 1 or (played := play_one(game, players, f"random/{number}", budget)) is None:
            return
        budget.progress("Playing at random", done)
        work += played.work
        yield played
