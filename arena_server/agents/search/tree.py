"""The search of another library's game. A node is an information state, so no seat acts on what it cannot see."""

import math
import random
from dataclasses import dataclass

from arena_server.agents.search.beliefs import Belief
from arena_server.agents.search.findings import Findings, Task
from arena_server.agents.search.stepper import Stepper, fresh_seed
from arena_server.engine.choices import Choice
from arena_server.engine.games.foreign.game import ForeignGame
from arena_server.engine.information_state import InfoState
from arena_server.engine.processes.cpu_budget import CpuBudget
from arena_server.engine.state import Position, move_of

_EXPLORATION = 0.7  # For returns scaled to between 0 and 1.
_PLAYOUT_STEPS = 400


@dataclass(slots=True)
class _Edge:
    choice: Choice
    visits: int = 0
    total: float = 0.0

    @property
    def mean(self) -> float:
        return self.total / self.visits


def search_in_library(
    game: ForeignGame, belief: Belief, root: InfoState, chooser: random.Random, task: Task
) -> Findings:
    if not belief.total:
        return Findings([])
    if game.has_own_search and not task.evenly:
        world = next(belief.stream(chooser, 1))
        return Findings.of(*game.own_search(world, chooser.getrandbits(30), task.simulations, task.seconds))
    tree, cpu, done = _Tree(game, root, chooser, evenly=task.evenly), CpuBudget(task.seconds), 0
    for world in belief.stream(chooser, max(task.simulations, task.evenly * len(root.view.legal_actions))):
        tree.simulate(world)
        done += 1
        if cpu.seconds_left < 0:
            break
    return Findings.of([(edge.choice, edge.visits, edge.total) for edge in tree.edges(root)], done)


class _Tree:
    def __init__(self, game: ForeignGame, root: InfoState, chooser: random.Random, *, evenly: bool) -> None:
        self._evenly = evenly
        self._game = game
        self._root = root
        self._chooser = chooser
        self._stepper = Stepper(game, chooser)
        self._nodes: dict[str, list[_Edge]] = {}
        self._lowest, self._highest = math.inf, -math.inf

    def simulate(self, world: Position) -> None:
        """Follows the tree from one guessed world until it meets a new node, and plays on at random."""
        meta, seats = self._game.meta, range(len(world.rewards))
        info_states = [
            self._root if seat == self._root.seat else InfoState.opening(meta, world, seat) for seat in seats
        ]
        returns = [0.0 for _ in seats]
        taken: list[tuple[int, _Edge, float]] = []
        while not world.over:
            edges = {seat: self._select(info_states[seat]) for seat in world.movers}
            taken += [(seat, edge, returns[seat]) for seat, edge in edges.items()]
            move = move_of(meta, [edges[seat].choice if seat in edges else None for seat in seats])
            world = self._stepper.advance(world, move)
            returns = [so_far + reward for so_far, reward in zip(returns, world.rewards, strict=True)]
            if any(edge.visits == 0 for edge in edges.values()):
                break
            info_states = [info_state.after(meta, move, world) for info_state in info_states]
        if not world.over:
            steps = min(_PLAYOUT_STEPS, meta.max_steps - world.turn)
            rest = self._game.playout(world, fresh_seed(self._chooser), steps)
            returns = [so_far + reward for so_far, reward in zip(returns, rest, strict=True)]
        for seat, edge, earlier in taken:
            earned = returns[seat] - earlier
            edge.visits += 1
            edge.total += earned
            self._lowest, self._highest = min(self._lowest, earned), max(self._highest, earned)

    def edges(self, info_state: InfoState) -> list[_Edge]:
        if info_state.key not in self._nodes:
            edges = self._nodes[info_state.key] = list(map(_Edge, info_state.view.legal_actions))
            self._chooser.shuffle(edges)  # Ties go to the first, and seats that choose at once must not move in step.
        return self._nodes[info_state.key]

    def _select(self, info_state: InfoState) -> _Edge:
        edges = self.edges(info_state)
        rarest = min(edges, key=lambda edge: edge.visits)
        if rarest.visits == 0 or (self._evenly and info_state is self._root):
            return rarest
        bonus = _EXPLORATION * (self._highest - self._lowest or 1) * math.sqrt(math.log(sum(e.visits for e in edges)))
        return max(edges, key=lambda edge: edge.mean + bonus / math.sqrt(edge.visits))
