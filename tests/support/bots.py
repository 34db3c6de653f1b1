"""Plays a bot against random seats, with no server."""

import random

from arena_server.agents.registry import chooser_for
from arena_server.engine.information_state import InfoState
from arena_server.engine.inputs import random_choices
from arena_server.engine.seeds import chosen_seed
from arena_server.engine.state import move_of


def info_state_after(game, seed, moves, seat, players=2):
    """The seat's information state and the true position."""
    position = game.start(chosen_seed(seed), players)
    info_state = InfoState.opening(game.meta, position, seat)
    for move in moves:
        position = game.advance(position, move, chosen_seed(seed))
        info_state = info_state.after(game.meta, move, position)
    return info_state, position


def against_random(game, bot, matches, players=2):
    """The bot's return in each match, with its seat moving round, and all its decisions."""
    returns, decisions = [], []
    for number in range(matches):
        seed, seat, chooser = chosen_seed(number), number % players, random.Random(number)
        info_state, position = info_state_after(game, number, [], seat, players)
        while not position.terminal:
            choices = random_choices(game, position, chooser)
            if choices[seat]:
                decisions.append(bot.decide(info_state, chooser_for(seed, info_state)))
                assert decisions[-1].action in position.legal_actions[seat]
                choices[seat] = decisions[-1].choice
            move = move_of(game.meta, choices)
            position = game.advance(position, move, seed)
            info_state = info_state.after(game.meta, move, position)
        returns.append(info_state.view.reward)
    return returns, decisions
