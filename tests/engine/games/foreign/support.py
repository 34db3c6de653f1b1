import random

import pyspiel

from arena_server.engine.games.foreign import offers
from arena_server.engine.games.foreign.libraries import calls
from arena_server.engine.games.spec import GameSpec
from arena_server.engine.inputs import random_move

OPENSPIEL = [offer.id for offer in offers.offers("openspiel").values() if not offer.wraps_a_game]
PETTINGZOO = [offer.id for offer in offers.offers("pettingzoo").values()]
TEXTARENA = [offer.id for offer in offers.offers("textarena").values() if not offer.is_variant]
WRAPPED = [
    "openspiel:misere(game=chess())",
    "openspiel:misere(game=kuhn_poker(players=3))",
    "openspiel:repeated_game(num_repetitions=4,stage_game=matrix_pd())",
    "openspiel:turn_based_simultaneous_game(game=goofspiel(imp_info=True,num_cards=4))",
    "openspiel:turn_based_simultaneous_game(game=matrix_bos())",
    "openspiel:zerosum(game=bargaining())",
]


def load(name):
    return GameSpec(name, foreign=True).load(sandbox=None)


def reply(text):
    return {"action": "reply", "input": text}


def native(name):
    """By OpenSpiel's own reading of the game string."""
    return pyspiel.load_game(name.removeprefix("openspiel:"))


def undealt(name):
    """A play in this process, before its deal."""
    return calls._rules(name).undealt.copy()


def positions(game, seed="seed", turns=None):
    """Random play from the opening, to the end or for that many turns."""
    chooser, position = random.Random(seed), game.start(seed, game.meta.players)
    yield position
    while not position.terminal and position.turn < (turns or game.meta.max_steps):
        position = game.advance(position, random_move(game, position, chooser), seed)
        yield position


def after(game, moves, seed="seed"):
    position = game.start(seed, game.meta.players)
    for move in moves:
        position = game.advance(position, move, seed)
    return position
