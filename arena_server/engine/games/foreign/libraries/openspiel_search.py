"""OpenSpiel's own tree search, in C++. It reads the state, so it is only for a game with nothing hidden."""

import time

import pyspiel

_EXPLORATION = 0.7  # For returns scaled to between 0 and 1.
_LONGEST_GAME = 20_000  # Its playouts run to the end.
_MEMORY_MB = 500
_TIMED_SIMULATIONS = 4


def can_search(game: pyspiel.Game) -> bool:
    kind = game.get_type()
    return bool(
        kind.information == pyspiel.GameType.Information.PERFECT_INFORMATION
        and kind.dynamics == pyspiel.GameType.Dynamics.SEQUENTIAL
        and kind.reward_model == pyspiel.GameType.RewardModel.TERMINAL
        and kind.chance_mode != pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC
        and game.max_game_length() <= _LONGEST_GAME
    )


def search(state: pyspiel.State, seed: int, simulations: int, seconds: float) -> tuple[list[pyspiel.SearchNode], int]:
    """The root's children, and the simulations run. Its own time limit is by the wall clock, so ours is estimated."""
    game = state.get_game()
    exploration = _EXPLORATION * (game.max_utility() - game.min_utility())

    def children(count: int) -> list[pyspiel.SearchNode]:
        evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
        bot = pyspiel.MCTSBot(game, evaluator, exploration, count + 1, _MEMORY_MB, False, seed, False)
        return list(bot.mcts_search(state).children)  # The first simulation visits only the root.

    began = time.process_time()
    children(_TIMED_SIMULATIONS)
    each = max(time.process_time() - began, 1e-9) / (_TIMED_SIMULATIONS + 1)
    count = max(1, min(simulations, int(seconds / each)))
    return children(count), count
