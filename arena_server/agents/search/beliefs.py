"""Guesses at the true position, made from one seat's information state and from nothing else."""

import random
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import NamedTuple

from arena_server.agents.search.shown_inputs import guessed_choices
from arena_server.agents.search.stepper import Stepper, fresh_seed
from arena_server.engine.information_state import InfoState
from arena_server.engine.move_validation import allows, without_inputs
from arena_server.engine.state import Game, Move, Position, move_of

_CHARS_KEPT = 2 * 2**20  # Of the worlds' states, with something more for each.
_CHARS_PER_WORLD = 200
# A deal that uses no `random` may still come from init's argument, so it is tried a few times.
_DEALS_WITHOUT_CHANCE = 4
_TRIES_PER_RUN = 8


class Effort(NamedTuple):
    """For each view of the seat's: how many worlds to find, and how many steps may be run to find them."""

    worlds: int
    runs: int


# The second is for when a revealed secret contradicts every world of the first.
EFFORTS = (Effort(64, 1000), Effort(800, 4000))


@dataclass
class Belief:
    """Worlds, and how often each came up."""

    worlds: dict[tuple[str, int], Position] = field(default_factory=dict)
    counts: dict[tuple[str, int], int] = field(default_factory=dict)
    total: int = 0

    @property
    def chars(self) -> int:
        return _CHARS_PER_WORLD * (1 + len(self.worlds)) + sum(len(state) for state, _ in self.worlds)

    def add(self, world: Position) -> None:
        key = (world.state, world.turn)
        self.worlds.setdefault(key, world)
        self.counts[key] = self.counts.get(key, 0) + 1
        self.total += 1

    def stream(self, chooser: random.Random, count: int) -> Iterator[Position]:
        """Each world in proportion to its count, which spreads a few draws more evenly than independent ones would."""
        urn = [self.worlds[key] for key, times in self.counts.items() for _ in range(times)]
        chooser.shuffle(urn)
        return islice(cycle(urn), count)


class Worlds:
    def __init__(self, game: Game, players: int, efforts: Sequence[Effort] = EFFORTS) -> None:
        self._efforts = efforts
        self._game = game
        self._players = players
        # A belief depends on its key alone, so having one at hand never changes a move.
        self._beliefs: OrderedDict[tuple[str, Effort], Belief] = OrderedDict()
        self._chars = 0

    def around(self, info_state: InfoState) -> Belief:
        """For a seat that is to move. Empty if no world could be found."""
        beliefs = (self._followed(info_state, effort) for effort in self._efforts)
        return next((belief for belief in beliefs if belief.total), Belief())

    def _followed(self, info_state: InfoState, effort: Effort) -> Belief:
        """A particle filter: deals at random, plays the other seats at random, and keeps what looks the same."""
        missing = []
        link: InfoState | None = info_state
        while link and (link.key, effort) not in self._beliefs:
            missing.append(link)
            link = link.before
        belief = self._beliefs[link.key, effort] if link else Belief()
        for later in reversed(missing):
            chooser = random.Random(f"{later.key}/{effort.worlds}")
            if later.before is None:
                belief = self._dealt(later, effort, chooser)
            elif belief.total:
                belief = self._moved_on(belief, later.before, later, effort, chooser)
            self._beliefs[later.key, effort] = belief
            self._chars += belief.chars
            while self._chars > _CHARS_KEPT and len(self._beliefs) > len(EFFORTS):
                self._chars -= self._beliefs.popitem(last=False)[1].chars
        return belief

    def _dealt(self, opening: InfoState, effort: Effort, chooser: random.Random) -> Belief:
        belief, deals = Belief(), set()
        for tried in range(1, effort.runs + 1):
            world = self._game.start(fresh_seed(chooser), self._players)
            deals.add(world.state)
            if InfoState.opening(self._game.meta, world, opening.seat).key == opening.key:
                belief.add(world)
            only_deal = len(deals) == 1 and tried >= _DEALS_WITHOUT_CHANCE and not world.by_chance
            if only_deal or belief.total >= effort.worlds:
                break
        return belief

    def _moved_on(
        self, known: Belief, before: InfoState, after: InfoState, effort: Effort, rng: random.Random
    ) -> Belief:
        belief, stepper, meta = Belief(), Stepper(self._game, rng), self._game.meta
        for start in known.stream(rng, _TRIES_PER_RUN * effort.runs):
            world, seen = start, before
            # Steps that the seat did not notice may come before the one that it did.
            while seen is before and not world.over and stepper.runs < effort.runs:
                move = self._guessed_move(world, after, rng)
                if move is None:
                    break
                world = stepper.advance(world, move)
                seen = before.after(meta, move, world)
            if seen.key == after.key:
                belief.add(world)
            nothing_to_guess = meta.is_open and len(known.worlds) == 1 and not world.by_chance
            if nothing_to_guess or belief.total >= effort.worlds or stepper.runs >= effort.runs:
                break
        return belief

    def _guessed_move(self, world: Position, after: InfoState, chooser: random.Random) -> Move | None:
        """None if the move that all saw is not legal in this world."""
        meta, legal_actions = self._game.meta, world.legal_actions
        if (seen := after.public_move) is not None:
            return seen if allows(meta, legal_actions, without_inputs(seen)) else None
        choices = guessed_choices(self._game, world, after, chooser)
        choices[after.seat] = after.own_action
        return move_of(meta, choices)
