"""The other libraries' own games, played at random as their users would."""

import random
import secrets
import time
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import IO, Any

import numpy as np
import orjson

from arena_server.data.episodes.rows import timestamp

GAMES = {"tic_tac_toe": "tictactoe_v3", "connect_four": "connect_four_v3", "leduc_poker": "leduc_holdem_v4"}
# Games too large to cache, each with OpenSpiel's nearest.
REAL_GAMES = {"card_duel": "gin_rummy", "othello": "othello", "oh_hell": "oh_hell"}
ENGINES = {"quickjs": "QuickJS", "v8": "V8"}


def pettingzoo_env(game: str) -> Any:
    return import_module(f"pettingzoo.classic.{GAMES[game]}").env()


def aec_episodes(env: Any) -> Iterator[int]:
    """Yields each episode's number of steps. Ours and theirs both go through this."""
    chooser = random.Random(0)
    env.reset(seed=0)
    while True:
        steps = 0
        for _agent in env.agent_iter():
            observation, _reward, terminated, truncated, _info = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(chooser.choice(np.flatnonzero(observation["action_mask"]).tolist()))
                steps += 1
        yield steps
        env.reset()


def openspiel_tensors(game_name: str) -> Iterator[int]:
    """Yields each episode's number of steps. A step is the tensor as an array, the legal actions and a move."""
    import pyspiel

    game, chooser = pyspiel.load_game(game_name), random.Random(0)
    kind = "observation" if game.get_type().provides_observation_tensor else "information_state"
    tensor_of = getattr(pyspiel.State, f"{kind}_tensor")
    while True:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(chooser.choice(state.chance_outcomes())[0])
                continue
            np.array(tensor_of(state), np.float32)
            state.apply_action(chooser.choice(state.legal_actions()))
            steps += 1
        yield steps


def openspiel_searches(game_name: str, openings: Sequence[Sequence[Any]], simulations: int) -> Iterator[int]:
    """A move of the C++ `MCTSBot` after each of the openings, which are lists of action names."""
    import pyspiel

    game, states = pyspiel.load_game(game_name), []
    for opening in openings:
        states.append(state := game.new_initial_state())
        for action in opening:
            state.apply_action(state.string_to_action(action))
    bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 1.4, simulations, 1000, False, 0, False)
    while True:
        yield len(list(map(bot.step, states)))


def openspiel_episodes(
    game_name: str, episode_row: dict[str, Any], step_row: dict[str, Any], file: IO[bytes]
) -> Iterator[int]:
    """Writes rows with the keys of ours. Its observation is the game's own string, and an action id is its number."""
    import pyspiel

    game, chooser = pyspiel.load_game(game_name), random.Random(0)
    ids = list(map(str, range(game.num_distinct_actions())))
    while True:
        state, match_id = game.new_initial_state(), "m" + secrets.token_hex(16)
        lines: list[bytes] = []
        now = timestamp(time.time())
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(chooser.choice(state.chance_outcomes())[0])
                continue
            seat, legal = state.current_player(), state.legal_actions()
            observation, action = state.observation_string(seat), chooser.choice(legal)
            state.apply_action(action)
            rewards = [0.0, 0.0] if state.is_chance_node() else state.rewards()
            values = {
                "match_id": match_id,
                "index": len(lines),
                "turn": len(lines),
                "seat": seat,
                "observation": observation,
                "legal_actions": [ids[one] for one in legal],
                "action": ids[action],
                "reward": rewards[seat],
                "rewards": rewards,
                "terminal": state.is_terminal(),
            }
            lines.append(orjson.dumps(step_row | values, option=orjson.OPT_APPEND_NEWLINE))
        finals = [state.observation_string(seat) for seat in (0, 1)]
        ending = {
            "match_id": match_id,
            "returns": state.returns(),
            "length": len(lines),
            "final_observations": finals,
            "started_at": now,
            "ended_at": now,
        }
        file.write(orjson.dumps(episode_row | ending, option=orjson.OPT_APPEND_NEWLINE))
        file.writelines(lines)
        yield len(lines)
