"""The tree of one of OpenSpiel's own games, with OpenSpiel's own information states."""

import random
import statistics
from functools import lru_cache
from typing import Any

import pyspiel

from arena_server.agents.solving.budget import Budget, TooLargeError, unsolvable
from arena_server.agents.solving.size import LARGEST_ESTIMATE
from arena_server.agents.solving.tree import Link, Tree, TreeBuilder
from arena_server.engine.games.foreign import names
from arena_server.engine.games.foreign.libraries.openspiel import parameters

_PROBES = 2000
_PROBED_STEPS = 30_000


def load(game_id: str) -> Any:
    if names.parse(game_id).offer.takes_text:
        raise unsolvable("its moves are free text, which cannot be listed")
    if not game_id.startswith("openspiel:"):
        raise unsolvable("PettingZoo cannot list a game's chance. Try OpenSpiel's version of it")
    game = as_played(game_id)
    kind = game.get_type()
    if kind.chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC:
        raise unsolvable("it draws its chance internally, where the outcomes cannot be listed")
    if not (kind.provides_information_state_string or is_open_game(game)):
        raise unsolvable("OpenSpiel gives it no information states")
    return pyspiel.convert_to_turn_based(game) if kind.dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS else game


@lru_cache(maxsize=16)
def as_played(game_id: str) -> Any:
    values = parameters(names.parse(game_id))
    return pyspiel.load_game(values.pop("name"), values)


def is_open_game(game: Any) -> bool:
    kind = game.get_type()
    sequential = kind.dynamics == pyspiel.GameType.Dynamics.SEQUENTIAL
    return bool(sequential and kind.information == pyspiel.GameType.Information.PERFECT_INFORMATION)


def key_of(state: Any, is_open: bool) -> str:
    # Some open games give the position as their information state, which forgets how it arose.
    return str(state.history_str() if is_open else state.information_state_string(state.current_player()))


def estimated_nodes(game: Any) -> float:
    """Knuth's estimate: the mean, over random paths, of the size of a tree that branches everywhere as they do."""
    chooser, steps = random.Random(0), 0
    sizes: list[float] = []
    while len(sizes) < _PROBES and steps < _PROBED_STEPS:
        state, width, size = game.new_initial_state(), 1.0, 1.0
        while not state.is_terminal() and steps < 2 * _PROBED_STEPS:
            actions = state.legal_actions()
            width *= len(actions)
            size += width
            if size >= LARGEST_ESTIMATE:
                return LARGEST_ESTIMATE
            steps += 1
            state.apply_action(chooser.choice(actions))
        sizes.append(size)
    return statistics.fmean(sizes)


def tree_of(game: Any, expected_nodes: float, budget: Budget) -> Tree:
    if expected_nodes > budget.nodes:
        raise TooLargeError(f"a sample puts its tree at more than {budget.nodes:,} nodes")
    tree, is_open = TreeBuilder(game.num_players()), is_open_game(game)
    waiting: list[tuple[Link, Any, int | None]] = [(Link(), game.new_initial_state(), None)]
    while waiting:
        link, state, action = waiting.pop()
        state = state if action is None else state.child(action)
        if not len(tree) % 1024:
            budget.check_time()
            budget.progress("Walking the tree", min(1.0, len(tree) / expected_nodes))
        if state.is_terminal():
            tree.terminal(link, state.returns())
            continue
        if state.is_chance_node():
            actions, probabilities = zip(*state.chance_outcomes(), strict=True)
            links = tree.chance(link, probabilities)
        else:
            seat, actions = state.current_player(), state.legal_actions()
            links = tree.decision(link, seat, key_of(state, is_open), None, [str(each) for each in actions])
        waiting += ((below, state, each) for below, each in zip(links[::-1], actions[::-1], strict=True))
        budget.check_nodes(len(tree) + len(waiting))
    return Tree(tree)
